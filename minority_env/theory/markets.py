"""Closed forms for markets: unequal stakes, evolving capitals, and a crowd that forecasts.

The derivations are this project's own, and were not checked against the models' papers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from minority_env import checks
from minority_env.theory.arguments import Values, positive
from minority_env.theory.replica import steady_state


class UnequalStakesSolution(NamedTuple):
    """The steady state. Each measure is NaN below `critical_alpha(stakes)`."""

    waste: Values
    predictability: Values
    frozen_fraction: Values


def unequal_stakes_solution(alpha: ArrayLike, stakes: ArrayLike) -> UnequalStakesSolution:
    """Return the steady state of many classical agents whose stakes are fixed.

    The agents have two strategies, and the market has the linear payoff and random history. With
    equal stakes of 1 this is `replica_solution`.

    Args:
        alpha: The number of states over the number of agents. A number or an array.
        stakes: Each agent's stake, or any list in the same proportions, such as [4, 1, 1, 1].
    """
    return UnequalStakesSolution(*steady_state(alpha, stakes))


class EvolvingCapitalsSolution(NamedTuple):
    """The steady state. Each measure is NaN with more than 2 speculators for each state."""

    predictability: Values
    surviving_fraction: Values
    """The share of the speculators who keep some wealth."""


def evolving_capitals_solution(
    speculators: ArrayLike, producers: ArrayLike = 1.0
) -> EvolvingCapitalsSolution:
    """Return the steady state of speculators who stake a share of their wealth, for many states.

    Every agent has one table, and producers stake 1. The market is priced by its volume, and has
    the linear payoff and random history. The speculators' stakes settle where they minimise H,
    which is a problem of non-negative least squares. Half of those stakes stay above 0, and each
    takes one of the P dimensions out of the producers' demand, so H / N_p = 1 - N_s / 2P.

    Args:
        speculators: N_s / P, the number of speculators for each state. A number or an array.
        producers: N_p / P, the same for the producers.
    """
    speculators, producers = np.broadcast_arrays(
        positive("speculators", speculators), positive("producers", producers)
    )
    is_solved = speculators <= 2
    predictability = producers * (1 - speculators / 2) / (4 * (speculators + producers))
    return EvolvingCapitalsSolution(
        predictability=np.where(is_solved, predictability, np.nan)[()],
        surviving_fraction=np.where(is_solved, 0.5, np.nan)[()],
    )


def forecasting_gain(persistence: float) -> float:
    """Return a classical agent's mean reward for forecasting outside returns of +-1.

    The agents have two strategies and a memory of 1, and the market has no impact and the majority
    payoff. Of the four tables, one follows the last sign, one opposes it, and two gain nothing.
    7/16 of the agents hold the right table and 1/16 only the wrong one, so the gain is
    3 |2 p - 1| / 8.

    Args:
        persistence: p, the chance that a return has the sign of the one before. It is below 1.
    """
    persistence = checks.real("persistence", persistence, "[0, 1)")
    return 3 * abs(2 * persistence - 1) / 8
