"""Plots fit for a paper. They are plain `Figure` objects: no pyplot, no global settings."""

from os import PathLike
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from minority_env import checks
from minority_env._support.averages import mean_and_error as mean_and_error

if TYPE_CHECKING:
    from xarray import DataArray

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLORS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"
BLUE, RED, GREEN, PURPLE, ORANGE, SKY, BLACK, YELLOW = COLORS
GREY = "#666666"

_MOST_MARKERS = 40


def panels(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (4.2, 3.2), **subplots: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes in reading order, lettered (a), (b), ... if there are several.

    Args:
        size: The width and height of each panel, in inches.
        **subplots: Passed to `Figure.subplots`, such as `sharex=True`.
    """
    rows, columns = checks.whole("rows", rows, 1), checks.whole("columns", columns, 1)
    figure = Figure(figsize=(columns * size[0], rows * size[1]), layout="constrained")
    grid: list[Axes] = list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)
    for axes in grid:
        axes.set_prop_cycle(color=COLORS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    if len(grid) > 1:
        for letter, axes in zip(ascii_lowercase, grid, strict=False):
            axes.set_title(f"({letter})", loc="left", fontsize=10, fontweight="bold")
    return figure, grid


def band(axes: Axes, values: "DataArray", *, errors: float = 1.0, **line: Any) -> Line2D:
    """Draw the mean over `run` against the one other dimension, within `errors` standard errors.

    Other keywords, such as `label` and `color`, go to `Axes.plot`.
    """
    if values.ndim != 2 or "run" not in values.dims:
        raise ValueError(
            f"a band needs the dimension 'run' and one other, not {values.dims}: "
            "select along the rest with .sel()"
        )
    mean, error = mean_and_error(values)
    x, y, spread = mean[mean.dims[0]].to_numpy(), mean.to_numpy(), errors * error.to_numpy()
    if x.dtype.kind in "iuf":
        order = np.argsort(x)
        x, y, spread = x[order], y[order], spread[order]
    else:
        x = x.astype(str)
    style: dict[str, Any] = {
        "marker": "o" if len(x) <= _MOST_MARKERS else "",
        "markersize": 3,
        "linewidth": 1.3,
    }
    (drawn,) = axes.plot(x, y, **style | line)
    axes.fill_between(x, y - spread, y + spread, color=drawn.get_color(), alpha=0.25, linewidth=0)
    return drawn


def benchmark(axes: Axes, level: float = 0.25, label: str | None = "coin flipping") -> Line2D:
    """Draw a dashed line at what random play achieves, by default its volatility.

    In a market that depends on the stakes: pass the `level` of `CoinFlip` agents who have them.
    """
    return axes.axhline(level, color=GREY, linestyle="--", linewidth=1, label=label, zorder=1)


def legend(axes: Axes, **placement: Any) -> None:
    """Add a small legend with no frame. Keywords go to `Axes.legend`."""
    axes.legend(**{"frameon": False, "fontsize": 8} | placement)


def save(figure: Figure, path: str | PathLike[str], *, dpi: int = 150) -> None:
    """Write the format that the suffix names."""
    figure.savefig(path, dpi=dpi)
