"""The measures of a stretch of rounds, from exact sums over them.

Equation numbers are those of Zhang et al., arXiv:2509.11161.
"""

import operator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from minority_env._support.arrays import Floats, ratio
from minority_env.game.rules import Game

FEWEST_REVISITS = 30
"""A measure that compares rounds in the same state is NaN until states have recurred this often."""

_ORDER_PARAMETERS = "predictability", "winner_predictability"
_BY_STATE = *_ORDER_PARAMETERS, "state_probability", "win_probability"
_BY_RESOURCE = (
    "mean_attendance",
    "volatility",
    "variance",
    "cohort_attendance",
    "cohort_volatility",
    "correlation",
    "win_probability",
)


class Sums(NamedTuple):
    """Sums over rounds. With two sides, those marked [resources] are side 1's alone.

    An offset is a resource's attendance less its target. Python's integers stand where a sum must
    stay exact.
    """

    rounds: int
    wastes: Any  # times 4 n
    excesses: Any  # [resources]: of the squared attendance less the capacity
    in_use: float  # of the number of resources that someone attends
    attendances: Any  # (cohorts, [resources])
    products: Any  # (cohorts, cohorts, [resources]): of attendances, in the lower triangle
    points: Any  # (cohorts,)
    rewards: Floats  # (cohorts,): in place of points, where those would not be whole
    by_state: Floats
    """(states, 2 + 3 resources): visits, all the offsets' squares, and then for each resource its
    offsets, the rounds in which it was the winner, and those that count as its wins."""


def _mean_squared_mean(visits: Floats, sums: Floats, squares: Floats, scale: float) -> float:
    """Square each state's mean, take off the sampling bias, and average over the rounds.

    A state that was seen only once cannot tell, and is left out.
    """
    visits, sums, squares = (part[visits > 1] for part in (visits, sums, squares))
    if (visits - 1).sum() < FEWEST_REVISITS:
        return float("nan")
    return float((((sums**2).sum(axis=1) - squares) / (visits - 1)).sum() / (visits.sum() * scale))


def _refusals(game: Game) -> dict[str, str]:
    """The measures that have no meaning in a game, each with the reason."""
    refused = dict.fromkeys(_BY_STATE * game.local, "each agent has a state of its own")
    if game.graph is not None:
        refused |= dict.fromkeys(("volatility", "utilization"), "each neighbourhood is a game")
    return refused


def dimensions_of(game: Game) -> dict[str, tuple[str, ...]]:
    """Every measure that a game has, with the names of its axes."""
    kind, refused = Statistics if game.resources is None else ResourceStatistics, _refusals(game)
    return {name: axes for name, axes in kind.DIMENSIONS.items() if name not in refused}


