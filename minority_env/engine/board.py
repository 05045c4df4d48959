"""A match as compiled code sees it, and the parts of a round that all games share.

All that is known of a round stands in one row of int64: the facts named below, then each cohort's
attendance, then each cohort's actions. So a delay is only a ring of such rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._jit.native import call

STATE, NEXT_STATE, WINNER, ATTENDANCE, CAPACITY, NEXT_CAPACITY, PLAYED, DECIDED, COUNTS = range(9)
"""Columns of a round's row. `DECIDED` counts the rounds that cohorts have begun to learn from."""

SIZE, START, PACKED, PAYOFF, COHORT_COLUMNS = range(5)
"""Columns of `Board.cohorts`, and their number."""

NOW, PAID, RING = range(3)
"""Rows of `Board.rounds`. Without a delay there is only the first."""

Row = NDArray[np.int64]


class Board(NamedTuple):
    """The controlled seats, if any, count as the first cohort."""

    states: int
    random_history: bool
    signal: NDArray[np.int64]
    """The states that come from outside, if any."""
    delay: int
    rng: np.random.Generator
    rounds: NDArray[np.int64]
    now: Row
    """The round being played, and then the last one."""
    paid: Row
    """The round whose actions that one pays. It is `now` itself without a delay."""
    cohorts: NDArray[np.int64]
    acting: Row
    """The addresses of the cohorts' functions, each followed by its handle, up to a 0."""
    watching: Row
    """Those that follow a round which pays nothing."""
    learning: Row
    """Those that follow any other."""
    referee: Any
    """What the kind of game needs to decide and count a round."""


def example_board(referee: Any) -> Board:
    """One that has the numba type of all with such a referee."""
    row, rng = np.zeros(1, np.int64), np.random.Generator(np.random.SFC64(0))
    return Board(2, False, row, 0, rng, row[None], row, row, row[None], row, row, row, referee)


@compiled
def scheduled(values: NDArray[np.int64], round: int) -> Any:
    return values[0] if len(values) == 1 else values[round % len(values)]


@compiled
def _call_each(calls: Row, number: int) -> None:
    at = np.uint64(0)
    while calls[at]:
        call(calls[at], calls[at + np.uint64(1)], number)
        at += np.uint64(2)


@compiled
def collect_actions(board: Board) -> None:
    """Begin a round: every cohort acts, and writes its actions and attendance into `now`."""
    state = board.now[STATE] = board.now[NEXT_STATE]
    _call_each(board.acting, state)


@compiled
def finish_round(board: Board, winner: int, real_history: int) -> None:
    """Move the state on (Eq. 3), show every cohort the round, and let it learn from its pay."""
    now, played = board.now, board.now[PLAYED]
    if board.random_history:
        real_history = lanes.random_word(board.rng) % board.states
    elif len(board.signal):
        real_history = scheduled(board.signal, played + 1)
    now[WINNER], now[NEXT_STATE], now[DECIDED] = winner, real_history, played + 1
    calls = board.learning
    if board.delay:
        waiting = board.rounds[RING + played % board.delay]
        for column in range(len(now)):
            lanes.short_loop()
            board.paid[column], waiting[column] = waiting[column], now[column]
        if played < board.delay:
            calls = board.watching
    _call_each(calls, winner)
    now[PLAYED] = played + 1


@compiled
def has_paid(board: Board) -> bool:
    """Whether the last round paid any actions, which the first rounds under a delay do not."""
    return bool(board.now[PLAYED] > board.delay)
