"""Decides and pays a round of the two-sided game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.callbacks import Callback
from minority_env._jit.compilation import compiled
from minority_env._jit.native import borrow, call
from minority_env._support.arrays import Floats, Integers
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Recording
from minority_env.game.kinds.two_sided.desks import outcome_of
from minority_env.game.kinds.two_sided.payoff import PAYOFF_TYPE, Payoff
from minority_env.game.kinds.two_sided.tally import Log, TwoSidedRoster
from minority_env.game.outcomes import Outcome
from minority_env.game.schedule import scheduled


@compiled
class TwoSidedReferee(NamedTuple):
    """The `Referee` of a two-sided game. The desks have already counted each cohort's actions."""

    n: int
    payoff: Payoff
    capacities: NDArray[np.int64]
    roster: TwoSidedRoster
    log: Log
    sum_log: Callback
    """Empties the log into the sums. It is too long to be compiled into every loop."""
    unpacked: NDArray[np.int8]
    """Room for a byte for each seat's action, and for one block more."""

    def decide(self, now: Row, rng: np.random.Generator) -> None:
        attendance = 0
        for cohort in range(self.log.cohorts):
            lanes.short_loop()
            attendance += now[columns.COHORT_ATTENDANCES + cohort]
        capacity = scheduled(self.capacities, now[columns.ROUNDS_FINISHED])
        now[columns.ATTENDANCE] = attendance
        now[columns.CAPACITY] = capacity
        now[columns.NEXT_CAPACITY] = scheduled(self.capacities, now[columns.ROUNDS_FINISHED] + 1)
        now[columns.WINNER] = self.payoff.winner(attendance, capacity)

    def add_to_sums(self, now: Row, paid: Row) -> None:
        is_full = self.log.add(now, paid)
        if is_full:
            call(self.sum_log.function, self.sum_log.handle, 0)

    def outcome(self, now: Row) -> Outcome:
        return outcome_of(self.payoff, now, 0, 0, False)

    def waste(self, now: Row) -> float:
        offset = now[columns.ATTENDANCE] - now[columns.CAPACITY] - 0.5
        return float(offset**2 / self.n)

    def take_controlled(self, now: Row, actions: Integers) -> None:
        played = now[self.roster.first_columns[0] :].view(np.int8)
        attendance = 0
        for seat in range(len(actions)):
            played[seat] = actions[seat]
            attendance += actions[seat]
        now[columns.COHORT_ATTENDANCES] = attendance

    def write_pay(self, now: Row, paid: Row, cohort: int, rewards: Floats) -> None:
        payoff = borrow(self.roster.payoff_addresses[cohort], PAYOFF_TYPE)
        zero, one = payoff.rewards(now[columns.ATTENDANCE], now[columns.CAPACITY])
        if cohort < paid[columns.FIRST_PAID_COHORT]:
            zero = one = 0.0
        words = paid[self.roster.first_columns[cohort] :]
        actions = words.view(np.int8)
        if self.roster.packed[cohort]:
            actions = self.unpacked
            for block in range(lanes.blocks_for(len(rewards))):
                lanes.put_word(actions, block * lanes.LANES, words[block])
        for agent in range(len(rewards)):
            rewards[agent] = one if actions[agent] else zero

    def last_actions(self, now: Row) -> NDArray[np.int8]:
        roster = self.roster
        first_seat = 0
        for cohort in range(len(roster.sizes)):
            words = now[roster.first_columns[cohort] :]
            for block in range(lanes.blocks_for(roster.sizes[cohort])):
                if roster.packed[cohort]:
                    word = words[block]
                else:
                    word = lanes.word_at(words.view(np.int8), block)
                lanes.put_word(self.unpacked, first_seat + block * lanes.LANES, word)
            first_seat += roster.sizes[cohort]
        return self.unpacked[: self.n]

    def record(self, now: Row, recording: Recording, row: int) -> None:
        zero, one = self.payoff.rewards(now[columns.ATTENDANCE], now[columns.CAPACITY])
        recording.winner[row, 0] = now[columns.WINNER]
        recording.attendance[row, 0, 0] = now[columns.ATTENDANCE]
        recording.capacity[row] = now[columns.CAPACITY]
        recording.payoff[row, 0, 0] = zero
        recording.payoff[row, 1, 0] = one
        for cohort in range(self.log.cohorts):
            lanes.short_loop()
            recording.cohort_attendance[row, cohort, 0] = now[columns.COHORT_ATTENDANCES + cohort]
