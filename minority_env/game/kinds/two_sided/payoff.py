"""Who wins a round of the two-sided game, and what each side is paid.

Equation numbers are those of Zhang et al., arXiv:2509.11161.
"""

from typing import NamedTuple

import numpy as np

from minority_env._jit.compilation import compiled
from minority_env._jit.native import type_of
from minority_env._support.arrays import Floats
from minority_env.game.outcomes import Outcome, State
from minority_env.game.payoffs import CUSTOM, LINEAR, MAJORITY, SIGN

NO_TABLE = np.zeros((0, 0, 2))


@compiled
class Payoff(NamedTuple):
    """The payoff of a two-sided game, as compiled code reads it."""

    formula: int
    points_per_reward: float
    own_effect: int
    """How far an agent moves the attendance that pays it: 1, or 0 under a delay."""
    lowest_capacity: int
    """The capacity of the first row of `table`."""
    table: Floats
    """(capacities or 1, n + 1, 2): both sides' rewards at each attendance, under `CUSTOM`."""

    def points(self, attendance: int, capacity: int) -> int:
        """Return side 1's whole points under a built-in formula. Side 0 gets the opposite."""
        room = 2 * (capacity - attendance) + 1
        if self.formula == SIGN:
            return 1 if room > 0 else -1
        return room if self.formula == LINEAR else -room

    def rewards(self, attendance: int, capacity: int) -> tuple[float, float]:
        """Return the rewards of side 0 and side 1."""
        if self.formula == CUSTOM:
            # A function that ignores the capacity has one row, and a switch may ask about an
            # attendance of -1 or n + 1. NumPy's functions compile sooner than `min` and `max`.
            row = np.minimum(capacity - self.lowest_capacity, len(self.table) - 1)
            column = np.minimum(np.maximum(attendance, 0), self.table.shape[1] - 1)
            return float(self.table[row, column, 0]), float(self.table[row, column, 1])
        reward = float(self.points(attendance, capacity))
        if self.formula != SIGN:
            reward /= self.points_per_reward
        return -reward, reward

    def winner(self, attendance: int, capacity: int) -> int:
        """Return the side that is paid more, or else side 1 if within its capacity (Eq. 1)."""
        within_capacity = attendance <= capacity
        if self.formula == MAJORITY:
            return 0 if within_capacity else 1
        if self.formula == CUSTOM:
            zero, one = self.rewards(attendance, capacity)
            if one != zero:
                return 1 if one > zero else 0
        return 1 if within_capacity else 0

    def outcome(
        self,
        state: State,
        next_state: State,
        winner: int,
        attendance: int,
        capacity: int,
        next_capacity: int,
    ) -> Outcome:
        """Return the outcome of a round with these facts."""
        zero, one = self.rewards(attendance, capacity)
        if self.formula == CUSTOM:
            points_zero = round(zero * self.points_per_reward)
            points = round(one * self.points_per_reward)
        else:
            points = self.points(attendance, capacity)
            points_zero = -points
        return Outcome(
            state=state,
            next_state=next_state,
            winner=winner,
            attendance=attendance,
            capacity=capacity,
            next_capacity=next_capacity,
            payoff=one,
            payoff_zero=zero,
            points=points,
            points_zero=points_zero,
            switched_to_one=self.rewards(attendance + self.own_effect, capacity)[1],
            switched_to_zero=self.rewards(attendance - self.own_effect, capacity)[0],
            rewards=(zero, one),
            price_return=0.0,
        )


PAYOFF_TYPE = type_of(Payoff(SIGN, 1.0, 1, 0, NO_TABLE))
"""The type by which compiled code borrows a `Payoff` from an address."""
