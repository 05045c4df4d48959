"""Exact running sums over the rounds of a two-sided game.

Rounds wait in a log and are summed in batches, which is several times quicker than one by one. Each
whole sum has a low word and a high word, so that no length of run overflows it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.callbacks import SIGNATURE
from minority_env._jit.compilation import compiled, kernel
from minority_env._jit.native import borrow, type_of
from minority_env._support.arrays import Floats
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.two_sided.payoff import PAYOFF_TYPE
from minority_env.game.payoffs import CUSTOM
from minority_env.game.sums import StateSums, Sums
from minority_env.lanes import short_loop

_BATCH = 128
"""The number of rounds that the log holds."""

# The log has a line for each of these facts, with an entry for each round of the batch.
_STATE_LINE = 0
_WINNER_LINE = 1
_ATTENDANCE_LINE = 2
_CAPACITY_LINE = 3
_FIRST_COHORT_LINE = 4

_NOT_PAID = -1
"""In place of a cohort's paid attendance, this marks that the round did not pay the cohort."""

# These are the log's counters.
_ROUNDS_LOGGED = 0
_ROUNDS_SINCE_CARRY = 1

# These are the two words of a whole sum, which is low + (high << _LOW_BITS).
_LOW = 0
_HIGH = 1
_LOW_BITS = 32

# These are the sums for each state. The excess is the attendance less the capacity.
_VISITS = 0
_WINS = 1
_EXCESS = 2
_SQUARED_EXCESS = 3

# These are the sums for each cohort. Its attendance times that of cohort i is at _PRODUCTS + i.
_ATTENDED = 0
_POINTS = 1
_PRODUCTS = 2


class TwoSidedRoster(NamedTuple):
    """What the referee knows of the cohorts. Each array has an item for each cohort."""

    sizes: NDArray[np.int64]
    first_columns: NDArray[np.int64]
    """Where the cohort's actions start in a round's row."""
    packed: NDArray[np.bool_]
    """Whether those actions are bits, and not bytes."""
    payoff_addresses: NDArray[np.int64]
    """The address of the `Payoff` by which the cohort is paid."""


@compiled
class Log(NamedTuple):
    """The rounds that have yet to be summed."""

    entries: NDArray[np.int32]
    """The lines, laid end to end so that the compiler knows how long each is."""
    cohorts: int
    first_paid_line: int
    """Where the cohorts' attendances in the paid round start. Without a delay they are those of
    the round itself, and this is `_FIRST_COHORT_LINE`."""
    counters: NDArray[np.int64]

    def add(self, now: Row, paid: Row) -> bool:
        """Log a round, and return whether the log is then full."""
        # The remainder changes nothing, but tells the compiler that no index is negative.
        entry = self.counters[_ROUNDS_LOGGED] % _BATCH
        self.write(_STATE_LINE, entry, now[columns.STATE])
        self.write(_WINNER_LINE, entry, now[columns.WINNER])
        self.write(_ATTENDANCE_LINE, entry, now[columns.ATTENDANCE])
        self.write(_CAPACITY_LINE, entry, now[columns.CAPACITY])
        for cohort in range(self.cohorts):
            short_loop()
            self.write(_FIRST_COHORT_LINE + cohort, entry, now[columns.COHORT_ATTENDANCES + cohort])
        has_delay = self.first_paid_line != _FIRST_COHORT_LINE
        if has_delay:
            for cohort in range(self.cohorts):
                short_loop()
                attendance = paid[columns.COHORT_ATTENDANCES + cohort]
                if cohort < paid[columns.FIRST_PAID_COHORT]:
                    attendance = _NOT_PAID
                self.write(self.first_paid_line + cohort, entry, attendance)
        self.counters[_ROUNDS_LOGGED] = entry + 1
        return bool(entry + 1 == _BATCH)

    def write(self, line: int, entry: int, value: int) -> None:
        self.entries[np.uint64(line * _BATCH + entry)] = value

    def read(self, line: int, entry: int) -> int:
        return int(self.entries[np.uint64(line * _BATCH + entry)])


class TwoSidedTally(NamedTuple):
    """The `Tally` of a two-sided game."""

    by_state: NDArray[np.int64]
    """(2 words, states, 4 sums)."""
    by_cohort: NDArray[np.int64]
    """(2 words, cohorts, 2 + cohorts sums)."""
    rewards: Floats
    """(cohorts,): the sum of rewards, which stands in for points under a payoff table."""
    log: Log
    safe_rounds: int
    """How many rounds may be added before the low words must be carried into the high ones."""

    def sums(self) -> Sums:
        """Return a copy of the sums, which leave out any rounds that are still in the log."""
        lows, highs = np.einsum("wsc->wc", self.by_state).tolist()
        totals = [low + (high << _LOW_BITS) for low, high in zip(lows, highs, strict=True)]
        by_cohort = _whole_sums(self.by_cohort, object)
        return Sums(
            rounds=totals[_VISITS],
            # This is the sum of 4 (excess - 1/2) ** 2.
            wastes=4 * (totals[_SQUARED_EXCESS] - totals[_EXCESS]) + totals[_VISITS],
            squared_excesses=totals[_SQUARED_EXCESS],
            resources_in_use=np.nan,
            attendances=by_cohort[:, _ATTENDED],
            products=by_cohort[:, _PRODUCTS:],
            points=by_cohort[:, _POINTS],
            rewards=self.rewards.copy(),
            by_state=_whole_sums(self.by_state, float),
        )

    def clear(self) -> None:
        for sums in self.by_state, self.by_cohort, self.rewards, self.log.counters:
            sums.fill(0)


