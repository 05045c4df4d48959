"""Fig. C.10: the classical agents form no such clusters."""

import xarray as xr

from examples.dual_policy import plans
from examples.dual_policy.common import first_run, means
from examples.dual_policy.pictures import synchronization_matrices
from examples.harness import Claim, Ensemble, Report, main


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.cases(scale)]


def replicate(scale: str, data: xr.Dataset) -> Report:
    actions = [first_run(data, f_c)[0] for f_c in plans.CASES]
    most_opposed = data.classical_synchronization.min(["cluster", "other_cluster"])
    claim = Claim.each(
        "No two clusters of classical agents oppose each other as the Q-learners' do (under 1/3)",
        means("least synchronization", most_opposed, plans.CASES),
        low=1 / 3,
    )
    return Report(synchronization_matrices(actions, "classical agent"), [claim])


if __name__ == "__main__":
    main(__spec__.name)
