"""This module draws a sweep."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from minority_env import plots, theory
from minority_env.cli import datasets
from minority_env.cli.charts.style import add_legend, label_for, pick_colors

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

Item = TypeVar("Item")

_MOST_LINES = 64
_MOST_LINES_IN_THE_LEGEND = 8
_MOST_PANELS_IN_A_ROW = 3
_LOG_SPAN = 30  # Positive values that span more than this factor get a logarithmic axis.
_LEVEL_TOLERANCE = 0.1  # Coin flipping is drawn as one level if it varies by at most this share.
_AXIS_LABELS = {"f_c": "$f_c$", datasets.STATES_PER_AGENT: r"states per agent, $\alpha = P / N$"}
_ONLY_LINE = ""  # This is the label of a line that has its panel to itself.


def draw_sweep(data: "Dataset", measures: Sequence[str], against: str | None) -> Figure:
    """Draw a panel for each measure, with a line for each combination of its other axes."""
    columns = min(len(measures), _MOST_PANELS_IN_A_ROW)
    figure, panels = plots.panels(math.ceil(len(measures) / columns), columns, size=(5.2, 4))
    for spare_panel in panels[len(measures) :]:
        spare_panel.remove()
    x = _horizontal_values(data, against)
    lines_by_measure = {name: _split_into_lines(data[name], x) for name in measures}
    colors = _colors_by_label([label for lines in lines_by_measure.values() for label in lines])
    coin_flipping = _coin_flipping_levels(data)
    for (name, lines), panel in zip(lines_by_measure.items(), panels, strict=False):
        in_legend = _pick_evenly(list(lines), _MOST_LINES_IN_THE_LEGEND)
        for label, line in lines.items():
            plots.band(
                panel, line, color=colors[label], label=label if label in in_legend else None
            )
        _set_horizontal_axis(panel, x)
        panel.set_ylabel(label_for(name))
        if _spans_decades(data[name].mean("run")) and coin_flipping.get(name) != 0:
            panel.set_yscale("log")
        if name in coin_flipping:
            plots.benchmark(panel, coin_flipping[name])
    add_legend(figure)
    return figure


def _horizontal_values(data: "Dataset", against: str | None) -> "DataArray":
    """Return the values to plot against. Lines run along their first dimension."""
    if against == datasets.STATES_PER_AGENT and against not in data.dims:
        alpha = datasets.states_per_agent(data).rename(against)
        longest_first = sorted(alpha.dims, key=lambda dim: alpha.sizes[dim], reverse=True)
        return alpha.transpose(*longest_first)
    if against is None:
        against = max(datasets.grid_axes(data), key=lambda dim: data.sizes[dim], default="point")
    if against not in data.dims:  # A sweep with no axes is drawn as one point.
        data = data.expand_dims(against)
    x = data[against]
    if _is_numeric(x):
        return x
    return x.copy(data=[label_for(value) for value in x.to_numpy()])


def _set_horizontal_axis(panel: Axes, x: "DataArray") -> None:
    panel.set_xlabel(_AXIS_LABELS.get(str(x.name), label_for(x.name)))
    # Evenly spaced values, such as 1:100, span decades too, but their median is not low.
    if _spans_decades(x) and x.median() < x.max() / 4:
        panel.set_xscale("log")
    elif x.dtype.kind in "iu":
        panel.xaxis.set_major_locator(MaxNLocator(8, integer=True))


def _split_into_lines(values: "DataArray", x: "DataArray") -> dict[str, "DataArray"]:
    """Return the runs of each line, by the line's label."""
    along = x.dims[0]
    if along not in values.dims:
        values = values.expand_dims([along])
    other_sizes = {dim: size for dim, size in values.sizes.items() if dim not in (along, "run")}
    count = math.prod(other_sizes.values())
    if count > _MOST_LINES:
        print(f"{values.name} has {count:,} lines: {_MOST_LINES} are drawn", file=sys.stderr)
    lines = {}
    for number in _pick_evenly(range(count), _MOST_LINES):
        positions = np.unravel_index(number, tuple(other_sizes.values()))
        index = dict(zip(other_sizes, positions, strict=True))
        line = values.isel(index)
        line_x = x.isel(index, missing_dims="ignore")
        parts = [f"{dim} = {line[dim].item()}" for dim, size in other_sizes.items() if size > 1]
        lines[label_for(", ".join(parts))] = line.assign_coords({along: line_x.to_numpy()})
    return lines


def _colors_by_label(labels: Sequence[str]) -> dict[str, ColorType]:
    distinct = [label for label in dict.fromkeys(labels) if label != _ONLY_LINE]
    colors = dict(zip(distinct, pick_colors(len(distinct)), strict=True))
    colors[_ONLY_LINE] = plots.BLACK if distinct else plots.BLUE
    return colors


def _pick_evenly(items: Sequence[Item], most: int) -> list[Item]:
    """Return up to `most` items, evenly spread from the first to the last."""
    positions = np.linspace(0, len(items) - 1, min(most, len(items))).round()
    return [items[int(position)] for position in positions]


def _coin_flipping_levels(data: "Dataset") -> Mapping[str, float]:
    """Return what coin flipping gives, for the measures where that is level over the grid."""
    if datasets.has_setting(data, "market"):  # There it depends on the stakes.
        return {}
    by_game = [theory.coin_flip(game) for game in datasets.games(data)]
    levels = {}
    for name in {name for expected in by_game for name in expected}:
        values = np.hstack([expected.get(name, np.nan) for expected in by_game])
        if np.ptp(values) <= _LEVEL_TOLERANCE * values.min():
            levels[name] = values.min()
    if "variance" in levels:  # Any cohort of coin flippers has the same variance per agent.
        levels["cohort_volatility"] = levels["variance"]
    return levels


def _is_numeric(values: "DataArray") -> bool:
    return values.dtype.kind in "iuf"


def _spans_decades(values: "DataArray") -> bool:
    if not _is_numeric(values):
        return False
    numbers = values.to_numpy()
    finite = numbers[np.isfinite(numbers)]
    return finite.size > 0 and bool(0 < finite.min() < finite.max() / _LOG_SPAN)
