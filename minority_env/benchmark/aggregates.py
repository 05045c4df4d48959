"""An aggregate sums up a learner's scores in several scenarios as one number with an interval.

The arrays of scores in this module have the axes (scenario, training, run).
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from minority_env._support.arrays import Floats
from minority_env.benchmark.catalog import suites_around
from minority_env.benchmark.intervals import student_factor
from minority_env.benchmark.results import Scores, by_training, is_fully_scored, paired_with

if TYPE_CHECKING:
    from xarray import Dataset

_RESAMPLES = 4000  # Their own noise then moves a margin by about 1%.
_NUMBERS_IN_A_BATCH = 2**18  # Resampling in batches keeps its memory to a few megabytes.


class _Numbers(NamedTuple):
    iqm: float
    low: float
    high: float
    scenarios: int


class Aggregate(_Numbers):
    """An aggregate is the named tuple `(iqm, low, high, scenarios)`, with its scenarios' names.

    It prints with a remark if those scenarios are only part of a suite, or more than the suite.

    Attributes:
        iqm: The interquartile mean of the score.
        low: The lower end of its 95% interval, or NaN with a single run.
        high: The upper end.
        scenarios: The number of scenarios that it covers.
        names: Their names.
    """

    names: tuple[str, ...] = ()

    @property
    def left_out(self) -> list[str]:
        """The aggregate lacks these scenarios of the suite that its own belong to."""
        return [name for name in suites_around(self.names) if name not in self.names]

    def __str__(self) -> str:
        return with_interval(self) + remark_on_suite(self)

    def __repr__(self) -> str:
        return super().__repr__() + remark_on_suite(self)


def with_interval(found: Aggregate) -> str:
    """Write the interquartile mean, and its interval if it has one."""
    if math.isnan(found.low):
        return f"{found.iqm:+z.2f}"
    return f"{found.iqm:+z.2f} ({found.low:+z.2f} to {found.high:+z.2f})"


def remark_on_suite(found: Aggregate) -> str:
    """Say how the scenarios differ from their suite, as a clause to follow the number."""
    suite = suites_around(found.names)
    remark = ""
    if found.left_out:
        covered = len(suite) - len(found.left_out)
        remark += f", in {covered} of the suite's {len(suite)} scenarios"
        remark += f" (without {', '.join(found.left_out)})"
    others = [name for name in found.names if name not in suite]
    if suite and others:
        remark += f", with {', '.join(others)} from outside the suite"
    return remark


def aggregate(scores: Scores, baseline: "Scores | None" = None) -> Aggregate:
    """Return the interquartile mean of `score`, with its 95% interval.

    As in Agarwal et al. (2021), each training counts once in each scenario, with its mean over the
    runs. Two bootstraps give the standard errors. One draws the crowds again within each scenario.
    The other draws whole trainings, since a network that plays several scenarios may be good or bad
    in all of them. Student's t then widens the interval for few runs or few trainings.

    Args:
        scores: A result of `evaluate`, a list with one for each training seed, or one learner of
            the `leaderboard`.
        baseline: If given, the result is the lead over it, in the same scenarios and crowds.
    """
    learner = by_training(scores)
    own = _score_array(learner)
    other = None if baseline is None else _score_array(paired_with(learner, baseline))

    rng = np.random.default_rng(0)
    iqm = float(_interquartile_mean(own.mean(axis=2)))
    margins = [_margin_of_crowds(own, other, rng), _margin_of_trainings(own, rng)]
    if other is not None:
        iqm -= float(_interquartile_mean(other.mean(axis=2)))
        margins.append(_margin_of_trainings(other, rng))
    margin = math.hypot(*margins)

    names = tuple(learner["scenario"].to_numpy().tolist())
    found = Aggregate(iqm, iqm - margin, iqm + margin, len(names))
    found.names = names
    return found


def _score_array(scores: "Dataset") -> Floats:
    if not is_fully_scored(scores):
        raise ValueError("only finished runs in scenarios with a scale have a score: use the suite")
    return np.asarray(scores["score"], np.float64)


def _interquartile_mean(means: Floats) -> Floats:
    """Average the middle half of the values along the last two axes, (scenario, training).

    A value that straddles a quartile counts with the part of it that lies inside.
    """
    ordered = np.sort(means.reshape(*means.shape[:-2], -1))
    count = ordered.shape[-1]
    edges = np.arange(count + 1).clip(count / 4, 3 * count / 4)
    return np.average(ordered, axis=-1, weights=np.diff(edges))


def _margin_of_crowds(own: Floats, baseline: Floats | None, rng: np.random.Generator) -> float:
    """Draw each scenario's crowds again. All trainings, and the baseline, meet the same draw."""
    scenarios, trainings, runs = own.shape
    if runs == 1:
        return math.nan
    if baseline is not None:
        trainings += baseline.shape[1]

    def resample(count: int) -> Floats:
        # Drawing as many as there are would understate the variance.
        times_drawn = rng.multinomial(runs - 1, np.full(runs, 1 / runs), (scenarios, count))
        weights = times_drawn / (runs - 1)
        estimates = _interquartile_mean(_weighted_means(own, weights))
        if baseline is not None:
            estimates -= _interquartile_mean(_weighted_means(baseline, weights))
        return estimates

    return _bootstrap_margin(resample, runs, numbers_each=scenarios * (runs + trainings))


def _weighted_means(scores: Floats, weights: Floats) -> Floats:
    """Turn (scenario, resample, run) weights into (resample, scenario, training) means."""
    return (weights @ scores.swapaxes(1, 2)).swapaxes(0, 1)


def _margin_of_trainings(scores: Floats, rng: np.random.Generator) -> float:
    """Draw the trainings again, each with its scores in all the scenarios."""
    means = scores.mean(axis=2)
    trainings = means.shape[1]
    if trainings == 1:
        return 0.0

    def resample(count: int) -> Floats:
        # Drawing as many as there are would understate the variance.
        drawn = rng.integers(trainings, size=(count, trainings - 1))
        return _interquartile_mean(means[:, drawn].swapaxes(0, 1))

    return _bootstrap_margin(resample, trainings, numbers_each=means.size)


def _bootstrap_margin(resample: Callable[[int], Floats], samples: int, numbers_each: int) -> float:
    """Turn the spread of resampled estimates into a 95% margin.

    Args:
        resample: Returns as many resampled estimates as it is asked for.
        samples: The number of crowds or trainings that it draws from.
        numbers_each: About how many numbers it holds for each estimate.
    """
    batch = max(_NUMBERS_IN_A_BATCH // numbers_each, 1)
    batches = [resample(min(batch, _RESAMPLES - done)) for done in range(0, _RESAMPLES, batch)]
    return float(student_factor(samples) * np.concatenate(batches).std())
