"""Recorded rounds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Trace(NamedTuple):
    """Consecutive rounds, one row each. With resources, the shapes in brackets apply."""

    actions: NDArray[Any]
    """(rounds, n), in seat order; (rounds, 0) if they were not recorded."""
    state: NDArray[np.int64]
    """(rounds,): the state in which each round was played."""
    winner: NDArray[np.int64]
    attendance: NDArray[np.int64]
    """(rounds,) [(rounds, resources)]."""
    cohort_attendance: NDArray[np.int64]
    """(rounds, cohorts) [(rounds, cohorts, resources)]."""
    payoff: NDArray[np.float64]
    """(rounds,): side 1's reward under the game's payoff [(rounds, resources): each one's]."""
    payoff_zero: NDArray[np.float64]
    """(rounds,): side 0's reward [(rounds, 0)]."""
    capacity: NDArray[np.int64]
    """(rounds,) [(rounds, 0)]."""
    paid: NDArray[np.float64]
    """`rewards`, where the other fields do not tell them, and otherwise (rounds, 0)."""

    @property
    def rewards(self) -> NDArray[np.float64]:
        """(rounds, n): what each agent was paid in each round, under a delay for an earlier one."""
        if self.paid.shape[1] == self.actions.shape[1]:
            return self.paid
        if self.payoff.ndim == 1:
            return np.where(self.actions, self.payoff[:, None], self.payoff_zero[:, None])
        return np.take_along_axis(np.pad(self.payoff, ((0, 0), (0, 1))), self.actions, axis=1)
