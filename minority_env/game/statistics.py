"""The measures of a stretch of rounds, from exact sums over them.

Equation numbers are those of Zhang et al., arXiv:2509.11161.
"""

import operator
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from minority_env._support.arrays import Floats, ratio
from minority_env.game.rules import Game
from minority_env.game.sums import StateSums, Sums

FEWEST_REVISITS = 30
"""A measure that compares rounds in the same state is NaN with fewer revisits than this in all."""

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


def _mean_squared_mean(visits: Floats, sums: Floats, squares: Floats, scale: float) -> float:
    """Square each state's mean, take off the sampling bias, and average over the rounds.

    A state that was seen only once cannot tell its mean from its noise, and is left out.
    """
    recurring = visits > 1
    visits, sums, squares = visits[recurring], sums[recurring], squares[recurring]
    if (visits - 1).sum() < FEWEST_REVISITS:
        return float("nan")
    unbiased = ((sums**2).sum(axis=1) - squares) / (visits - 1)
    return float(unbiased.sum() / (visits.sum() * scale))


def _refusals(game: Game) -> dict[str, str]:
    """Return the measures that have no meaning in a game, each with the reason."""
    refused = dict(game.kind.refused_measures)
    if game.local:
        refused |= dict.fromkeys(_BY_STATE, "each agent has a state of its own")
    return refused


def statistics_class(game: Game) -> type["Statistics"]:
    """Return the class that holds a game's measures."""
    return ResourceStatistics if game.has_resources else Statistics


def dimensions_of(game: Game) -> dict[str, tuple[str, ...]]:
    """Return every measure that a game has, with the names of its axes."""
    refused = _refusals(game)
    measures = dict(statistics_class(game).DIMENSIONS)
    if game.kind.has_stakes:
        measures["variance"] = ()
    return {name: axes for name, axes in measures.items() if name not in refused}


