"""The measures of a stretch of rounds, from exact sums over them.

Equation numbers are those of Zhang et al., arXiv:2509.11161.
"""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from minority_env.arrays import Floats, ratio
from minority_env.game.rules import Game

# Columns of the sums for each state. The excess is the attendance less the capacity.
VISITS, WINS, EXCESS, SQUARED_EXCESS = range(4)
# Columns of the sums for each cohort. Its attendance times each cohort's, up to its own, follows.
ATTENDANCE, POINTS, PRODUCTS = range(3)
LOW_BITS = 32

FEWEST_REVISITS = 30
"""A measure that compares rounds in the same state is NaN until states have recurred this often."""


def mean_squared_mean(visits: Floats, squared_sums: Floats, squares: Floats, scale: float) -> float:
    """Square each state's mean, take off the sampling bias, and average over the rounds.

    A state that was seen only once cannot tell, and is left out.
    """
    visits, squared_sums, squares = (part[visits > 1] for part in (visits, squared_sums, squares))
    if (visits - 1).sum() < FEWEST_REVISITS:
        return float("nan")
    return float(((squared_sums - squares) / (visits - 1)).sum() / (visits.sum() * scale))


class Statistics:
    """Measures of a stretch of rounds. One that has too little to average is NaN.

    All use the attendance convention, in which coin flipping has a waste of 0.25. In an
    environment the first cohort is the controlled seats. `a + b` measures two stretches as one.
    """

    DIMENSIONS: ClassVar[dict[str, tuple[str, ...]]] = {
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
    """Every measure, with the names of its axes."""

    def __init__(
        self, game: Game, sizes: NDArray[np.int64], units: Floats, sums: dict[str, NDArray[Any]]
    ) -> None:
        # `units` is how many points make each cohort's reward. Whole `sums` have two words.
        self.game, self.cohort_sizes, self._units, self._sums = game, sizes, units, sums

    def as_dict(self) -> dict[str, Any]:
        """Every measure by name."""
        return {name: getattr(self, name) for name in self.DIMENSIONS}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rounds={self.rounds}, waste={self.waste:.4g}, ...)"

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Statistics):
            return NotImplemented
        ours, theirs = ([each.cohort_sizes, each._units] for each in (self, other))
        if other.game != self.game or not np.array_equal(ours, theirs):
            raise ValueError("only statistics of one game and the same cohorts can be added")
        sums = {
            name: _carried(part) + _carried(other._sums[name]) for name, part in self._sums.items()
        }
        return type(self)(self.game, self.cohort_sizes, self._units, sums)

    @cached_property
    def _by_state(self) -> Floats:
        low, high = self._sums["by_state"]
        sums: Floats = (low + high * 2.0**LOW_BITS).T
        return sums

    @cached_property
    def _totals(self) -> list[int]:
        low, high = np.einsum("wsc->wc", self._sums["by_state"]).tolist()
        return [word + (carried << LOW_BITS) for word, carried in zip(low, high, strict=True)]

    @cached_property
    def _by_cohort(self) -> Any:
        """As Python's unbounded integers."""
        low, high = self._sums["by_cohort"].astype(object)
        return low + (high << LOW_BITS)

    @cached_property
    def _scatter(self) -> Any:
        """The covariance of the cohorts' attendances times rounds ** 2, subtracted exactly."""
        sums, lower = self._by_cohort[:, ATTENDANCE], self._by_cohort[:, PRODUCTS:]
        return np.maximum(lower, lower.T) * self.rounds - sums[:, None] * sums

    @property
    def _pairs(self) -> int:
        """rounds ** 2, or 0 where one round would pass for no variance."""
        return self.rounds**2 * (self.rounds > 1)

    def _mean(self, total: float, divisor: int = 1) -> float:
        return total / (self.rounds * divisor) if self.rounds else float("nan")

    @property
    def rounds(self) -> int:
        """The number of rounds measured."""
        return self._totals[VISITS]

    @property
    def mean_attendance(self) -> float:
        """The mean number of agents on side 1."""
        return self._mean(self._by_cohort[:, ATTENDANCE].sum())

    @property
    def waste(self) -> float:
        """The mean of (attendance - capacity - 1/2) ** 2 / n: at best 1 / 4n, whoever wins."""
        squares = 4 * (self._totals[SQUARED_EXCESS] - self._totals[EXCESS]) + self.rounds
        return self._mean(squares, 4 * self.game.n)

    @property
    def volatility(self) -> float:
        """The mean of (attendance - capacity) ** 2 / n (Eq. 8)."""
        return self._mean(self._totals[SQUARED_EXCESS], self.game.n)

    @property
    def variance(self) -> float:
        """The variance of the attendance about its mean, over n."""
        return float(self._scatter.sum() / (self._pairs * self.game.n) if self._pairs else "nan")

    @property
    def predictability(self) -> float:
        """H / n: the mean over rounds of the squared mean offset in the round's state, over n.

        The offset is attendance - capacity - 1/2. This is the order parameter of the linear payoff.
        """
        visits, excess = self._by_state[VISITS], self._by_state[EXCESS]
        squares = self._by_state[SQUARED_EXCESS] - excess + visits / 4
        return mean_squared_mean(visits, (excess - visits / 2) ** 2, squares, self.game.n)

    @property
    def winner_predictability(self) -> float:
        """The mean over rounds of (2 p - 1) ** 2, where p is the state's `win_probability`.

        This is the order parameter of the sign payoff.
        """
        visits = self._by_state[VISITS]
        return mean_squared_mean(visits, (2 * self._by_state[WINS] - visits) ** 2, visits, 1)

    @property
    def cohort_attendance(self) -> Floats:
        """(cohorts,): the mean number of each cohort's agents on side 1."""
        return ratio(self._by_cohort[:, ATTENDANCE], self.rounds)

    @property
    def cohort_volatility(self) -> Floats:
        """(cohorts,): the variance of each cohort's attendance, over its size (Eq. 9)."""
        return ratio(self._scatter.diagonal(), self.cohort_sizes * float(self._pairs))

    @property
    def cohort_reward(self) -> Floats:
        """(cohorts,): the mean reward paid per agent and round, by each cohort's own payoff."""
        seats = self.cohort_sizes * float(self.rounds)
        points = ratio(self._by_cohort[:, POINTS], self.cohort_sizes * (self.rounds * self._units))
        return points + ratio(self._sums["rewards"], seats)

    @property
    def correlation(self) -> Floats:
        """(cohorts, cohorts): Pearson's r between the cohorts' attendances (Eq. 13)."""
        variances = self._scatter.diagonal().astype(float)
        return ratio(self._scatter, np.sqrt(variances[:, None] * variances))

    @property
    def state_probability(self) -> Floats:
        """(states,): the share of rounds played in each state (Eq. 16)."""
        return ratio(self._by_state[VISITS], self.rounds)

    @property
    def win_probability(self) -> Floats:
        """(states,): the share of each state's rounds that side 1 won (Eq. 17)."""
        return ratio(self._by_state[WINS], self._by_state[VISITS])


def _carried(sums: NDArray[Any]) -> NDArray[Any]:
    """Whole sums with their low words emptied into the high, so that adding cannot overflow."""
    if sums.dtype.kind == "f":
        return sums
    return np.stack([sums[0] & (2**LOW_BITS - 1), sums[1] + (sums[0] >> LOW_BITS)])
