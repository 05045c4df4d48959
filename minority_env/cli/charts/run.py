"""This module draws one run."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from minority_env import plots
from minority_env.cli.charts.style import add_legend, label_for, pick_colors
from minority_env.cli.reports.run import cohort_variances
from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace
from minority_env.game.statistics import Statistics

_ROUNDS_DRAWN = 100
_ROUND_LABEL = "round after the measurement"


class _CohortStyle(NamedTuple):
    cohort: int
    label: str
    color: ColorType


def draw_run(sim: Simulation, stats: Statistics, policy_names: Sequence[str]) -> Figure:
    """Draw the next rounds' attendance, each cohort's part in it, and the variances measured."""
    trace = sim.record(_ROUNDS_DRAWN, actions=False)
    figure, (total_panel, cohort_panel, variance_panel) = plots.panels(1, 3, size=(4.2, 3.5))
    sizes = {cohort: policy.n for cohort, policy in enumerate(sim.policies) if policy.n > 0}
    styles = [
        _CohortStyle(cohort, f"{label_for(policy_names[cohort])} ({sizes[cohort]:,})", color)
        for cohort, color in zip(sizes, pick_colors(len(sizes)), strict=True)
    ]
    if not sim.game.has_resources:
        _draw_two_sides(total_panel, cohort_panel, trace, sim.game.n, styles)
    else:
        _draw_resources(total_panel, cohort_panel, trace, stats, styles)
    _draw_variances(variance_panel, stats, styles)
    add_legend(figure)
    return figure


def _draw_two_sides(
    total_panel: Axes, cohort_panel: Axes, trace: Trace, n: int, styles: Sequence[_CohortStyle]
) -> None:
    deviation = math.sqrt(n) / 2
    total_panel.axhspan(
        n / 2 - deviation,
        n / 2 + deviation,
        color=plots.GREY,
        alpha=0.3,
        linewidth=0,
        label="coin flipping, \u00b11 s.d.",
    )
    attendance = trace.cohort_attendance.sum(axis=1)
    total_panel.plot(attendance, color=plots.BLACK, linewidth=1, label="everyone")
    if trace.capacity.size:
        total_panel.plot(
            trace.capacity,
            linestyle=":",
            drawstyle="steps-mid",
            color=plots.BLACK,
            linewidth=1,
            label="capacity",
        )
    for cohort, label, color in styles:
        cohort_panel.plot(trace.cohort_attendance[:, cohort], linewidth=1, label=label, color=color)
    for panel in total_panel, cohort_panel:
        panel.set(xlabel=_ROUND_LABEL, ylabel="attendance")


def _draw_resources(
    total_panel: Axes,
    cohort_panel: Axes,
    trace: Trace,
    stats: Statistics,
    styles: Sequence[_CohortStyle],
) -> None:
    game = stats.game
    attendance = trace.cohort_attendance.sum(axis=1)
    image = total_panel.imshow(attendance.T, "gray_r", aspect="auto", interpolation="nearest")
    total_panel.figure.colorbar(image, label="attendance", location="top", shrink=0.7)
    total_panel.set(xlabel=_ROUND_LABEL, ylabel="resource")
    bar_edges = np.arange(game.sides + 1) - 0.5
    bottoms = np.zeros(game.sides)
    for cohort, label, color in styles:
        tops = bottoms + stats.cohort_attendance[cohort]
        cohort_panel.stairs(tops, bar_edges, baseline=bottoms, fill=True, label=label, color=color)
        bottoms = tops
    if isinstance(game.resources, tuple) and not game.kind.has_group_per_agent:
        cohort_panel.stairs(
            game.resources,
            bar_edges,
            baseline=None,
            linestyle=":",
            color=plots.BLACK,
            linewidth=1,
            label="capacity",
        )
    cohort_panel.set(xlabel="resource", ylabel="mean attendance")
    for axis in total_panel.yaxis, cohort_panel.xaxis:
        axis.set_major_locator(MaxNLocator(6, integer=True))


def _draw_variances(panel: Axes, stats: Statistics, styles: Sequence[_CohortStyle]) -> None:
    chance = 1 / stats.game.actions
    labels = ["coin flipping", "everyone"]
    variances = [chance * (1 - chance), np.mean(stats.variance)]
    colors: list[ColorType] = [(plots.GREY, 0.3), plots.BLACK]
    for cohort, label, color in styles:
        labels.append(label)
        variances.append(cohort_variances(stats)[cohort])
        colors.append(color)
    positions = range(len(labels))
    bars = panel.barh(positions, variances, 0.6, color=colors)
    panel.bar_label(bars, fmt="%.3g", padding=3)
    panel.set(yticks=positions, yticklabels=labels, xlabel="variance of attendance, per agent")
    panel.invert_yaxis()
    panel.margins(x=0.2)
