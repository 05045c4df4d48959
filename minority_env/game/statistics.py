"""Exact running sums over rounds, and the measures that follow from them.

Equation numbers are those of Zhang et al., arXiv:2509.11161.
"""

from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env.game.rules import Game, Outcome, side_one_wins
from minority_env.lanes import short_loop

# Columns of the sums for each state. The excess is the attendance less the capacity.
_VISITS, _WINS, _EXCESS, _SQUARED_EXCESS = range(4)
# Columns of the sums for each cohort. Its attendance times each cohort's, up to its own, follows.
_ATTENDANCE, _POINTS, _PRODUCTS = range(3)
_LOG_STATE, _LOG_EXCESS, _LOG_POINTS, _LOG_COHORTS = range(4)
_LOGGED, _SINCE_CARRY = range(2)
_BATCH = 128
_LOW_BITS = 32

FEWEST_REVISITS = 30
"""A measure that compares rounds in the same state is NaN until states have recurred this often."""


@compiled
class Tally(NamedTuple):
    """Integer sums. Each has a low and a high word, so that no length of run overflows it.

    Rounds wait in a log and are summed in batches, which is several times quicker.
    """

    by_state: NDArray[np.int64]  # (2, states, 4)
    by_cohort: NDArray[np.int64]  # (2, cohorts, 2 + cohorts)
    log: NDArray[np.int32]  # (3 + cohorts, _BATCH)
    counters: NDArray[np.int64]  # the rounds in the log, and the rounds since the last carry
    sizes: NDArray[np.int64]
    capacity: int
    safe_rounds: int

    def add(self, outcome: Outcome, attendances: NDArray[np.int64]) -> None:
        """Count a round in which the cohorts had these attendances."""
        log, column = self.log, self.counters[_LOGGED] % _BATCH
        log[_LOG_STATE, column] = outcome.state
        log[_LOG_EXCESS, column] = outcome.attendance - self.capacity
        log[_LOG_POINTS, column] = outcome.points
        for cohort in range(len(attendances)):
            short_loop()
            log[_LOG_COHORTS + cohort, column] = attendances[cohort]
        self.counters[_LOGGED] = column + 1
        if column + 1 == _BATCH:
            self.sum_log()

    def sum_log(self) -> None:
        log, by_state, by_cohort = self.log, self.by_state, self.by_cohort
        rounds = self.counters[_LOGGED]
        for column in range(rounds):
            state, excess = np.uint32(log[_LOG_STATE, column]), np.int64(log[_LOG_EXCESS, column])
            by_state[0, state, _VISITS] += 1
            by_state[0, state, _WINS] += side_one_wins(excess)
            by_state[0, state, _EXCESS] += excess
            by_state[0, state, _SQUARED_EXCESS] += excess * excess
        for cohort in range(len(self.sizes)):
            row, attendance, points = _LOG_COHORTS + cohort, 0, 0
            for column in range(rounds):
                attendance += log[row, column]
                points += (2 * log[row, column] - self.sizes[cohort]) * log[_LOG_POINTS, column]
            by_cohort[0, cohort, _ATTENDANCE] += attendance
            by_cohort[0, cohort, _POINTS] += points
            for other in range(cohort + 1):
                products = 0
                for column in range(rounds):
                    products += np.int64(log[row, column]) * log[_LOG_COHORTS + other, column]
                by_cohort[0, cohort, _PRODUCTS + other] += products
        self.counters[_LOGGED] = 0
        self.counters[_SINCE_CARRY] += rounds
        if self.counters[_SINCE_CARRY] + _BATCH > self.safe_rounds:
            self.counters[_SINCE_CARRY] = 0
            _carry(by_state)
            _carry(by_cohort)

    def clear(self) -> None:
        for sums in self.by_state, self.by_cohort, self.counters:
            sums.fill(0)


@compiled
def _carry(sums: NDArray[np.int64]) -> None:
    for row in range(sums.shape[1]):
        for column in range(sums.shape[2]):
            short_loop()
            sums[1, row, column] += sums[0, row, column] >> _LOW_BITS
            sums[0, row, column] &= (1 << _LOW_BITS) - 1


def empty_tally(game: Game, sizes: list[int]) -> Tally:
    return Tally(
        by_state=np.zeros((2, game.states, 4), np.int64),
        by_cohort=np.zeros((2, len(sizes), _PRODUCTS + len(sizes)), np.int64),
        log=np.zeros((_LOG_COHORTS + len(sizes), _BATCH), np.int32),
        counters=np.zeros(2, np.int64),
        sizes=np.array(sizes, np.int64),
        capacity=game.capacity,
        safe_rounds=2**62 // (2 * game.n**2),  # no round adds more than 2 n**2 to a sum
    )


def _exact(words: NDArray[np.int64]) -> Any:
    """Join low and high words into Python's unbounded integers."""
    return words[0].astype(object) + (words[1].astype(object) << _LOW_BITS)


def _ratio(numerator: Any, denominator: Any) -> NDArray[np.float64]:
    """The quotient as floats, with NaN where there was nothing to average."""
    denominator = np.asarray(denominator, float)
    return np.asarray(np.asarray(numerator, float) / np.where(denominator, denominator, np.nan))


def _mean_squared_mean(visits: Any, sums: Any, squares: Any, scale: int = 1) -> float:
    """Square each state's mean, take off the sampling bias, and average over the rounds.

    A state that was seen only once cannot tell, and is left out.
    """
    visits, sums, squares = (part[visits > 1] for part in (visits, sums, squares))
    if (visits - 1).sum() < FEWEST_REVISITS:
        return float("nan")
    return float(((sums**2 - squares) / (visits - 1)).sum() / (visits.sum() * scale))


