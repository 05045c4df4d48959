"""The figures of a run and of a sweep share these colours, labels and legend."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from minority_env import plots
from minority_env.cli.reports.formatting import format_value

# These are rough sizes in a legend, in inches.
_HANDLE_WIDTH = 0.6
_LETTER_WIDTH = 0.065
_ROW_HEIGHT = 0.18


def label_for(value: object) -> str:
    """Return a value as words that matplotlib will not take for mathematics."""
    return format_value(value).replace("_", " ").replace("$", r"\$")


def pick_colors(count: int) -> list[ColorType]:
    """Return `count` colours other than black: distinct ones if possible, or else a gradient."""
    distinct: list[ColorType] = [color for color in plots.COLORS if color != plots.BLACK]
    if count <= len(distinct):
        return distinct[:count]
    return [colormaps["viridis"](float(shade)) for shade in np.linspace(0.1, 0.95, count)]


def add_legend(figure: Figure) -> None:
    """Add one legend for all the panels, and make the figure taller to hold it."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if not entries:
        return
    entry_width = _HANDLE_WIDTH + _LETTER_WIDTH * max(map(len, entries))
    columns = max(1, min(len(entries), int(figure.get_figwidth() / entry_width)))
    rows = math.ceil(len(entries) / columns)
    figure.set_figheight(figure.get_figheight() + _ROW_HEIGHT * rows)
    figure.legend(
        entries.values(),
        entries.keys(),
        ncols=columns,
        loc="outside lower center",
        frameon=False,
        fontsize=8,
    )