class Statistics:
    """Measures of a stretch of rounds. One that has too little to average is NaN.

    They count the agents on a side, and not a sum of +-1, so coin flipping wastes 0.25. In an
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
        self,
        game: Game,
        sizes: NDArray[np.int64],
        points_per_reward: Floats,
        sums: Sums,
        sees_more: bool,
    ) -> None:
        """`sizes` and `points_per_reward` have an item for each cohort. `sees_more` tells whether
        a wrapper gave any agents a state that the game's state does not determine."""
        self.game = game
        self.cohort_sizes = sizes
        self._points_per_reward = points_per_reward
        self._sums = sums
        self._sees_more = sees_more
        if game.local or game.kind.refused_measures:
            self.DIMENSIONS = dimensions_of(game)

    def as_dict(self) -> dict[str, Any]:
        """Return every measure by name. One that a wrapper's own states spoil is NaN."""
        spoilt = _ORDER_PARAMETERS if self._sees_more else ()
        return {name: np.nan if name in spoilt else getattr(self, name) for name in self.DIMENSIONS}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rounds={self.rounds}, waste={self.waste:.4g}, ...)"

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Statistics):
            return NotImplemented
        if not (
            other.game == self.game
            and np.array_equal(other.cohort_sizes, self.cohort_sizes)
            and np.array_equal(other._points_per_reward, self._points_per_reward)
        ):
            raise ValueError("only statistics of one game and the same cohorts can be added")
        sums = Sums._make(map(operator.add, self._sums, other._sums))
        sees_more = self._sees_more or other._sees_more
        return type(self)(self.game, self.cohort_sizes, self._points_per_reward, sums, sees_more)

    def _require(self, measure: str) -> None:
        """Refuse a measure that has no meaning in this game."""
        if reason := _refusals(self.game).get(measure):
            raise ValueError(
                f"{measure} has no meaning here, as {reason}: use waste or cohort_reward"
            )
        if self._sees_more and measure in _ORDER_PARAMETERS:
            raise ValueError(
                f"{measure} is measured in the game's states, and some agents see others: give the "
                "game the longest memory, and wrap the cohorts that have a shorter one"
            )

    @cached_property
    def _by_state(self) -> StateSums:
        return self.game.kind.state_sums(self._sums.by_state)

    @cached_property
    def _scatter(self) -> NDArray[Any]:
        """The covariance of the cohorts' attendances times rounds ** 2, subtracted exactly."""
        sums, lower = self._sums.attendances, self._sums.products
        products = np.maximum(lower, lower.swapaxes(0, 1))  # The upper triangle holds zeros.
        scatter: NDArray[Any] = products * self.rounds - sums[:, None] * sums
        return scatter

    @property
    def _cohort_scatter(self) -> Floats:
        """The variance of each cohort's attendance, times rounds ** 2."""
        return np.asarray(self._scatter.diagonal().T, float).clip(0)

    def _mean(self, total: Any, divisor: float = 1) -> Any:
        """Divide a sum by the rounds and by `divisor`. Integers are divided exactly."""
        denominator = self.rounds * divisor
        mean = total / denominator if denominator else total * np.nan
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
        """The mean of (attendance - capacity - 1/2) ** 2 / n: at best 1 / (4 n), whoever wins.

        On a graph it is the mean of that in each neighbourhood, with its own size for n. In a
        market it is the mean of (demand / 2) ** 2 / n.
        """
        return float(self._mean(self._sums.wastes, 4 * self.game.n))

    @property
    def volatility(self) -> Any:
        """The mean of (attendance - capacity) ** 2 / n (Eq. 8)."""
        self._require("volatility")
        return self._mean(self._sums.squared_excesses, self.game.n)

    @property
    def variance(self) -> Any:
        """The variance of all the agents' attendance about its mean, over n.

        In a market it is that of half the demand.
        """
        if self.game.kind.has_stakes:
            return self._variance_of_offset()
        scatter = self._scatter.sum(axis=(0, 1))
        if self.rounds < 2:  # One round would pass for a variance of 0.
            return scatter * np.nan
        if not isinstance(scatter, int):  # Rounding may take floats below 0.
            scatter = np.maximum(scatter, 0.0)
        return self._mean(scatter, self.rounds * self.game.n)

    def _variance_of_offset(self) -> float:
        if self.rounds < 2:
            return np.nan
        mean_offset: float = self._mean(self._sums.offsets)
        return max(self.waste - mean_offset**2 / self.game.n, 0.0)

    @property
    def predictability(self) -> float:
        """H / n: the mean over rounds of the squared mean offset in the round's state, over n.

        The offset is attendance - capacity - 1/2. This is the order parameter of the linear payoff.
        """
        self._require("predictability")
        sums = self._by_state
        return _mean_squared_mean(sums.visits, sums.offsets, sums.squared_offsets, 2 * self.game.n)

    @property
    def winner_predictability(self) -> float:
        """How well the state foretells the winner, from 0 for not at all to 1 for surely.

        With two sides it is the mean over rounds of (2 p - 1) ** 2, where p is the state's
        `win_probability`. This is the order parameter of the sign payoff.
        """
        self._require("winner_predictability")
        visits = self._by_state.visits
        surplus = self._by_state.times_winner - visits[:, None] / self.game.sides
        # In any one round the squares of the surpluses add up to this.
        square = 1 - 1 / self.game.sides
        return _mean_squared_mean(visits, surplus, visits * square, square)

    @property
    def cohort_attendance(self) -> Floats:
        """(cohorts,): the mean number of each cohort's agents on side 1."""
        return ratio(self._sums.attendances, self.rounds)

    @property
    def cohort_volatility(self) -> Floats:
        """(cohorts,): the variance of each cohort's attendance, over its size (Eq. 9)."""
        if self.rounds < 2:
            return self._cohort_scatter * np.nan
        return ratio(self._cohort_scatter.T, self.cohort_sizes * float(self.rounds**2)).T

    @property
    def cohort_reward(self) -> Floats:
        """(cohorts,): the mean reward paid per agent and round, by each cohort's own payoff."""
        sizes = self.cohort_sizes
        from_points = ratio(self._sums.points, sizes * (self.rounds * self._points_per_reward))
        return from_points + ratio(self._sums.rewards, sizes * float(self.rounds))

    @property
    def correlation(self) -> Floats:
        """(cohorts, cohorts): Pearson's r between the cohorts' attendances (Eq. 13)."""
        variances = self._cohort_scatter
        return ratio(self._scatter, np.sqrt(variances[:, None] * variances))

    @property
    def state_probability(self) -> Floats:
        """(states,): the share of rounds played in each state (Eq. 16)."""
        self._require("state_probability")
        return ratio(self._by_state.visits, self.rounds)

    @property
    def win_probability(self) -> Floats:
        """(states,): the share of each state's rounds that side 1 won (Eq. 17)."""
        self._require("win_probability")
        shares = ratio(self._by_state.times_won, self._by_state.visits[:, None])
        return shares if self.game.has_resources else shares[:, 1]


class ResourceStatistics(Statistics):
    """`Statistics` in which each measure of side 1 has a last axis for the resources.

    A resource's target is its capacity + 1/2, or without capacities an equal share of those who
    play. `waste` and `predictability` are half the sum
    over the resources, so they equal the two-sided game's when there are two. With capacities, a
    round within capacity counts towards `win_probability`. Variances are exact while
    rounds * n ** 2 is below 2 ** 53, and rounded from there on.
    """

    DIMENSIONS = {  # noqa: RUF012
        name: (*axes, "resource") if name in _BY_RESOURCE else axes
        for name, axes in (Statistics.DIMENSIONS | {"utilization": ()}).items()
    }

    @property
    def utilization(self) -> float:
        """The mean share of the resources that someone attends."""
        self._require("utilization")
        return float(self._mean(self._sums.resources_in_use, self.game.sides))
