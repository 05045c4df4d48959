"""The two kinds of `Desk` in a two-sided game: with a byte for each action, or with a bit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Floats
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Place
from minority_env.game.kinds.two_sided.payoff import Payoff
from minority_env.game.outcomes import AnyOutcome, Outcome, State

_COLUMNS_PER_BLOCK_OF_BYTES = 8
_MUST_BE_PACKED = "a cohort that learns_packed must return lanes.Packed from act"


def action_columns(place: Place) -> int:
    """Return how many columns of a row hold a cohort's actions, which fill whole blocks."""
    blocks = lanes.blocks_for(place.size)
    return blocks if place.packed else _COLUMNS_PER_BLOCK_OF_BYTES * blocks


@compiled
def outcome_of(
    payoff: Payoff, now: Row, state: State, next_state: State, own_payoff_decides: bool
) -> Outcome:
    """Return the round `now` under `payoff`, as `Desk.outcome` describes."""
    attendance = now[columns.ATTENDANCE]
    capacity = now[columns.CAPACITY]
    winner = payoff.winner(attendance, capacity) if own_payoff_decides else now[columns.WINNER]
    next_capacity = now[columns.NEXT_CAPACITY]
    return payoff.outcome(state, next_state, winner, attendance, capacity, next_capacity)


@compiled
class ByteDesk(NamedTuple):
    """The desk of a cohort that is given its actions as an array of int8."""

    action_count: int
    size: int
    idle: lanes.Word
    """The lanes of the last block that belong to no agent."""
    payoff: Payoff
    attendance: NDArray[np.int64]
    """A view that starts at the cohort's attendance in the row `now`."""
    writable: NDArray[np.int8]
    """A view of `played` that can be written, and fills whole blocks."""
    played: NDArray[np.int8]
    paid_actions: NDArray[np.int8]

    def take_array(self, chosen: NDArray[np.number]) -> bool:
        if len(chosen) != self.size:
            return False
        # Narrow sums of comparisons compile to SIMD, where an early return would not.
        ones = np.int32(0)
        zeros = np.int32(0)
        for agent in range(len(chosen)):
            self.writable[agent] = chosen[agent] == 1
            ones = np.int32(ones + (chosen[agent] == 1))
            zeros = np.int32(zeros + (chosen[agent] == 0))
        self.attendance[0] = ones
        return bool(ones + zeros == self.size)

    def take_words(self, words: NDArray[np.int64]) -> bool:
        if len(words) * lanes.LANES != len(self.writable):
            return False
        ones = 0
        word = 0
        for block in range(len(words)):
            word = words[block]
            lanes.put_word(self.writable, block * lanes.LANES, word)
            ones += lanes.count(word)
        self.attendance[0] = ones - lanes.count(word & self.idle)
        return True

    def take_checked(self, chosen: NDArray[np.number]) -> None:
        ones = chosen == 1
        self.writable[: self.size] = ones
        self.attendance[0] = np.count_nonzero(ones)

    def outcome(
        self, now: Row, state: State, next_state: State, own_payoff_decides: bool
    ) -> Outcome:
        return outcome_of(self.payoff, now, state, next_state, own_payoff_decides)

    def paid_rewards(self, outcome: AnyOutcome) -> Floats:
        return np.array(outcome.rewards).take(self.paid_actions)


@compiled
class PackedDesk(NamedTuple):
    """The desk of a cohort that `learns_packed`. Its fields mean what those of `ByteDesk` do."""

    action_count: int
    size: int
    idle: lanes.Word
    payoff: Payoff
    attendance: NDArray[np.int64]
    played: lanes.Packed
    paid_actions: lanes.Packed

    def take_array(self, chosen: NDArray[np.number]) -> bool:
        raise TypeError(_MUST_BE_PACKED)

    def take_words(self, words: NDArray[np.int64]) -> bool:
        if len(words) != len(self.played.words):
            return False
        ones = 0
        word = 0
        for block in range(len(words)):
            lanes.short_loop()
            word = words[block]
            self.played.words[block] = word
            ones += lanes.count(word)
        self.attendance[0] = ones - lanes.count(word & self.idle)
        return True

    def take_checked(self, chosen: NDArray[np.number]) -> None:
        raise TypeError(_MUST_BE_PACKED)

    def outcome(
        self, now: Row, state: State, next_state: State, own_payoff_decides: bool
    ) -> Outcome:
        return outcome_of(self.payoff, now, state, next_state, own_payoff_decides)

    def paid_rewards(self, outcome: AnyOutcome) -> Floats:
        return np.array(outcome.rewards).take(lanes.unpack(self.paid_actions.words)[: self.size])
