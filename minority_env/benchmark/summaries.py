"""A summary shows a policy's measures as a table of text, beside those of a baseline."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from minority_env._support.tables import table
from minority_env.benchmark.aggregates import aggregate, remark_on_suite, with_interval
from minority_env.benchmark.intervals import mean_and_margin
from minority_env.benchmark.results import Scores, by_training, is_fully_scored, paired_with

if TYPE_CHECKING:
    from xarray import Dataset

_FORMATS = {"score": "+.2f", "gini": ".3f", "reward": "+.3f", "waste": ".4f", "regret": "+.3f"}


class _Entry(NamedTuple):
    """An entry has a line in each scenario, with its `scores` less those of any `baseline`."""

    label: str
    scores: "Dataset"
    baseline: "Dataset | None" = None


def summary(scores: Scores, baseline: "Scores | None" = None, label: str = "coin flipping") -> str:
    """Write a table of a policy's means and 95% intervals, with the `aggregate` of its score.

    Args:
        scores: As for `aggregate`.
        baseline: A result of `evaluate` with the same `seed`, for at least the same scenarios and
            runs. The table then has its means too, and the paired difference.
        label: The baseline's name.
    """
    own = by_training(scores)
    entries = [_Entry("this policy", own)]
    if baseline is not None:
        other = paired_with(own, baseline)
        entries += [_Entry(label, other), _Entry("difference", own, other)]
    text = _table_of_measures(entries, own["scenario"].to_numpy().tolist())
    if warm_ups := _table_of_warm_ups(entries):
        text += f"\n\nRounds of warm-up\n{warm_ups}"
    if all(is_fully_scored(entry.scores) for entry in entries):
        text += f"\n\n{_table_of_aggregates(entries)}"
    return text


def _table_of_measures(entries: list[_Entry], scenarios: list[str]) -> str:
    measures = [name for name in _FORMATS if all(name in entry.scores for entry in entries)]
    cells = [[_cells(entry, measure) for measure in measures] for entry in entries]
    rows = [["scenario", "", *measures]]
    for index, scenario in enumerate(scenarios):
        heading = scenario
        for entry, columns in zip(entries, cells, strict=True):
            rows.append([heading, entry.label, *(column[index] for column in columns)])
            heading = ""  # Only a scenario's first line names it.
    return table(rows, "<<" + ">" * len(measures))


def _cells(entry: _Entry, measure: str) -> list[str]:
    """Write an entry's mean of one measure in each scenario."""
    baseline = None if entry.baseline is None else entry.baseline[measure]
    means, margins = mean_and_margin(entry.scores[measure], baseline)
    pairs = zip(means.to_numpy(), margins.to_numpy(), strict=True)
    return [_with_margin(mean, margin, _FORMATS[measure]) for mean, margin in pairs]


def _with_margin(mean: float, margin: float, style: str) -> str:
    if math.isnan(mean):
        return ""
    if math.isnan(margin):  # A single run has no margin.
        return f"{mean:{style}}"
    return f"{mean:{style}} +- {margin:{style.lstrip('+')}}"


def _table_of_warm_ups(entries: list[_Entry]) -> str:
    """Say how long each entry played before it was measured, if its scenarios have a warm-up."""
    rows = []
    for entry in entries:
        if entry.baseline is None and "warm_up" in entry.scores:
            played = entry.scores["warm_up"].to_numpy()
            lengths = np.unique(played[~np.isnan(played)])
            rows.append([entry.label, " or ".join(f"{rounds:,.0f}" for rounds in lengths)])
    return table(rows, "<>") if rows else ""


def _table_of_aggregates(entries: list[_Entry]) -> str:
    found = [aggregate(entry.scores, entry.baseline) for entry in entries]
    rows = [[entry.label, with_interval(each)] for entry, each in zip(entries, found, strict=True)]
    extent = remark_on_suite(found[0]) or f" in {found[0].scenarios} scenario(s)"
    return f"Interquartile mean of the score{extent}\n{table(rows, '<>')}"
