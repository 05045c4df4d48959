"""A match as compiled code sees it, and the round that every game plays."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._jit.native import call
from minority_env._support.arrays import Floats, Integers
from minority_env.engine.histories import History
from minority_env.game import columns
from minority_env.game.cohorts import Ring
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Referee
from minority_env.game.outcomes import AnyOutcome

END_OF_CALLS = 0


class Players(Protocol):
    """Every cohort but the controlled seats."""

    def act(self, state: int) -> object:
        """Have each cohort hand in its actions."""

    def learn(self, first_paid_cohort: int) -> None:
        """Show each cohort the round just played, and let those that are paid learn."""


@compiled
class PlayersByAddress(NamedTuple):
    """The `Players` as two lists of callbacks, so that one loop serves every population.

    A list holds each callback's function and then its handle, and ends with `END_OF_CALLS`.
    """

    acting: NDArray[np.int64]
    learning: NDArray[np.int64]

    def act(self, state: int) -> None:
        _call_each(self.acting, state)

    def learn(self, first_paid_cohort: int) -> None:
        _call_each(self.learning, first_paid_cohort)


@compiled
def _call_each(calls: NDArray[np.int64], number: int) -> None:
    at = np.uint64(0)
    while calls[at] != END_OF_CALLS:
        call(calls[at], calls[at + np.uint64(1)], number)
        at += np.uint64(2)


class Board(NamedTuple):
    """All that `play_round` works on. `game/columns.py` tells what a row holds."""

    rng: np.random.Generator
    """The game's own random stream, for ties and random states."""
    now: Row
    """The round being played, and after that the round just played."""
    paid: Row
    """The round whose actions `now` pays. Without a delay it is the same memory as `now`."""
    waiting: Ring
    """The rounds whose actions are not yet paid: a row for each round of the delay."""
    players: Players
    history: History
    referee: Referee


@compiled
def play_round(board: Board) -> None:
    """Play one round, and leave it in `board.now`."""
    now, paid, referee = board.now, board.paid, board.referee
    state = now[columns.NEXT_STATE]
    now[columns.STATE] = state
    board.players.act(state)
    referee.decide(now, board.rng)
    board.history.move(now, referee, board.rng)
    now[columns.ROUNDS_DECIDED] += 1
    has_delay = len(board.waiting.rows) > 0
    if has_delay:
        _queue_for_pay(board.waiting, now, paid)
    board.players.learn(paid[columns.FIRST_PAID_COHORT])
    now[columns.ROUNDS_FINISHED] += 1
    referee.add_to_sums(now, paid)


@compiled
def _queue_for_pay(waiting: Ring, now: Row, paid: Row) -> None:
    """Move the round that has waited longest into `paid`, and let a copy of `now` wait instead."""
    waiting.advance()
    oldest = waiting.rows[waiting.ago(0)]  # `advance` has just made this slot the newest.
    for column in range(len(now)):
        lanes.short_loop()
        paid[column] = oldest[column]
        oldest[column] = now[column]


@compiled
def play_controlled(board: Board, actions: Integers, rewards: Floats) -> AnyOutcome:
    """Play a round with these legal `actions` in the controlled seats, and write their `rewards`.

    Return the outcome. Both of its states are that of the coming round, since observations need
    only that one.
    """
    board.referee.take_controlled(board.now, actions)
    play_round(board)
    board.referee.write_pay(board.now, board.paid, 0, rewards)
    state = board.history.coming(board.now)
    return board.referee.outcome(board.now).in_states(state, state)
