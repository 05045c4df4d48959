"""The replica-symmetric solution of Challet, Marsili and Zecchina (cond-mat/9904392).

It is exact for many classical agents with two strategies, the linear payoff and random history.
That literature counts actions as +1 and -1, so its sigma^2 / N and H / N are four times ours.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import scipy  # loads `optimize` when it is first used
from numpy.typing import ArrayLike

from minority_env.theory.arguments import Values, positive


class ReplicaSolution(NamedTuple):
    """The steady state. Each measure is NaN below `critical_alpha`, where the solution fails."""

    volatility: Values
    """About n / 2, as `Statistics.waste` is. `Statistics.volatility` adds 0.25 / n on average."""
    predictability: Values
    frozen_fraction: Values


def replica_solution(alpha: ArrayLike) -> ReplicaSolution:
    """The steady state at alpha = 2 ** memory / n, a number or an array."""
    measures = np.vectorize(_solve, otypes="ddd")(positive("alpha", alpha))
    return ReplicaSolution(*(measure[()] for measure in measures))


@functools.cache
def critical_alpha() -> float:
    """alpha_c, about 0.3374: where the susceptibility diverges and predictability vanishes."""
    return _alpha(scipy.optimize.brentq(lambda z: _alpha(z) - _fickle_fraction(z), 0.1, 1))


def _solve(alpha: float) -> tuple[float, float, float]:
    if alpha < critical_alpha():
        return math.nan, math.nan, math.nan
    # The overlap lies between 0 and 1, so this brackets the root.
    z = scipy.optimize.brentq(
        lambda z: _alpha(z) - alpha, math.sqrt(alpha) / 2, 2 * math.sqrt(alpha)
    )
    overlap, fickle = _overlap(z), _fickle_fraction(z)
    # The square is 1 / (1 + chi)^2, with the susceptibility chi = fickle / (alpha - fickle).
    predictability = (1 + overlap) / 2 * (1 - fickle / alpha) ** 2
    return (predictability + (1 - overlap) / 2) / 4, predictability / 4, 1 - fickle


def _fickle_fraction(z: float) -> float:
    return math.erf(z / math.sqrt(2))


def _overlap(z: float) -> float:
    """Q: the mean over agents of the squared mean choice between their strategies, +1 or -1."""
    density = math.sqrt(2 / math.pi) * math.exp(-(z**2) / 2)
    return 1 - density / z - (1 - 1 / z**2) * _fickle_fraction(z)


def _alpha(z: float) -> float:
    return z**2 * (1 + _overlap(z))
