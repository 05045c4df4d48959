"""This module draws one run of a market."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from minority_env import plots
from minority_env.cli.charts.style import add_legend, label_for, pick_colors
from minority_env.cli.markets import MarketHistory


def draw_market(history: MarketHistory) -> Figure:
    """Draw the price and the returns of the measured rounds, and the wealth if there is any."""
    moments = history.moments
    wealthy = np.flatnonzero(~np.isnan(moments[0].cohort_wealth)).tolist()
    figure, panels = plots.panels(1, 3 if wealthy else 2, size=(4.2, 3.5))
    rounds = [moment.round for moment in moments]
    panels[0].plot(rounds, [moment.log_price for moment in moments], color=plots.BLACK, linewidth=1)
    panels[0].set_ylabel("log price")
    # Each line spans all the returns since the last one, so that no large move goes unseen.
    lows = [min(moment.lowest_return, 0) for moment in moments]
    highs = [max(moment.highest_return, 0) for moment in moments]
    panels[1].vlines(rounds, lows, highs, color=plots.BLACK, linewidth=0.5)
    panels[1].set_ylabel("return")
    if wealthy:
        _draw_wealth(panels[2], history, wealthy)
    for panel in panels:
        panel.set_xlabel("round")
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    add_legend(figure)
    return figure


def _draw_wealth(panel: Axes, history: MarketHistory, wealthy: list[int]) -> None:
    rounds = [moment.round for moment in history.moments]
    for index, color in zip(wealthy, pick_colors(len(wealthy)), strict=True):
        cohort = history.cohorts[index]
        wealth = [moment.cohort_wealth[index] for moment in history.moments]
        label = f"{label_for(cohort.policy_name)} ({cohort.policy.n:,})"
        panel.plot(rounds, wealth, color=color, linewidth=1, label=label)
    panel.set_ylabel("mean wealth")
