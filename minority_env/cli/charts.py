"""What the command draws. It is imported only to draw, because matplotlib loads slowly."""

import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from minority_env import plots
from minority_env.cli import reports
from minority_env.engine.simulation import Simulation
from minority_env.game.statistics import Statistics

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

MOST_LINES = 64

_TRACE_ROUNDS = 100
_LOG_SPAN = 30  # positive values that span more than this factor get a logarithmic axis


def draw_run(sim: Simulation, stats: Statistics, names: Sequence[str], path: Path) -> None:
    """The next rounds' attendance, in all and by cohort, and the volatilities measured."""
    trace, game = sim.record(_TRACE_ROUNDS, actions=False), sim.game
    figure, (total, by_cohort, bars) = plots.panels(1, 3)
    spread = math.sqrt(game.n) / 2
    chance = game.n / 2 - spread, game.n / 2 + spread
    total.axhspan(*chance, color=plots.GREY, alpha=0.2, lw=0, label="coin flipping, \u00b11 s.d.")
    total.plot(trace.attendance, color=plots.BLACK, linewidth=1, label="everyone")
    plots.benchmark(total, game.capacity, "capacity")
    labels, colors = ["coin flipping", "everyone"], [plots.GREY, plots.BLACK]
    heights = [reports.coin_flipping(game)["volatility"], stats.volatility]
    for cohort, name in enumerate(names):
        if sim.policies[cohort].n:
            labels.append(f"{_label(name)} ({sim.policies[cohort].n:,})")
            heights.append(stats.cohort_volatility[cohort])
            (line,) = by_cohort.plot(trace.cohort_attendance[:, cohort], lw=1, label=labels[-1])
            colors.append(str(line.get_color()))
    for axes in total, by_cohort:
        axes.set(xlabel="round after the measurement", ylabel="attendance")
        low, high = axes.get_ylim()
        axes.set_ylim(low, high + (high - low) / 4)  # room for the legend
        plots.legend(axes, loc="upper right", ncols=2)
    places = range(len(labels))
    bars.bar_label(bars.barh(places, heights, 0.6, color=colors), fmt="%.3g", padding=3)
    bars.set(xlabel="volatility", yticks=places, yticklabels=labels)
    bars.invert_yaxis()
    bars.margins(x=0.2)
    plots.save(figure, path)


def draw_sweep(data: "Dataset", measures: Sequence[str], against: str | None, path: Path) -> None:
    """A panel for each measure, with a line for each combination of its other axes."""
    columns = min(len(measures), 3)
    figure, panels = plots.panels(math.ceil(len(measures) / columns), columns, size=(5.2, 3.8))
    for spare in panels[len(measures) :]:
        spare.remove()
    against = against or max(reports.grid_axes(data), key=data.sizes.__getitem__, default="point")
    for name, axes in zip(measures, panels, strict=False):
        values = data[name] if against in data.dims else data[name].expand_dims(against)
        if values[against].dtype.kind not in "iuf":
            values = values.assign_coords({against: list(map(_label, values[against].to_numpy()))})
        _draw_lines(axes, values, against)
        if (level := _chance(data, name)) is not None:
            plots.benchmark(axes, level)
        axes.set(xlabel="$f_c$" if against == "f_c" else _label(against), ylabel=_label(name))
        if _spans_decades(values.mean("run").to_numpy()):
            axes.set_yscale("log")
        if _spans_decades(x := values[against].to_numpy()) and np.median(x) < x.max() / 4:
            axes.set_xscale("log")
        if axes.get_legend_handles_labels()[0]:
            plots.legend(axes)
    plots.save(figure, path)


def _draw_lines(axes: Axes, values: "DataArray", against: str) -> None:
    others = {dim: size for dim, size in values.sizes.items() if dim not in (against, "run")}
    count = math.prod(others.values())
    drawn = _evenly(range(count), MOST_LINES)
    if len(drawn) < count:
        print(f"{values.name} has {count:,} lines: {len(drawn)} are drawn", file=sys.stderr)
    if count > len(plots.COLORS):
        axes.set_prop_cycle(color=colormaps["viridis"](np.linspace(0, 0.9, len(drawn))))
    named = _evenly(drawn, len(plots.COLORS))
    for number in drawn:
        index = np.unravel_index(number, tuple(others.values()))
        line = values.isel(dict(zip(others, index, strict=True)))
        parts = [f"{dim} = {line[dim].item()}" for dim, size in others.items() if size > 1]
        plots.band(axes, line, label=_label(", ".join(parts)) if number in named else None)


def _evenly(numbers: Sequence[int], most: int) -> list[int]:
    places = np.linspace(0, len(numbers) - 1, min(most, len(numbers))).round()
    return [numbers[int(place)] for place in places]


def _chance(data: "Dataset", measure: str) -> float | None:
    """What coin flipping gives, if that is about the same all over the grid."""
    if measure == "variance":
        return 0.25
    capacity = json.loads(data.attrs["settings"]).get("capacity")
    centred = capacity is None and "capacity" not in data.dims
    return 0.25 if measure == "cohort_volatility" or (measure == "volatility" and centred) else None


def _spans_decades(values: np.ndarray[Any, Any]) -> bool:
    if values.dtype.kind not in "iuf" or not (finite := values[np.isfinite(values)]).size:
        return False
    return bool(0 < finite.min() < finite.max() / _LOG_SPAN)


def _label(value: object) -> str:
    return reports.text(value).replace("_", " ").replace("$", r"\$")
