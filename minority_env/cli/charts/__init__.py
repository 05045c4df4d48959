"""These modules draw the command's figures. Import them only to draw: matplotlib loads slowly.

A colour means the same in every panel, and one legend, below the panels, explains them all.
"""

from pathlib import Path

from matplotlib.figure import Figure

from minority_env import plots
from minority_env._support.files import replacing
from minority_env.cli.charts.market import draw_market
from minority_env.cli.charts.run import draw_run
from minority_env.cli.charts.sweep import draw_sweep

__all__ = ["draw_market", "draw_run", "draw_sweep", "save"]


def save(figure: Figure, path: Path) -> None:
    """Write a figure. An older file is replaced only once the new one is whole."""
    with replacing(path) as draft:
        plots.save(figure, draft)