def _whole_sums(words: NDArray[np.int64], number_type: type) -> NDArray[Any]:
    """Return a copy of some sums, each as one number of this type."""
    sums: NDArray[Any] = words[_LOW].astype(number_type)
    if np.count_nonzero(words[_HIGH]):  # Skipping the zeros saves a sixth of a short run.
        sums += words[_HIGH].astype(number_type) * 2**_LOW_BITS
    return sums


def empty_tally(n: int, states: int, cohorts: int, has_delay: bool) -> TwoSidedTally:
    """Return the tally of a game of `n` agents in which no round has been played."""
    first_paid_line = _FIRST_COHORT_LINE + cohorts if has_delay else _FIRST_COHORT_LINE
    entries = np.zeros((first_paid_line + cohorts) * _BATCH, np.int32)
    return TwoSidedTally(
        by_state=np.zeros((2, states, 4), np.int64),
        by_cohort=np.zeros((2, cohorts, _PRODUCTS + cohorts), np.int64),
        rewards=np.zeros(cohorts),
        log=Log(entries, cohorts, first_paid_line, np.zeros(2, np.int64)),
        safe_rounds=2**62 // (2 * n**2),  # No round adds more than 2 n**2 to a sum.
    )


def read_state_sums(by_state: Floats) -> StateSums:
    """Return each state's sums for both sides. Side 1's offset is the excess less 1/2."""
    visits = by_state[:, _VISITS]
    excess = by_state[:, _EXCESS]
    offset = excess - visits / 2
    wins = np.column_stack([visits - by_state[:, _WINS], by_state[:, _WINS]])
    return StateSums(
        visits=visits,
        squared_offsets=2 * (by_state[:, _SQUARED_EXCESS] - excess) + visits / 2,
        offsets=np.column_stack([-offset, offset]),
        times_winner=wins,
        times_won=wins,
    )


_NUMBERS = np.zeros(1, np.int64)
_SUMMING_TYPE = type_of(
    (
        empty_tally(1, 1, 1, False),
        TwoSidedRoster(_NUMBERS, _NUMBERS, np.zeros(1, np.bool_), _NUMBERS),
    )
)


@kernel(SIGNATURE)
def sum_log(handle: int, _: int) -> int:
    """Empty the log into the sums. `handle` holds a tally and a roster.

    It is one long function because helpers would lengthen the first run's compilation.
    """
    tally, roster = borrow(handle, _SUMMING_TYPE)
    log = tally.log
    rounds = log.counters[_ROUNDS_LOGGED]

    # Add each round to the sums of its state.
    by_state = tally.by_state
    for entry in range(rounds):
        short_loop()
        state = np.uint64(log.read(_STATE_LINE, entry))
        excess = log.read(_ATTENDANCE_LINE, entry) - log.read(_CAPACITY_LINE, entry)
        by_state[_LOW, state, _VISITS] += 1
        by_state[_LOW, state, _WINS] += log.read(_WINNER_LINE, entry)  # It is 1 if side 1 won.
        by_state[_LOW, state, _EXCESS] += excess
        by_state[_LOW, state, _SQUARED_EXCESS] += excess * excess

    # Add up what each cohort was paid.
    by_cohort = tally.by_cohort
    for cohort in range(log.cohorts):
        payoff = borrow(roster.payoff_addresses[cohort], PAYOFF_TYPE)
        size = roster.sizes[cohort]
        if payoff.formula == CUSTOM:
            for entry in range(rounds):
                short_loop()
                ones = log.read(log.first_paid_line + cohort, entry)
                attendance = log.read(_ATTENDANCE_LINE, entry)
                zero, one = payoff.rewards(attendance, log.read(_CAPACITY_LINE, entry))
                if ones != _NOT_PAID:
                    tally.rewards[cohort] += ones * one + (size - ones) * zero
        else:
            points = 0
            for entry in range(rounds):
                ones = log.read(log.first_paid_line + cohort, entry)
                attendance = log.read(_ATTENDANCE_LINE, entry)
                for_one = payoff.points(attendance, log.read(_CAPACITY_LINE, entry))
                if ones != _NOT_PAID:
                    points += (2 * ones - size) * for_one
            by_cohort[_LOW, cohort, _POINTS] += points

    # Add up each cohort's attendance, and its product with that of each cohort up to itself.
    for cohort in range(log.cohorts):
        line = _FIRST_COHORT_LINE + cohort
        attended = 0
        for entry in range(rounds):
            attended += log.read(line, entry)
        by_cohort[_LOW, cohort, _ATTENDED] += attended
        for other in range(cohort + 1):
            products = 0
            for entry in range(rounds):
                products += log.read(line, entry) * log.read(_FIRST_COHORT_LINE + other, entry)
            by_cohort[_LOW, cohort, _PRODUCTS + other] += products

    # Carry the low words into the high ones before another batch could overflow them.
    log.counters[_ROUNDS_LOGGED] = 0
    log.counters[_ROUNDS_SINCE_CARRY] += rounds
    if log.counters[_ROUNDS_SINCE_CARRY] + _BATCH > tally.safe_rounds:
        log.counters[_ROUNDS_SINCE_CARRY] = 0
        for sums in by_state, by_cohort:
            for row in range(sums.shape[1]):
                for column in range(sums.shape[2]):
                    short_loop()
                    sums[_HIGH, row, column] += sums[_LOW, row, column] >> _LOW_BITS
                    sums[_LOW, row, column] &= (1 << _LOW_BITS) - 1
    return 0
