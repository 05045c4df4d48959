"""What the command draws. It is imported only to draw, because matplotlib loads slowly.

A colour means the same in every panel, and one legend, below the panels, explains them all.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from minority_env import plots, theory
from minority_env._support.files import replacing
from minority_env.cli import datasets, reports
from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace
from minority_env.game.statistics import Statistics

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

Item = TypeVar("Item")
_Styles = Mapping[int, Mapping[str, Any]]  # of each cohort that has agents

MOST_LINES = 64

_MOST_NAMED = 8
_TRACE_ROUNDS = 100
_LOG_SPAN = 30  # positive values that span more than this factor get a logarithmic axis
_AXIS_LABELS = {"f_c": "$f_c$", datasets.STATES_PER_AGENT: r"states per agent, $\alpha = P / N$"}
_LATER_ROUND = "round after the measurement"
_CAPACITY: dict[str, Any] = {"color": plots.BLACK, "linewidth": 1, "label": "capacity"}


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        plots.save(figure, draft)


def of_run(sim: Simulation, stats: Statistics, names: Sequence[str]) -> Figure:
    """The next rounds' attendance, each cohort's part in it, and the variances measured."""
    trace, game = sim.record(_TRACE_ROUNDS, actions=False), sim.game
    figure, (total, by_cohort, bars) = plots.panels(1, 3, size=(4.2, 3.5))
    seated = [cohort for cohort, policy in enumerate(sim.policies) if policy.n]
    labels = [f"{_label(names[cohort])} ({sim.policies[cohort].n:,})" for cohort in seated]
    colors = _colors(len(seated))
    styles = {
        cohort: {"label": label, "color": color}
        for cohort, label, color in zip(seated, labels, colors, strict=True)
    }
    if game.resources is None:
        _draw_two_sides(total, by_cohort, trace, game.n, styles)
    else:
        _draw_resources(total, by_cohort, trace, stats, styles)
    overall = (1 - 1 / game.actions) / game.actions, np.mean(stats.variance)
    heights = *overall, *reports.per_cohort(stats.cohort_volatility)[seated]
    places = range(len(heights))
    drawn = bars.barh(places, heights, 0.6, color=[(plots.GREY, 0.3), plots.BLACK, *colors])
    bars.bar_label(drawn, fmt="%.3g", padding=3)
    bars.set(yticks=places, yticklabels=["coin flipping", "everyone", *labels])
    bars.set_xlabel("variance of attendance, per agent")
    bars.invert_yaxis()
    bars.margins(x=0.2)
    _add_legend(figure)
    return figure


def _draw_two_sides(total: Axes, by_cohort: Axes, trace: Trace, n: int, styles: _Styles) -> None:
    chance = (n - math.sqrt(n)) / 2, (n + math.sqrt(n)) / 2
    total.axhspan(*chance, color=plots.GREY, alpha=0.3, lw=0, label="coin flipping, \u00b11 s.d.")
    total.plot(
        trace.cohort_attendance.sum(axis=1), color=plots.BLACK, linewidth=1, label="everyone"
    )
    if trace.capacity.size:
        total.plot(trace.capacity, ":", drawstyle="steps-mid", **_CAPACITY)
    for cohort, style in styles.items():
        by_cohort.plot(trace.cohort_attendance[:, cohort], lw=1, **style)
    for axes in total, by_cohort:
        axes.set(xlabel=_LATER_ROUND, ylabel="attendance")


def _draw_resources(
    total: Axes, by_cohort: Axes, trace: Trace, stats: Statistics, styles: _Styles
) -> None:
    game = stats.game
    attendance = trace.cohort_attendance.sum(axis=1)
    image = total.imshow(attendance.T, "gray_r", aspect="auto", interpolation="nearest")
    total.figure.colorbar(image, label="attendance", location="top", shrink=0.7)
    total.set(xlabel=_LATER_ROUND, ylabel="resource")
    edges, below = np.arange(game.sides + 1) - 0.5, np.zeros(game.sides)
    for cohort, style in styles.items():
        above = below + stats.cohort_attendance[cohort]
        by_cohort.stairs(above, edges, baseline=below, fill=True, **style)
        below = above
    if isinstance(game.resources, tuple) and game.graph is None:
        by_cohort.stairs(game.resources, edges, baseline=None, linestyle=":", **_CAPACITY)
    by_cohort.set(xlabel="resource", ylabel="mean attendance")
    for axis in total.yaxis, by_cohort.xaxis:
        axis.set_major_locator(MaxNLocator(6, integer=True))


def of_sweep(data: "Dataset", measures: Sequence[str], against: str | None) -> Figure:
    """A panel for each measure, with a line for each combination of its other axes."""
    columns = min(len(measures), 3)
    figure, panels = plots.panels(math.ceil(len(measures) / columns), columns, size=(5.2, 4))
    for spare in panels[len(measures) :]:
        spare.remove()
    x = _horizontal(data, against)
    lines = {name: _lines(data[name], x) for name in measures}
    labels = list(dict.fromkeys(label for each in lines.values() for label in each if label))
    colors = dict(zip(labels, _colors(len(labels)), strict=True))
    colors[""] = plots.BLACK if labels else plots.BLUE
    chance = _chance(data)
    for (name, drawn), axes in zip(lines.items(), panels, strict=False):
        named = _evenly(list(drawn), _MOST_NAMED)
        for label, line in drawn.items():
            plots.band(axes, line, color=colors[label], label=label if label in named else None)
        axes.set(xlabel=_AXIS_LABELS.get(str(x.name), _label(x.name)), ylabel=_label(name))
        if _spans_decades(data[name].mean("run").to_numpy()) and chance.get(name) != 0:
            axes.set_yscale("log")
        if _spans_decades(x.to_numpy()) and x.median() < x.max() / 4:
            axes.set_xscale("log")
        elif x.dtype.kind in "iu":
            axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
        if name in chance:
            plots.benchmark(axes, chance[name])
    _add_legend(figure)
    return figure


def _horizontal(data: "Dataset", against: str | None) -> "DataArray":
    """The values to plot against. Lines run along their first dimension."""
    if against == datasets.STATES_PER_AGENT and against not in data.dims:
        alpha = datasets.states_per_agent(data).rename(against)
        return alpha.transpose(*sorted(alpha.dims, key=lambda dim: -alpha.sizes[dim]))
    against = against or max(datasets.grid_axes(data), key=data.sizes.__getitem__, default="point")
    x = (data if against in data.dims else data.expand_dims(against))[against]
    return x if x.dtype.kind in "iuf" else x.copy(data=list(map(_label, x.to_numpy())))


def _lines(values: "DataArray", x: "DataArray") -> dict[str, "DataArray"]:
    """The runs of each line, by its label."""
    along = x.dims[0]
    values = values if along in values.dims else values.expand_dims([along])
    others = {dim: size for dim, size in values.sizes.items() if dim not in (along, "run")}
    count = math.prod(others.values())
    if count > MOST_LINES:
        print(f"{values.name} has {count:,} lines: {MOST_LINES} are drawn", file=sys.stderr)
    lines = {}
    for number in _evenly(range(count), MOST_LINES):
        index = dict(zip(others, np.unravel_index(number, tuple(others.values())), strict=True))
        line, places = values.isel(index), x.isel(index, missing_dims="ignore")
        parts = [f"{dim} = {line[dim].item()}" for dim, size in others.items() if size > 1]
        lines[_label(", ".join(parts))] = line.assign_coords({along: places.to_numpy()})
    return lines


def _colors(count: int) -> list[Any]:
    distinct = [color for color in plots.COLORS if color != plots.BLACK]
    if count <= len(distinct):
        return distinct[:count]
    return list(map(tuple, colormaps["viridis"](np.linspace(0.1, 0.95, count))))


def _add_legend(figure: Figure) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        inches = 0.6 + 0.065 * max(map(len, entries))  # of an entry, roughly
        columns = max(1, min(len(entries), int(figure.get_figwidth() / inches)))
        figure.set_figheight(figure.get_figheight() + 0.18 * math.ceil(len(entries) / columns))
        style: dict[str, Any] = {"loc": "outside lower center", "frameon": False, "fontsize": 8}
        figure.legend(entries.values(), entries, ncols=columns, **style)


def _evenly(items: Sequence[Item], most: int) -> list[Item]:
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round()
    return [items[int(place)] for place in places]


def _chance(data: "Dataset") -> Mapping[str, float]:
    """What coin flipping gives, for the measures where that is about the same all over the grid."""
    by_game = list(map(theory.coin_flip, datasets.games(data)))
    names = {name for each in by_game for name in each}
    levels = {name: np.hstack([each.get(name, np.nan) for each in by_game]) for name in names}
    levels["cohort_volatility"] = levels.get("variance", np.full(1, np.nan))
    return {name: x.min() for name, x in levels.items() if np.ptp(x) <= 0.1 * x.min()}


def _spans_decades(values: np.ndarray[Any, Any]) -> bool:
    if values.dtype.kind not in "iuf" or not (finite := values[np.isfinite(values)]).size:
        return False
    return bool(0 < finite.min() < finite.max() / _LOG_SPAN)


def _label(value: object) -> str:
    return reports.text(value).replace("_", " ").replace("$", r"\$")