class Statistics:
    """Measures of a stretch of rounds. One that has too little to average is NaN.

    All use the attendance convention, in which coin flipping has a waste of 0.25. In an
    environment the first cohort is the controlled seats. `a + b` measures two stretches as one.
    A measure that has no meaning in the game raises a ValueError that gives the reason.
    """

    DIMENSIONS: dict[str, tuple[str, ...]] = {  # noqa: RUF012
        "rounds": (),
        "mean_attendance": (),
        "waste": (),
        "volatility": (),
        "variance": (),
        "predictability": (),
        "winner_predictability": (),
        "cohort_attendance": ("cohort",),
        "cohort_volatility": ("cohort",),
        "cohort_reward": ("cohort",),
        "correlation": ("cohort", "other_cohort"),
        "state_probability": ("state",),
        "win_probability": ("state",),
    }
    """Every measure, with the names of its axes. An instance lists just those of its game."""

    def __init__(
        self, game: Game, sizes: NDArray[np.int64], units: Floats, sums: Sums, sees_more: bool
    ) -> None:
        # `units` is how many points make each cohort's reward.
        self.game, self.cohort_sizes, self._units, self._sums = game, sizes, units, sums
        self._sees_more = sees_more
        if game.local:
            self.DIMENSIONS = dimensions_of(game)

    def as_dict(self) -> dict[str, Any]:
        """Every measure of the game by name. One that a wrapper's own states spoil is NaN."""
        spoilt = _ORDER_PARAMETERS * self._sees_more
        return {name: np.nan if name in spoilt else getattr(self, name) for name in self.DIMENSIONS}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rounds={self.rounds}, waste={self.waste:.4g}, ...)"

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Statistics):
            return NotImplemented
        ours, theirs = ([each.cohort_sizes, each._units] for each in (self, other))
        if other.game != self.game or not np.array_equal(ours, theirs):
            raise ValueError("only statistics of one game and the same cohorts can be added")
        sums = Sums._make(map(operator.add, self._sums, other._sums))
        sees_more = self._sees_more or other._sees_more
        return type(self)(self.game, self.cohort_sizes, self._units, sums, sees_more)

    def _sums_for(self, measure: str) -> Sums:
        if reason := _refusals(self.game).get(measure):
            raise ValueError(
                f"{measure} has no meaning here, as {reason}: use waste or cohort_reward"
            )
        if self._sees_more and measure in _ORDER_PARAMETERS:
            raise ValueError(
                f"{measure} is measured in the game's states, and some agents see others: give the "
                "game the longest memory, and wrap the cohorts that have a shorter one"
            )
        return self._sums

    def _by_state(self, measure: str) -> tuple[Floats, ...]:
        sums = self._sums_for(measure).by_state
        return sums[:, 0], sums[:, 1], *sums[:, 2:].reshape(len(sums), 3, -1).swapaxes(0, 1)

    @cached_property
    def _scatter(self) -> Any:
        """The covariance of the cohorts' attendances times rounds ** 2, subtracted exactly."""
        sums, lower = self._sums.attendances, self._sums.products
        return np.maximum(lower, lower.swapaxes(0, 1)) * self.rounds - sums[:, None] * sums

    @property
    def _variances(self) -> Floats:
        return np.asarray(self._scatter.diagonal().T, float).clip(0)

    @property
    def _pairs(self) -> int:
        """rounds ** 2, or 0 where one round would pass for no variance."""
        return self.rounds**2 * (self.rounds > 1)

    def _mean(self, total: Any, divisor: float = 1) -> Any:
        """Over the rounds. Integers are divided exactly."""
        mean = total / (self.rounds * divisor or np.nan)
        return mean if isinstance(mean, np.ndarray) else float(mean)

    @property
    def rounds(self) -> int:
        """The number of rounds measured."""
        return self._sums.rounds

    @property
    def mean_attendance(self) -> Any:
        """The mean number of all the agents on side 1."""
        return self._mean(self._sums.attendances.sum(axis=0))

    @property
    def waste(self) -> float:
        """The mean of (attendance - capacity - 1/2) ** 2 / n: at best 1 / 4n, whoever wins.

        On a graph it is the mean of that in each neighbourhood, with its own size for n.
        """
        return float(self._mean(self._sums.wastes, 4 * self.game.n))

    @property
    def volatility(self) -> Any:
        """The mean of (attendance - capacity) ** 2 / n (Eq. 8)."""
        return self._mean(self._sums_for("volatility").excesses, self.game.n)

    @property
    def variance(self) -> Any:
        """The variance of all the agents' attendance about its mean, over n."""
        scatter = self._scatter.sum(axis=(0, 1))
        scatter = abs(scatter * (scatter > 0))  # rounding may take it below 0
        return self._mean(scatter, self.rounds * self.game.n * (self.rounds > 1))

    @property
    def predictability(self) -> float:
        """H / n: the mean over rounds of the squared mean offset in the round's state, over n.

        The offset is attendance - capacity - 1/2. This is the order parameter of the linear payoff.
        """
        visits, squares, offsets, *_ = self._by_state("predictability")
        return _mean_squared_mean(visits, offsets, squares, 2 * self.game.n)

    @property
    def winner_predictability(self) -> float:
        """0 if each state's winner is uniform, and 1 if it is certain.

        With two sides it is the mean over rounds of (2 p - 1) ** 2, where p is the state's
        `win_probability`. This is the order parameter of the sign payoff.
        """
        (visits, _, _, winners, _), sides = self._by_state("winner_predictability"), self.game.sides
        surplus, certain = winners - visits[:, None] / sides, 1 - 1 / sides
        return _mean_squared_mean(visits, surplus, visits * certain, certain)

    @property
    def cohort_attendance(self) -> Floats:
        """(cohorts,): the mean number of each cohort's agents on side 1."""
        return ratio(self._sums.attendances, self.rounds)

    @property
    def cohort_volatility(self) -> Floats:
        """(cohorts,): the variance of each cohort's attendance, over its size (Eq. 9)."""
        return ratio(self._variances.T, self.cohort_sizes * float(self._pairs)).T

    @property
    def cohort_reward(self) -> Floats:
        """(cohorts,): the mean reward paid per agent and round, by each cohort's own payoff."""
        points = ratio(self._sums.points, self.cohort_sizes * (self.rounds * self._units))
        return points + ratio(self._sums.rewards, self.cohort_sizes * float(self.rounds))

    @property
    def correlation(self) -> Floats:
        """(cohorts, cohorts): Pearson's r between the cohorts' attendances (Eq. 13)."""
        return ratio(self._scatter, np.sqrt(self._variances[:, None] * self._variances))

    @property
    def state_probability(self) -> Floats:
        """(states,): the share of rounds played in each state (Eq. 16)."""
        return ratio(self._by_state("state_probability")[0], self.rounds)

    @property
    def win_probability(self) -> Floats:
        """(states,): the share of each state's rounds that side 1 won (Eq. 17)."""
        visits, *_, wins = self._by_state("win_probability")
        shares = ratio(wins, visits[:, None])
        return shares if self.game.resources else shares[:, 1]


class ResourceStatistics(Statistics):
    """`Statistics` in which each measure of side 1 has a last axis for the resources.

    A resource's target, which takes the place of the capacity + 1/2, is that if it has a capacity
    and otherwise an equal share of those who play. `waste` and `predictability` are half the sum
    over the resources, so they equal the two-sided game's when there are two. With capacities, a
    round within capacity counts towards `win_probability`. Variances are exact while
    rounds * n ** 2 is below 2 ** 53, and rounded from there on.
    """

    DIMENSIONS = {  # noqa: RUF012
        name: axes + ("resource",) * (name in _BY_RESOURCE)
        for name, axes in (Statistics.DIMENSIONS | {"utilization": ()}).items()
    }

    @property
    def utilization(self) -> float:
        """The mean share of the resources that someone attends."""
        return float(self._mean(self._sums_for("utilization").in_use, self.game.sides))
