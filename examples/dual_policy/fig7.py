"""Fig. 7: how often each state occurs, and which side then wins."""

import xarray as xr

from examples.dual_policy import plans
from examples.dual_policy.common import STATES, at, change, means
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_env import plots


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.cases(scale)]


def replicate(scale: str, data: xr.Dataset) -> Report:
    figure, (visits, wins) = plots.panels(1, 2, size=(4.6, 3.4))
    for f_c, marker in zip(plans.CASES, "os^v", strict=True):
        style = {"label": f"$f_c$ = {f_c}", "marker": marker, "markersize": 4}
        plots.band(visits, at(data.state_probability, f_c), **style)
        plots.band(wins, at(data.win_probability, f_c), **style)
    for axes, level, label in (visits, 1 / 8, "$p(s)$"), (wins, 1 / 2, r"$p(r_w = 1 \mid s)$"):
        plots.benchmark(axes, level)
        axes.set_xticks(range(8), STATES)
        axes.set(xlabel="state $s$, the last three winners", ylabel=label)
    plots.legend(visits, loc="lower center")

    p, win = data.state_probability, data.win_probability
    streaks = p.sel(state=[0b000, 0b111]).mean("state")
    after_zeros, after_ones = win.sel(state=[0b000, 0b100]), win.sel(state=[0b011, 0b111])
    reversal = (after_zeros.mean("state") + 1 - after_ones.mean("state")) / 2
    fall = change(streaks, 0.15, 0.7)

    def both(shares: tuple[float, ...]) -> dict[str, Estimate]:
        zeros, ones = p.sel(state=0b000), p.sel(state=0b111)
        return means("p(000)", zeros, shares) | means("p(111)", ones, shares)

    claims = [
        Claim.each("p(000) and p(111) are below 1/8", both(plans.ORDERED), high=1 / 8),
        Claim.each(
            "They fall as f_c grows",
            {"their mean from 0.15 to 0.7": fall},
            high=0,
            settled=plans.full_length(scale),
        ),
        Claim.each(
            "Past the transition they return to within 0.002 of 1/8",
            both((plans.DISORDERED,)),
            low=1 / 8 - 0.002,
            high=1 / 8 + 0.002,
        ),
        Claim.each(
            "A side that has won twice running then mostly loses",
            means("chance that it loses", reversal, plans.ORDERED),
            low=0.5,
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
