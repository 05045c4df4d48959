"""Fig. 4: the Q-learners form two opposed clusters and a third."""

import xarray as xr

from examples.dual_policy import plans
from examples.dual_policy.common import change, external, first_run, means
from examples.dual_policy.pictures import synchronization_matrices
from examples.harness import Claim, Ensemble, Report, main


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.cases(scale)]


def replicate(scale: str, data: xr.Dataset) -> Report:
    figure = synchronization_matrices([first_run(data, f)[1] for f in plans.CASES], "Q-learner")

    sigma, sizes = data.synchronization, data.cluster_size
    between = sigma.sel(cluster=0, other_cluster=1)
    within = sigma.sel(other_cluster=sigma.cluster)
    third = external(data, "cluster_size") / sizes.sum("cluster")
    uneven = abs(sizes[..., 0] - sizes[..., 1]) / (sizes[..., 0] + sizes[..., 1])

    low, settled = (0.15, 0.55), plans.full_length(scale)
    together = means("synchronization within", within.sel(cluster=[0, 1]).mean("cluster"), low)
    growth = {
        "third's share from 0.15 to 0.55": change(third, 0.15, 0.55),
        "third's share from 0.55 to 0.7": change(third, 0.55, 0.7),
        "its synchronization from 0.15 to 0.7": change(within.sel(cluster=2), 0.15, 0.7),
    }
    decay = {
        "synchronization between, from 0.15 to 0.7": change(between, 0.15, 0.7),
        "size difference over sum, from 0.15 to 0.7": change(uneven, 0.15, 0.7),
    }
    return Report(
        figure,
        [
            Claim.each("Each of two clusters acts together (over 2/3)", together, low=2 / 3),
            Claim.each(
                "They oppose each other (under 1/3)",
                means("synchronization between", between, low),
                high=1 / 3,
            ),
            Claim.each(
                "They shrink as a third grows and falls into step", growth, low=0, settled=settled
            ),
            Claim.each(
                "Near the transition they are less opposed and less equal",
                decay,
                low=0,
                settled=settled,
            ),
            Claim.each(
                "Past the transition they no longer oppose each other (over 0.4)",
                means("synchronization between", between, [plans.DISORDERED]),
                low=0.4,
            ),
        ],
    )


if __name__ == "__main__":
    main(__spec__.name)
