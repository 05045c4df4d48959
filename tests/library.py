"""The library's learners, and what their tests share."""

import numpy as np

import minority_agents as ma
from minority_env import lanes

TABULAR = ma.RothErev, ma.Exp3, ma.Hedge, ma.RegretMatching, ma.ExperienceWeighted
ANY_ACTIONS = *TABULAR, ma.WinStayLoseShift
TWO_SIDES = ma.Evolving, ma.Forecasters
LEARNERS = ANY_ACTIONS + TWO_SIDES


def learned(cohort, n):
    """What each of a cohort's `n` agents has learned, along the first axis."""
    for name in "values", "genes", "errors", "scores", "q_values":
        if hasattr(cohort, name):
            return np.array(getattr(cohort, name))
    return np.array(
        lanes.from_blocks(cohort.sides, n).T if hasattr(cohort, "sides") else cohort.places
    )


def assert_mean(samples, expected, error=0.0, *, within=0.2):
    """Within four standard errors, the samples' and `expected`'s together.

    Those may reach only `within` times `expected`, or else noise alone would pass.
    """
    allowed = 4 * np.hypot(np.std(samples, ddof=1) / np.sqrt(len(samples)), error)
    assert abs(np.mean(samples) - expected) <= allowed + 1e-12
    assert allowed < within * abs(expected)
