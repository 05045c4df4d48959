"""Kinds of picture that two figures use."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from examples.dual_policy.common import by_cluster
from examples.dual_policy.plans import CASES
from minority_env import analysis, plots


def synchronization_matrices(actions: Sequence[np.ndarray], who: str) -> Figure:
    """A panel for each of `CASES`, from its (rounds, agents) actions."""
    figure, panels = plots.panels(2, 2, size=(3.7, 3.3))
    for axes, f_c, unsorted in zip(panels, CASES, actions, strict=True):
        ordered, sizes = by_cluster(unsorted)
        matrix = analysis.synchronization(ordered)
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=0, vmax=1, interpolation="nearest")
        for edge in sizes.cumsum()[:-1] - 0.5:
            axes.axhline(edge, color="black", linewidth=0.7)
            axes.axvline(edge, color="black", linewidth=0.7)
        axes.set_title(f"$f_c$ = {f_c}: sizes {', '.join(map(str, sizes))}", fontsize=9)
        axes.set(xlabel=f"{who} $j$, by cluster", ylabel=f"{who} $i$")
    figure.colorbar(image, ax=panels, shrink=0.6, label=r"synchronization $\sigma^{i,j}$")
    return figure


def density_grid(
    counts: ArrayLike,
    edges: np.ndarray,
    titles: Sequence[str],
    labels: tuple[str, str],
    size: float,
) -> Figure:
    """(cases, columns, x, y) histograms as densities, with a row for each of `CASES`."""
    counts = np.asarray(counts, float)
    cell = (edges[1] - edges[0]) ** 2
    densities = counts / counts.sum(axis=(2, 3), keepdims=True) / cell
    figure = Figure(figsize=(size * len(titles) + 1.6, size * len(CASES) + 0.6))
    figure.subplots_adjust(left=0.9 / figure.get_figwidth(), right=0.95, top=0.95, bottom=0.09)
    spacing = {"wspace": 0.08, "hspace": 0.08}
    grid = figure.subplots(len(CASES), len(titles), sharex=True, sharey=True, gridspec_kw=spacing)
    darkest = np.quantile(densities[densities > 0], 0.995)
    colors = LogNorm(darkest / 300, darkest)
    extent = edges[[0, -1, 0, -1]]
    for (row, column), axes in np.ndenumerate(grid):
        shown = densities[row, column].T
        image = axes.imshow(shown, "magma_r", colors, origin="lower", extent=extent)
        axes.plot(extent[:2], extent[2:], color=plots.GREY, linestyle="--", linewidth=0.6)
        axes.tick_params(labelsize=8)
        axes.locator_params(nbins=4, prune="both")
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title, fontsize=10)
    for axes, letter, f_c in zip(grid[:, 0], "abcd", CASES, strict=True):
        axes.set_ylabel(f"({letter}) $f_c$ = {f_c}\n{labels[1]}")
    for axes in grid[-1]:
        axes.set_xlabel(labels[0])
    figure.colorbar(
        image, ax=grid, fraction=0.04, pad=0.02, shrink=0.6, label="density", extend="both"
    )
    return figure
