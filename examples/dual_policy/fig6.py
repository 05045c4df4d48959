"""Fig. 6: the Q-values in each state, and the momentum strategy."""

import numpy as np
import xarray as xr

from examples.dual_policy import plans
from examples.dual_policy.common import STATES, change, external, internal, means
from examples.dual_policy.pictures import density_grid
from examples.harness import Claim, Ensemble, Report, main

EDGES = np.linspace(-3.5, 1.5, 61)


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.cases(scale)]


def replicate(scale: str, data: xr.Dataset) -> Report:
    values = data.q_values.transpose("f_c", "state", "action", ...)
    counts = [
        [np.histogram2d(*state.reshape(2, -1), EDGES)[0] for state in case]
        for case in values.to_numpy()
    ]
    titles = [f"$s$ = {state}" for state in STATES]
    figure = density_grid(counts, EDGES, titles, ("$Q_{s,0}$", "$Q_{s,1}$"), size=1.4)

    def excess(name: str) -> xr.DataArray:
        return external(data, name) - internal(data, name)

    preference = values.sel(action=1) - values.sel(action=0)
    gap = abs(preference).mean(["learner", "state"])
    closing = change(gap, 0.7, plans.DISORDERED)
    chasing = (preference > 0).where(preference.notnull()).sel(state=0b111).mean("learner")
    claims = [
        Claim.each(
            "The external cluster mostly joins a side that has won twice running",
            means("its momentum", external(data, "momentum"), plans.ORDERED),
            low=0.5,
        ),
        Claim.each(
            "It does so more than the internal clusters",
            means("excess momentum", excess("momentum"), plans.ORDERED),
            low=0,
        ),
        Claim.each(
            "It earns less than they do, and its Q-values are lower",
            means("excess reward", excess("reward"), plans.ORDERED)
            | means("excess best Q-value", excess("best_value"), plans.ORDERED),
            high=0,
        ),
        Claim.each(
            "From f_c = 0.55 most Q-learners prefer side 1 after 111, even past the transition",
            means("share", chasing, plans.CASES[1:]),
            low=0.5,
        ),
        Claim.each(
            "Past the transition the Q-values close in on the diagonal",
            {"mean gap from 0.7 to 0.85": closing},
            high=0,
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
