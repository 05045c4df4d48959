"""Exact running sums over the rounds of a two-sided game."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env.engine import board
from minority_env.engine.board import Row
from minority_env.game.payoffs import CUSTOM, Payoff
from minority_env.game.rules import Game
from minority_env.game.statistics import (
    ATTENDANCE,
    EXCESS,
    LOW_BITS,
    POINTS,
    PRODUCTS,
    SQUARED_EXCESS,
    VISITS,
    WINS,
)
from minority_env.lanes import short_loop

_BATCH = 128
# Where each row of the log starts. Each cohort's attendance follows, and under a delay each one's
# that was paid.
_STATE, _WINNER, _ATTENDANCE, _CAPACITY, _COHORTS = range(0, 5 * _BATCH, _BATCH)
_LOGGED, _SINCE_CARRY = range(2)


@compiled
class Tally(NamedTuple):
    """Whole sums have a low and a high word, so that no length of run overflows them.

    Rounds wait in a log and are summed in batches, which is several times quicker.
    """

    by_state: NDArray[np.int64]  # (2, states, 4)
    by_cohort: NDArray[np.int64]  # (2, cohorts, 2 + cohorts)
    rewards: NDArray[np.float64]  # (cohorts,): in place of points, under a user's payoff
    log: NDArray[np.int32]
    paid_rows: int  # where the attendances that were paid start in the log
    counters: NDArray[np.int64]  # the rounds in the log, and the rounds since the last carry
    safe_rounds: int

    def add(self, now: Row, paid: Row) -> bool:
        """Log a round. Returns whether the log is full."""
        log, column, cohorts = self.log, self.counters[_LOGGED] % _BATCH, len(self.rewards)
        log[_STATE + column], log[_WINNER + column] = now[board.STATE], now[board.WINNER]
        log[_ATTENDANCE + column] = now[board.ATTENDANCE]
        log[_CAPACITY + column] = now[board.CAPACITY]
        for cohort in range(cohorts):
            short_loop()
            log[np.uint64(_COHORTS + cohort * _BATCH + column)] = now[board.COUNTS + cohort]
        if self.paid_rows != _COHORTS:
            for cohort in range(cohorts):
                short_loop()
                log[self.paid_rows + cohort * _BATCH + column] = paid[board.COUNTS + cohort]
        self.counters[_LOGGED] = column + 1
        return bool(column + 1 == _BATCH)

    def logged(self, row: int, column: int) -> Any:
        return np.int64(self.log[np.uint64(row + column)])

    def credit(self, cohort: int, size: int, payoff: Payoff, paying_rounds: int) -> None:
        """Sum a cohort's pay in the log. The game has had `paying_rounds` in which any was due."""
        rounds, points = self.counters[_LOGGED], 0
        for column in range(np.maximum(rounds - paying_rounds, 0), rounds):
            attendance, capacity = self.logged(_ATTENDANCE, column), self.logged(_CAPACITY, column)
            ones = self.logged(self.paid_rows + cohort * _BATCH, column)
            if payoff.kind == CUSTOM:
                zero, one = payoff.rewards(attendance, capacity)
                self.rewards[cohort] += ones * one + (size - ones) * zero
            else:
                points += (2 * ones - size) * payoff.points(attendance, capacity)
        self.by_cohort[0, cohort, POINTS] += points

    def empty_log(self) -> None:
        """Sum all else in the log, once every cohort is credited."""
        by_state, by_cohort, rounds = self.by_state, self.by_cohort, self.counters[_LOGGED]
        for column in range(rounds):
            state = np.uint64(self.logged(_STATE, column))
            excess = self.logged(_ATTENDANCE, column) - self.logged(_CAPACITY, column)
            by_state[0, state, VISITS] += 1
            by_state[0, state, WINS] += self.logged(_WINNER, column)
            by_state[0, state, EXCESS] += excess
            by_state[0, state, SQUARED_EXCESS] += excess * excess
        for cohort in range(len(self.rewards)):
            row, attendance = _COHORTS + cohort * _BATCH, 0
            for column in range(rounds):
                attendance += self.logged(row, column)
            by_cohort[0, cohort, ATTENDANCE] += attendance
            for other in range(cohort + 1):
                other_row, products = _COHORTS + other * _BATCH, 0
                for column in range(rounds):
                    products += self.logged(row, column) * self.logged(other_row, column)
                by_cohort[0, cohort, PRODUCTS + other] += products
        self.counters[_LOGGED] = 0
        self.counters[_SINCE_CARRY] += rounds
        if self.counters[_SINCE_CARRY] + _BATCH > self.safe_rounds:
            self.counters[_SINCE_CARRY] = 0
            _carry(by_state)
            _carry(by_cohort)

    def sums(self) -> dict[str, NDArray[np.number]]:
        return {"by_state": self.by_state, "by_cohort": self.by_cohort, "rewards": self.rewards}

    def clear(self) -> None:
        for sums in self.by_state, self.by_cohort, self.rewards, self.counters:
            sums.fill(0)


@compiled
def _carry(sums: NDArray[np.int64]) -> None:
    for row in range(sums.shape[1]):
        for column in range(sums.shape[2]):
            short_loop()
            sums[1, row, column] += sums[0, row, column] >> LOW_BITS
            sums[0, row, column] &= (1 << LOW_BITS) - 1


def empty_tally(game: Game, cohorts: int) -> Tally:
    paid_rows = _COHORTS + (cohorts * _BATCH if game.delay else 0)
    return Tally(
        by_state=np.zeros((2, game.states, 4), np.int64),
        by_cohort=np.zeros((2, cohorts, PRODUCTS + cohorts), np.int64),
        rewards=np.zeros(cohorts),
        log=np.zeros(paid_rows + cohorts * _BATCH, np.int32),
        paid_rows=paid_rows,
        counters=np.zeros(2, np.int64),
        safe_rounds=2**62 // (2 * game.n**2),  # no round adds more than 2 n**2 to a sum
    )