class Statistics:
    """Measures of a stretch of rounds. One that has nothing to average is NaN.

    All use the attendance convention, in which coin flipping has a volatility near 0.25. In an
    environment the first cohort is the controlled seats.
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

    def __init__(self, game: Game, tally: Tally) -> None:
        self.game = game
        self.cohort_sizes = tally.sizes.copy()
        self._state_words = tally.by_state.copy()
        self._cohort_words = tally.by_cohort.copy()

    def as_dict(self) -> dict[str, Any]:
        """Every measure by name."""
        return {name: getattr(self, name) for name in self.DIMENSIONS}

    def __repr__(self) -> str:
        return (
            f"Statistics(rounds={self.rounds}, volatility={self.volatility:.4g}, "
            f"mean_attendance={self.mean_attendance:.6g}, ...)"
        )

    @cached_property
    def _by_state(self) -> NDArray[np.float64]:
        low, high = self._state_words
        sums: NDArray[np.float64] = (low + high * 2.0**_LOW_BITS).T
        return sums

    @cached_property
    def _totals(self) -> list[int]:
        low, high = np.einsum("wsc->wc", self._state_words).tolist()
        return [word + (carried << _LOW_BITS) for word, carried in zip(low, high, strict=True)]

    @cached_property
    def _by_cohort(self) -> Any:
        return _exact(self._cohort_words)

    @cached_property
    def _scatter(self) -> NDArray[np.float64]:
        """The covariance of the cohorts' attendances times rounds ** 2, subtracted exactly."""
        sums, lower = self._by_cohort[:, _ATTENDANCE], self._by_cohort[:, _PRODUCTS:]
        products = np.maximum(lower, lower.T)
        return np.asarray(products * self.rounds - sums[:, None] * sums, float)

    def _mean(self, total: float, divisor: int = 1) -> float:
        return total / (self.rounds * divisor) if self.rounds else float("nan")

    @property
    def rounds(self) -> int:
        """The number of rounds measured."""
        return self._totals[_VISITS]

    @property
    def mean_attendance(self) -> float:
        """The mean number of agents on side 1."""
        return self._mean(self._totals[_EXCESS] + self.game.capacity * self.rounds)

    @property
    def waste(self) -> float:
        """The mean of (attendance - capacity - 1/2) ** 2 / n: at best 1 / 4n, whichever side wins."""
        squares = 4 * (self._totals[_SQUARED_EXCESS] - self._totals[_EXCESS]) + self.rounds
        return self._mean(squares, 4 * self.game.n)

    @property
    def volatility(self) -> float:
        """The mean of (attendance - capacity) ** 2 / n (Eq. 8)."""
        return self._mean(self._totals[_SQUARED_EXCESS], self.game.n)

    @property
    def variance(self) -> float:
        """The variance of the attendance about its mean, over n."""
        scatter = self._totals[_SQUARED_EXCESS] * self.rounds - self._totals[_EXCESS] ** 2
        return self._mean(scatter, self.game.n * self.rounds)

    @property
    def predictability(self) -> float:
        """H / n: the mean over rounds of the squared mean offset in the round's state, over n.

        The offset is attendance - capacity - 1/2. This is the order parameter of the linear payoff.
        """
        visits, excess = self._by_state[_VISITS], self._by_state[_EXCESS]
        squares = self._by_state[_SQUARED_EXCESS] - excess + visits / 4
        return _mean_squared_mean(visits, excess - visits / 2, squares, self.game.n)

    @property
    def winner_predictability(self) -> float:
        """The mean over rounds of (2 p - 1) ** 2, where p is the state's `win_probability`.

        This is the order parameter of the sign payoff.
        """
        visits = self._by_state[_VISITS]
        return _mean_squared_mean(visits, 2 * self._by_state[_WINS] - visits, visits)

    @property
    def cohort_attendance(self) -> NDArray[np.float64]:
        """(cohorts,): the mean number of each cohort's agents on side 1."""
        return _ratio(self._by_cohort[:, _ATTENDANCE], self.rounds)

    @property
    def cohort_volatility(self) -> NDArray[np.float64]:
        """(cohorts,): the variance of each cohort's attendance, over its size (Eq. 9)."""
        return _ratio(self._scatter.diagonal(), self.cohort_sizes * float(self.rounds) ** 2)

    @property
    def cohort_reward(self) -> NDArray[np.float64]:
        """(cohorts,): the mean reward per agent and round."""
        scale = float(self.rounds * self.game.points_per_reward)
        return _ratio(self._by_cohort[:, _POINTS], self.cohort_sizes * scale)

    @property
    def correlation(self) -> NDArray[np.float64]:
        """(cohorts, cohorts): Pearson's r between the cohorts' attendances (Eq. 13)."""
        variances = self._scatter.diagonal()
        return _ratio(self._scatter, np.sqrt(variances[:, None] * variances))

    @property
    def state_probability(self) -> NDArray[np.float64]:
        """(states,): the share of rounds played in each state (Eq. 16)."""
        return _ratio(self._by_state[_VISITS], self.rounds)

    @property
    def win_probability(self) -> NDArray[np.float64]:
        """(states,): the share of each state's rounds that side 1 won (Eq. 17)."""
        return _ratio(self._by_state[_WINS], self._by_state[_VISITS])
