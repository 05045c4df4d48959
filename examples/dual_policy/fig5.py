"""Fig. 5: every agent's actions over time, and the balance of the clusters (Appendix B)."""

import numpy as np
import xarray as xr
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from examples.dual_policy import plans
from examples.dual_policy.common import by_cluster, change, external, first_run, internal, means
from examples.harness import Claim, Ensemble, Report, main
from minority_env import plots


def ensembles(scale: str) -> list[Ensemble]:
    return [plans.cases(scale)]


def replicate(scale: str, data: xr.Dataset) -> Report:
    settled, low = plans.full_length(scale), (0.15, 0.55)
    steadier = internal(data, "steadiness") - external(data, "steadiness")
    calmer = np.log10(data.external_volatility / data.internal_volatility)
    r = data.external_correlation
    closer = change(r, 0.15, 0.7)
    claims = [
        Claim.each(
            "Internal agents keep to one side more than external ones",
            means("difference in |2 mean action - 1|", steadier, low),
            low=0,
        ),
        Claim.each(
            "The internal clusters are the less volatile (Eq. 29)",
            means("decades from psi_qq to psi_qc", calmer, low),
            low=0,
        ),
        Claim.each(
            "Half of their agents choose side 1, to within 0.1 (condition ii)",
            means("distance from 1/2", abs(data.internal_attendance - 0.5), low),
            high=0.1,
        ),
        Claim.each(
            "Near the transition their sizes meet Eq. 34b, to within 0.1 of their sum",
            means("imbalance", data.imbalance, [0.7]),
            low=-0.1,
            high=0.1,
            settled=settled,
        ),
        Claim.each(
            "The external cluster opposes the classical agents, more so as f_c grows",
            means("r with them", r, plans.ORDERED) | {"change in r from 0.15 to 0.7": closer},
            high=0,
        ),
    ]
    return Report(draw(data), claims)


def draw(data: xr.Dataset) -> Figure:
    figure, panels = plots.panels(2, 2, size=(4.6, 3.8))
    sides = ListedColormap(["white", plots.BLUE])
    for axes, f_c in zip(panels, plans.CASES, strict=True):
        classical, learners = first_run(data, f_c)
        learners, sizes = by_cluster(learners)
        actions = np.hstack([learners, classical]).T
        image = axes.imshow(actions, sides, aspect="auto", interpolation="nearest")
        edges = np.cumsum([0, *sizes, classical.shape[1]]) - 0.5
        for edge in edges[1:3]:
            axes.axhline(edge, color="black", linestyle="--", linewidth=1.2)
        axes.axhline(edges[3], color=plots.RED, linewidth=2)
        axes.set_yticks((edges[:-1] + edges[1:]) / 2, ["I", "II", "III", "C"])
        axes.set_title(f"$f_c$ = {f_c}", fontsize=9)
        axes.set(xlabel="round", ylabel="agents: Q-clusters, then classical")
    bar = figure.colorbar(image, ax=panels, shrink=0.15, aspect=4, label="side chosen")
    bar.set_ticks([0.25, 0.75], labels=["0", "1"])
    return figure


if __name__ == "__main__":
    main(__spec__.name)
