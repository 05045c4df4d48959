"""The measures of a game with resources."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from minority_env.arrays import Floats, ratio
from minority_env.game.statistics import Statistics, mean_squared_mean

# An offset is a resource's attendance less its target.
STATE_VISITS, STATE_SQUARES = range(2)
OFFSETS, WINNERS, WINS = range(3)
IN_USE, SQUARED_EXCESS = range(2)


class ResourceStatistics(Statistics):
    """`Statistics` with a last axis for the resources, on which abstainers do not count.

    A resource's target is its capacity + 1/2, or without capacities an equal share of those who
    play. Measures without that axis equal the two-sided game's when there are two resources.
    Variances are exact while rounds * n ** 2 is below 2 ** 53, and rounded from there on.
    """

    DIMENSIONS: ClassVar[dict[str, tuple[str, ...]]] = (
        Statistics.DIMENSIONS
        | {
            name: (*Statistics.DIMENSIONS[name], "resource")
            for name in (
                "mean_attendance",
                "volatility",
                "variance",
                "cohort_attendance",
                "cohort_volatility",
                "correlation",
                "win_probability",
            )
        }
        | {"utilization": ()}
    )

    @property
    def _visits(self) -> Floats:
        return self._sums["by_state"][:, STATE_VISITS]

    @cached_property
    def _scatter(self) -> Any:
        sums, lower = self._sums["attendances"], self._sums["products"]
        return np.maximum(lower, lower.swapaxes(0, 1)) * self.rounds - sums[:, None] * sums

    @cached_property
    def rounds(self) -> int:
        return int(self._visits.sum())

    @property
    def mean_attendance(self) -> Any:
        """(resources,)."""
        return self.cohort_attendance.sum(axis=0)

    @property
    def waste(self) -> float:
        """The mean of the sum over resources of (attendance - target) ** 2 / 2n."""
        return self._mean(float(self._sums["by_state"][:, STATE_SQUARES].sum()), 2 * self.game.n)

    @property
    def utilization(self) -> float:
        """The mean share of the resources that someone attends."""
        return self._mean(float(self._sums["by_resource"][IN_USE].sum()), self.game.sides)

    @property
    def volatility(self) -> Any:
        """(resources,): the mean of (attendance - capacity) ** 2 / n, or else about the target."""
        return ratio(self._sums["by_resource"][SQUARED_EXCESS], self.rounds * self.game.n)

    @property
    def variance(self) -> Any:
        """(resources,): the variance of the attendance about its mean, over n."""
        return ratio(self._scatter.sum(axis=(0, 1)).clip(0), self._pairs * self.game.n)

    @property
    def predictability(self) -> float:
        """The mean over rounds of the sum over resources of `<offset | state> ** 2 / 2n`."""
        squared_sums = (self._sums["by_both"][:, OFFSETS] ** 2).sum(axis=1)
        squares = self._sums["by_state"][:, STATE_SQUARES]
        return mean_squared_mean(self._visits, squared_sums, squares, 2 * self.game.n)

    @property
    def winner_predictability(self) -> float:
        """0 if each state's winner is uniform, and 1 if it is certain."""
        sides, visits = self.game.sides, self._visits
        surplus = self._sums["by_both"][:, WINNERS] - visits[:, None] / sides
        certain = 1 - 1 / sides
        return mean_squared_mean(visits, (surplus**2).sum(axis=1), visits * certain, certain)

    @property
    def cohort_attendance(self) -> Floats:
        """(cohorts, resources)."""
        return ratio(self._sums["attendances"], self.rounds)

    @property
    def _variances(self) -> Floats:
        variances: Floats = self._scatter.diagonal().T.clip(0)
        return variances

    @property
    def cohort_volatility(self) -> Floats:
        """(cohorts, resources): the variance of each cohort's attendance, over its size."""
        return ratio(self._variances, self.cohort_sizes[:, None] * float(self._pairs))

    @property
    def cohort_reward(self) -> Floats:
        """(cohorts,): the mean reward paid per agent and round, by each cohort's own payoff."""
        return ratio(self._sums["points"], self.cohort_sizes * (self.rounds * self._units))

    @property
    def correlation(self) -> Floats:
        """(cohorts, cohorts, resources): Pearson's r between the cohorts' attendances."""
        return ratio(self._scatter, np.sqrt(self._variances[:, None] * self._variances))

    @property
    def state_probability(self) -> Floats:
        """(states,): the share of rounds played in each state."""
        return ratio(self._visits, self.rounds)

    @property
    def win_probability(self) -> Floats:
        """(states, resources): the share of a state's rounds won, or spent within capacity."""
        return ratio(self._sums["by_both"][:, WINS], self._visits[:, None])
