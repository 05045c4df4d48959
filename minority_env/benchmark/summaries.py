"""Scores with their confidence intervals."""

import math
from typing import TYPE_CHECKING

from minority_env._averages import mean_and_error
from minority_env.benchmark.evaluation import MEASURES

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

_FORMATS = {"reward": "+.3f", "waste": ".4f", "regret": "+.3f", "gini": ".3f"}


def mean_and_margin(values: "DataArray") -> tuple["DataArray", "DataArray"]:
    """The mean over `run`, and half the width of its 95% interval by Student's t."""
    from scipy.special import stdtrit

    mean, error = mean_and_error(values)
    return mean, error * stdtrit(values.count("run").to_numpy() - 1, 0.975)


def summary(scores: "Dataset", baseline: "Dataset", label: str = "coin flipping") -> str:
    """A table of a policy's means and 95% intervals, a baseline's, and their paired difference.

    Args:
        scores: From `evaluate`.
        baseline: From `evaluate` with the same `seed`, for at least those scenarios and runs.
        label: The baseline's name.
    """
    scores, baseline = scores[list(MEASURES)], baseline[list(MEASURES)].reindex_like(scores)
    if not baseline["seed"].equals(scores["seed"]):
        raise ValueError(
            "the baseline did not meet the same crowds: evaluate it with the same scenarios, "
            "runs and seed"
        )
    players = {"this policy": scores, label: baseline, "difference": scores - baseline}
    rows = [["scenario", "", *MEASURES]]
    for scenario in scores["scenario"].to_numpy().tolist():
        for place, (player, data) in enumerate(players.items()):
            found = {name: mean_and_margin(data[name].sel(scenario=scenario)) for name in MEASURES}
            cells = [as_text(name, *map(float, pair)) for name, pair in found.items()]
            rows.append(["" if place else scenario, player, *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip("<<>>>>", widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)) for row in rows)


def as_text(measure: str, mean: float, margin: float) -> str:
    """A measure with its margin, unless too few runs leave that unknown."""
    style = _FORMATS[measure]
    return f"{mean:{style}}" + ("" if math.isnan(margin) else f" +- {margin:{style.lstrip('+')}}")
