"""The steady state of the grand-canonical game, for many states, by the cavity method.

With z standard normal, a speculator plays a share phi = clip(s z - epsilon / g, 0, 1) of the
rounds, where s^2 = n_p + n_s <phi^2> and g = 1 - n_s Prob(0 < phi < 1). In units of A and for each
state, H = (s g)^2 and sigma^2 = H + n_s <phi (1 - phi)>. The game is Challet and Marsili's (Phys.
Rev. E 68, 036132). These equations are this project's own, and were not checked against theirs.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # loads `optimize` when it is first used
from numpy.typing import ArrayLike

from minority_env import checks
from minority_env.theory.arguments import Values, positive

_RANGE = "[1e-3, 1e3]"


class GrandCanonicalSolution(NamedTuple):
    """The steady state. Each measure is NaN where the speculators leave nothing to predict."""

    waste: Values
    """It treats speculators as independent, and so falls short as predictability nears 0."""
    predictability: Values
    active_fraction: Values
    """The mean share of the speculators who play."""


def grand_canonical_solution(
    speculators: ArrayLike, producers: ArrayLike = 1.0, threshold: float = 0.0
) -> GrandCanonicalSolution:
    """The steady state with two resources, abstaining, the linear payoff and random history.

    Args:
        speculators: n_s, the number of `Speculators` for each state, from 0.001 to 1,000. A
            number or an array.
        producers: n_p, the same for classical agents with one strategy.
        threshold: epsilon, the speculators' threshold. It is at least 0.
    """
    threshold = checks.real("threshold", threshold, "[0, 1e6]")
    sizes = positive("speculators", speculators), positive("producers", producers)
    measures = np.vectorize(_solve, otypes="ddd")(*sizes, threshold)
    return GrandCanonicalSolution(*(measure[()] for measure in measures))


def _solve(speculators: float, producers: float, threshold: float) -> tuple[float, float, float]:
    """The unknown is the z at which a speculator starts to play, since that fixes one s."""
    checks.real("speculators", speculators, _RANGE)
    checks.real("producers", producers, _RANGE)

    def spread(start: float) -> float:
        def excess(s: float) -> float:
            return producers + speculators * _moments(s, start)[2] - s**2

        ends = math.sqrt(producers) / 2, 2 * math.sqrt(producers + speculators)
        return float(scipy.optimize.brentq(excess, *ends))

    def signal(start: float) -> float:
        """s g, the square root of H."""
        s = spread(start)
        return s * (1 - speculators * _moments(s, start)[0])

    start = 0.0
    if threshold:
        beyond = 10 + 2 * threshold / math.sqrt(producers)  # hardly anyone plays, so g is near 1
        start = scipy.optimize.brentq(lambda z: z * signal(z) - threshold, 0, beyond)
    elif signal(start) < 0:
        return math.nan, math.nan, math.nan
    _, mean, mean_square = _moments(spread(start), start)
    predictable, unit = signal(start) ** 2, 4 * (speculators + producers)
    return (predictable + speculators * (mean - mean_square)) / unit, predictable / unit, mean


def _moments(s: float, start: float) -> tuple[float, float, float]:
    """Prob(0 < phi < 1), <phi> and <phi^2>, for phi = clip(s (z - start), 0, 1)."""
    end = start + 1 / s
    playing, always = (math.erfc(z / math.sqrt(2)) / 2 for z in (start, end))
    at_start, at_end = (math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) for z in (start, end))
    fickle = playing - always
    first = at_start - at_end - start * fickle
    second = fickle - start * first - at_end / s
    return fickle, always + s * first, always + s**2 * second
