"""Fig. 8: the growth rates of the classical agents' two scores, stage by stage."""

import itertools

import xarray as xr

from examples.dual_policy import plans
from examples.dual_policy.common import change, means
from examples.dual_policy.experiments import GROWTH_EDGES, STAGE_ENDS
from examples.dual_policy.pictures import density_grid
from examples.harness import Claim, Ensemble, Report, main


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.cases(scale)]


def replicate(scale: str, data: xr.Dataset) -> Report:
    titles = [
        f"stage {stage}: intervals {start + 1}-{end}"
        for stage, (start, end) in enumerate(itertools.pairwise([0, *STAGE_ENDS]), 1)
    ]
    labels = r"growth rate $\lambda_1$", r"growth rate $\lambda_2$"
    figure = density_grid(data.growth_counts.sum("run"), GROWTH_EDGES, titles, labels, size=2.0)

    settled, gap = plans.full_length(scale), data.growth_gap.isel(stage=-1)
    early, late = data.growth_size.isel(stage=0), data.growth_size.isel(stage=-1)
    slowing = change(early, 0.15, 0.7)
    claims = [
        Claim.each(
            "Below the transition an agent's two scores draw apart, by over 0.01 a round",
            means("mean gap in stage 4", gap, plans.ORDERED),
            low=0.01,
            settled=settled,
        ),
        Claim.each(
            "In stage 1 scores change more slowly as f_c grows",
            {"mean |rate| from 0.15 to 0.7": slowing},
            high=0,
            settled=settled,
        ),
        Claim.each(
            "Past the transition the rates stay at the origin, within 0.001",
            means("mean |rate| in stage 4", late, [plans.DISORDERED]),
            high=0.001,
            settled=settled,
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
