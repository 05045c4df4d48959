"""The sums over rounds that a referee hands to `Statistics`.

An *offset* is a resource's attendance less its target, which is the attendance at which the linear
payoff is 0. The two sides of a two-sided game count as two resources.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._support.arrays import Floats


class Sums(NamedTuple):
    """Sums over a stretch of rounds. Two stretches are joined by adding each field.

    An axis in brackets exists only in a game with resources. With two sides the sum is side 1's.
    Where a sum must stay exact, the arrays hold Python's integers.
    """

    rounds: int
    wastes: float
    """Each round's waste, times 4 n."""
    squared_excesses: float | Floats
    """([resources]): the square of the attendance less the capacity."""
    resources_in_use: float
    """The number of resources that someone attends."""
    attendances: NDArray[Any]
    """(cohorts, [resources]): each cohort's attendance."""
    products: NDArray[Any]
    """(cohorts, cohorts, [resources]): products of two attendances, in the lower triangle."""
    points: NDArray[Any]
    """(cohorts,): the points that each cohort was paid."""
    rewards: Floats
    """(cohorts,): the rewards. A cohort's pay is here or in `points`, and the other is 0."""
    by_state: Floats
    """A row for each state, in columns that the game's kind turns into `StateSums`."""
    offsets: float = 0.0
    """In a market, half the demand. Elsewhere the attendances tell the offsets."""


class StateSums(NamedTuple):
    """Sums over the rounds that were played in each state."""

    visits: Floats
    """(states,): the number of rounds."""
    squared_offsets: Floats
    """(states,): the squares of all the resources' offsets."""
    offsets: Floats
    """(states, resources): each resource's offset."""
    times_winner: Floats
    """(states, resources): the rounds in which each resource was the winner."""
    times_won: Floats
    """(states, resources): the rounds that count towards each resource's `win_probability`."""

    def side_by_side(self) -> Floats:
        """Return a copy of all the sums as one array, with a row for each state."""
        return np.column_stack(self)


def empty_state_sums(states: int, resources: int) -> StateSums:
    """Return the sums of no rounds."""
    return StateSums(
        visits=np.zeros(states),
        squared_offsets=np.zeros(states),
        offsets=np.zeros((states, resources)),
        times_winner=np.zeros((states, resources)),
        times_won=np.zeros((states, resources)),
    )
