"""Recorded rounds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._support.arrays import Integers


class Trace(NamedTuple):
    """Consecutive rounds, one row each. With resources, the shapes in brackets apply.

    In a local game `state` has a last axis for the agents. On a graph `winner`,
    `attendance` and the payoffs have one too, and are those of each agent's neighbourhood. Every
    axis of agents is empty if the actions were not recorded. In a market the payoffs are those of
    a unit stake.
    """

    actions: Integers
    """(rounds, n), in seat order."""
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
    """(rounds,), or (rounds, 0) with resources or on a graph."""
    paid: NDArray[np.float64]
    """(rounds, n): `rewards` under a delay or a cohort's own payoff, and otherwise (rounds, 0)."""
    sees_more: NDArray[np.bool_]
    """(rounds, n): whether a wrapper gave the agent a state that `state` does not determine."""
    demand: NDArray[np.float64]
    """(rounds,): in a market, the stakes on side 1 less those on side 0. In any other game this
    field and those that follow are (rounds, 0)."""
    volume: NDArray[np.float64]
    """(rounds,): the sum of the stakes."""
    returns: NDArray[np.float64]
    """(rounds,): the change in the log price."""
    log_price: NDArray[np.float64]
    """(rounds,): the sum of the returns since round 0, up to and with this round's."""
    stakes: NDArray[np.float64]
    """(rounds, n): each agent's stake, which is 0 if it abstained."""

    @property
    def in_market(self) -> bool:
        """Whether the game was a market."""
        return np.ndim(self.returns) == 1

    @property
    def two_sided(self) -> bool:
        """Whether the game had neither resources nor abstaining."""
        return np.ndim(self.cohort_attendance) == 2

    @property
    def by_action(self) -> NDArray[np.float64]:
        """(rounds, resources + 1, 1 or n): what each action paid. The last, abstaining, paid 0."""
        payoffs = np.stack([self.payoff_zero, self.payoff], 1) if self.two_sided else self.payoff
        return np.pad(np.atleast_3d(payoffs), ((0, 0), (0, 1), (0, 0)))

    @property
    def rewards(self) -> NDArray[np.float64]:
        """(rounds, n): what each agent was paid in each round. A delay pays an earlier action."""
        if self.paid.shape[1] == self.actions.shape[1]:
            return self.paid
        if self.in_market:
            return self.stakes * self._unit_rewards() + 0.0  # Adding 0 turns -0 into 0.
        return self._unit_rewards()

    def _unit_rewards(self) -> NDArray[np.float64]:
        """Return what the game's payoff gave for each recorded action, or in a market a unit."""
        if not self.two_sided:
            return np.take_along_axis(self.by_action, self.actions[:, None], axis=1)[:, 0]
        if self.payoff.ndim == 1:
            return np.where(self.actions, self.payoff[:, None], self.payoff_zero[:, None])
        return np.where(self.actions, self.payoff, self.payoff_zero)
