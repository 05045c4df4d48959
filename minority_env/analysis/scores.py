"""How classical agents' scores move, from (samples, agents, strategies) scores taken at intervals.

The paper's measures see only these samples. `frozen_fraction` checks every round instead.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._support.arrays import Floats, ratio
from minority_env.analysis.arrays import numbers
from minority_env.engine.simulation import Simulation


def score_history(simulation: Simulation, intervals: int, interval: int, cohort: int = 0) -> Floats:
    """(intervals + 1, agents, strategies): a cohort's scores now and every `interval` rounds on."""
    intervals = checks.whole("intervals", intervals, 1)
    interval = checks.whole("interval", interval, 1)
    cohort = checks.whole("cohort", cohort, 0, len(simulation.cohorts) - 1)
    if not hasattr(simulation.cohorts[cohort], "scores"):
        raise TypeError(
            f"{simulation.policies[cohort]} keeps no scores: set cohort to a classical one's index"
        )
    simulation.match.require_rounds(intervals * interval)
    first = simulation.cohorts[cohort].scores
    with checks.allocating(
        8 * (intervals + 1) * first.size, "the score history", "take fewer, longer intervals"
    ):
        history = np.empty((intervals + 1, *first.shape))
    history[0] = first
    for sample in history[1:]:
        simulation.run(interval)
        sample[:] = simulation.cohorts[cohort].scores
    return history


def _checked(scores: ArrayLike) -> Floats:
    scores = numbers("scores", scores)
    if scores.ndim != 3 or len(scores) < 2 or scores.shape[2] < 1:
        raise ValueError(
            "scores must have the shape (samples, agents, strategies), with two or more samples, "
            f"as from score_history, not {scores.shape}"
        )
    if np.isnan(scores).any():
        raise ValueError("scores must not be NaN")
    return scores


def growth_rates(scores: ArrayLike, interval: int) -> Floats:
    """(samples - 1, agents, strategies): each score's gain per round in each interval (Eq. 18)."""
    return np.diff(_checked(scores), axis=0) / checks.whole("interval", interval, 1)


def switch_counts(scores: ArrayLike) -> NDArray[np.int64]:
    """(agents,): how often each agent's best strategy changes between samples (Eq. 20).

    Of tied strategies the first counts as the best, so that equal tables never seem to switch.
    """
    best = _checked(scores).argmax(axis=2)
    return np.asarray(np.count_nonzero(best[1:] != best[:-1], axis=0), np.int64)


def frozen_ratio(scores: ArrayLike) -> float:
    """The share of agents with the same best strategy in every sample (Eq. 19). NaN if none."""
    switches = switch_counts(scores)
    return float(ratio(np.count_nonzero(switches == 0), len(switches)))
