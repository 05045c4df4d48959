"""Fig. 9: the frozen ratio, and how often classical agents switch strategy."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.figure import Figure

from examples.dual_policy import plans
from examples.dual_policy.common import SHARE, change, mark_authors, means
from examples.dual_policy.experiments import STAGE_ENDS
from examples.harness import Claim, Ensemble, Report, all_of, main
from minority_env import plots

FROZEN = {0.15: 0.993}  # from the authors' scores, over the same intervals


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.mechanism_range(scale)]


def replicate(scale: str, data: xr.Dataset) -> Report:
    phi, settled = data.frozen_ratio, plans.full_length(scale)
    drift = change(phi, 0.15, 0.7)
    switches = data.switches.mean("classical_agent")
    more = change(switches, 0.15, 0.7)
    claims = [
        Claim.each(
            "Below the transition over 0.9 of classical agents are frozen",
            means("phi", phi, plans.ORDERED),
            low=0.9,
            settled=settled,
        ),
        Claim(
            "As f_c grows a few more thaw, and there are more switches",
            all_of(drift.below(0), more.above(0)).given(settled),
            {"phi from 0.15 to 0.7": drift, "switches an agent from 0.15 to 0.7": more},
        ),
        Claim.each(
            "Past the transition the frozen ratio falls below 0.6",
            means("phi", phi, [plans.DISORDERED])
            | means("with every round checked", data.frozen_fraction, [plans.DISORDERED]),
            high=0.6,
        ),
    ]
    return Report(draw(data), claims)


def draw(data: xr.Dataset) -> Figure:
    figure, (frozen, ordered) = plots.panels(1, 2, size=(4.8, 3.6))
    plots.band(frozen, data.frozen_ratio, label="sampled over stage 4 (Eq. 19)")
    plots.band(frozen, data.frozen_fraction, label="in every round, after burn-in", marker="s")
    mark_authors(frozen, FROZEN, "from the scores of Zhang et al.")
    frozen.set(xlabel=SHARE, ylabel=r"frozen ratio $\phi$")
    plots.legend(frozen, loc="lower left")

    limits = np.arange(1, STAGE_ENDS[-1] - STAGE_ENDS[-2] + 2)
    fewer = data.switches < xr.DataArray(limits, {"limit": limits})
    cumulative = fewer.sum("classical_agent") / data.classical
    disordered = ordered.inset_axes((0.6, 0.17, 0.38, 0.42))
    below, above = cumulative.sel(f_c=slice(0.73)), cumulative.sel(f_c=slice(0.73, 1))
    for axes, curves, palette in (ordered, below, "viridis"), (disordered, above, "inferno"):
        colors = colormaps[palette](np.linspace(0, 0.8, len(curves)))
        for curve, color in zip(curves, colors, strict=True):
            plots.band(axes, curve, color=color, label=f"{float(curve.f_c):.2f}")
    ordered.set(xlabel="switches, $n$", ylabel="share of agents with fewer, $F(n)$", xscale="log")
    ordered.set_ylim(bottom=1 - 2.2 * (1 - float(below.mean("run").min())) - 0.001)
    plots.legend(ordered, loc="lower left", title="$f_c$", ncols=2, columnspacing=0.8)
    disordered.tick_params(labelsize=7)
    plots.legend(disordered, loc="lower right", fontsize=7)
    return figure


if __name__ == "__main__":
    main(__spec__.name)
