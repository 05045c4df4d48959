"""The replica-symmetric solution of Challet, Marsili and Zecchina (cond-mat/9904392).

It is exact for many classical agents with two strategies, the linear payoff and random history.
That literature counts actions as +1 and -1, so its sigma^2 / N and H / N are four times ours.

An agent's stake w times its mean choice between its strategies is clip(x / z, -w, w), for a
standard normal x. The paper has w = 1, and the extension to other stakes is this project's own.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # loads `optimize` and `special` when they are first used
from numpy.typing import ArrayLike

from minority_env._support.arrays import Floats
from minority_env.theory.arguments import Values, positive


class ReplicaSolution(NamedTuple):
    """The steady state. Each measure is NaN below `critical_alpha`, where the solution fails."""

    volatility: Values
    """About n / 2, as `Statistics.waste` is. `Statistics.volatility` adds 0.25 / n on average."""
    predictability: Values
    frozen_fraction: Values


def replica_solution(alpha: ArrayLike) -> ReplicaSolution:
    """The steady state at alpha = 2 ** memory / n, a number or an array."""
    return ReplicaSolution(*steady_state(alpha, stakes=1.0))


def critical_alpha(stakes: ArrayLike = 1.0) -> float:
    """alpha_c, about 0.3374: where the susceptibility diverges and predictability vanishes.

    Unequal `stakes` in a market lower it. They are given as to `unequal_stakes_solution`.
    """
    return _Crowd(stakes).critical_alpha


def steady_state(alpha: ArrayLike, stakes: ArrayLike) -> tuple[Values, Values, Values]:
    """Return the waste, the predictability and the frozen fraction of agents with these stakes."""
    solve = np.vectorize(_Crowd(stakes).solve, otypes="ddd")
    waste, predictability, frozen = solve(positive("alpha", alpha))
    return waste[()], predictability[()], frozen[()]


class _Crowd:
    """The distinct stakes, scaled to a mean square of 1, and the share of agents with each."""

    def __init__(self, stakes: ArrayLike) -> None:
        distinct, counts = np.unique(positive("stakes", stakes), return_counts=True)
        if not distinct.size:
            raise ValueError("stakes must hold at least one stake")
        self._shares = counts / counts.sum()
        self._mean_square = self._mean(distinct**2)
        self._stakes = distinct / math.sqrt(self._mean_square)
        # Alpha is below the fickle fraction at this z, and above it at 1.
        low = 0.1 * self._mean(np.minimum(self._stakes, 1))
        z = scipy.optimize.brentq(lambda z: self._alpha(z) - self._fickle_fraction(z), low, 1)
        self.critical_alpha = self._alpha(z)

    def solve(self, alpha: float) -> tuple[float, float, float]:
        if alpha < self.critical_alpha:
            return math.nan, math.nan, math.nan
        # The overlap lies between 0 and 1, so this brackets the root.
        z = scipy.optimize.brentq(
            lambda z: self._alpha(z) - alpha, math.sqrt(alpha) / 2, 2 * math.sqrt(alpha)
        )
        overlap = self._overlap(z)
        fickle = self._fickle_fraction(z)
        # The square is 1 / (1 + chi)^2, with the susceptibility chi = fickle / (alpha - fickle).
        predictability = (1 + overlap) / 2 * (1 - fickle / alpha) ** 2
        waste = predictability + (1 - overlap) / 2
        unit = self._mean_square / 4
        return waste * unit, predictability * unit, 1 - fickle

    def _mean(self, by_stake: Floats) -> float:
        return float(self._shares @ by_stake)

    def _fickle_fraction(self, z: float) -> float:
        return self._mean(scipy.special.erf(self._stakes * z / math.sqrt(2)))

    def _overlap(self, z: float) -> float:
        """Q: the mean over agents of the squared stake times the squared mean choice, +1 or -1."""
        stakes = self._stakes
        density = math.sqrt(2 / math.pi) * np.exp(-((stakes * z) ** 2) / 2)
        frozen = scipy.special.erfc(stakes * z / math.sqrt(2))
        tails = self._mean(stakes**2 * frozen - stakes * density / z)
        return tails + self._fickle_fraction(z) / z**2

    def _alpha(self, z: float) -> float:
        return z**2 * (1 + self._overlap(z))
