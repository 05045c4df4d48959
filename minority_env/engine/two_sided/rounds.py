"""A round of the two-sided game."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._jit.native import Handle, borrow, call, numba_type
from minority_env.engine.board import (
    ATTENDANCE,
    CAPACITY,
    COUNTS,
    NEXT_CAPACITY,
    NEXT_STATE,
    PACKED,
    PLAYED,
    SIZE,
    START,
    STATE,
    WINNER,
    Board,
    collect_actions,
    example_board,
    finish_round,
    has_paid,
    scheduled,
)
from minority_env.engine.seating import STATE_BITS
from minority_env.engine.two_sided.tally import Tally, empty_tally
from minority_env.game.payoffs import Outcome, Payoff
from minority_env.game.rules import Game


class Referee(NamedTuple):
    payoff: Payoff
    capacities: NDArray[np.int64]
    tally: Tally
    sum_log: int
    """The address of `_sum_log`, which is too long to compile into every loop."""
    now_bytes: NDArray[np.int8]
    paid_bytes: NDArray[np.int8]


def _example_board() -> Board:
    game, row = Game(1), np.zeros(1, np.int64)
    octets = row.view(np.int8)
    return example_board(Referee(game.payoff_rule, row, empty_tally(game, 1), 0, octets, octets))


_BOARD = numba_type(Handle(_example_board()).layout)
PAYOFF_TYPE = numba_type(Handle(Game(1).payoff_rule).layout)


@compiled
def board_at(address: int) -> Board:
    """The board of the two-sided match with this `address`. For use in compiled code."""
    board: Board = borrow(address, _BOARD)
    return board


@compiled
def play_round(board: Board, address: int) -> None:
    """Play one round, and leave it in `board.now`."""
    now, referee = board.now, board.referee
    collect_actions(board)
    attendance = 0
    for cohort in range(len(board.cohorts)):
        lanes.short_loop()
        attendance += now[COUNTS + cohort]
    capacity = scheduled(referee.capacities, now[PLAYED])
    now[ATTENDANCE], now[CAPACITY] = attendance, capacity
    now[NEXT_CAPACITY] = scheduled(referee.capacities, now[PLAYED] + 1)
    winner = referee.payoff.winner(attendance, capacity)
    finish_round(board, winner, (now[STATE] << 1 | winner) & (board.states - 1))
    if referee.tally.add(now, board.paid):
        call(referee.sum_log, address, 0)


@compiled
def outcome_of(payoff: Payoff, now: Any, then: Any, learning: bool) -> Outcome:
    attendance, capacity = now[ATTENDANCE], now[CAPACITY]
    winner = payoff.winner(attendance, capacity) if learning else now[WINNER]
    state, next_state = then[STATE] & STATE_BITS, then[NEXT_STATE] & STATE_BITS
    return payoff.outcome(state, next_state, winner, attendance, capacity, now[NEXT_CAPACITY])


@compiled
def last_outcome(board: Board) -> Outcome:
    """The round just played, under the game's own payoff."""
    return outcome_of(board.referee.payoff, board.now, board.now, False)


@compiled
def play_controlled(
    board: Board, address: int, actions: NDArray[np.int64], rewards: NDArray[np.float64]
) -> Outcome:
    """Play a round with these legal `actions` in the controlled seats, and write their pay."""
    start, attendance = 8 * board.cohorts[0, START], 0
    played, paid = board.referee.now_bytes[start:], board.referee.paid_bytes[start:]
    for seat in range(len(actions)):
        played[seat] = actions[seat]
        attendance += actions[seat]
    board.now[COUNTS] = attendance
    play_round(board, address)
    outcome = last_outcome(board)
    zero, one = (outcome.payoff_zero, outcome.payoff) if has_paid(board) else (0.0, 0.0)
    for seat in range(len(rewards)):
        rewards[seat] = one if paid[seat] else zero
    return outcome


@compiled
def write_actions(board: Board, paid: bool, actions: NDArray[np.int8], first: int) -> None:
    """Write each seat's last action, or the one `paid`, from `first` on. 64 more may be spoilt."""
    words, cohorts = board.paid if paid else board.now, board.cohorts
    octets = board.referee.paid_bytes if paid else board.referee.now_bytes
    for cohort in range(len(cohorts)):
        start, size = cohorts[cohort, START], cohorts[cohort, SIZE]
        for block in range(-(-size // lanes.LANES)):
            if cohorts[cohort, PACKED]:
                word = words[start + block]
            else:
                word = lanes.word_at(octets[8 * start :], block)
            lanes.put_word(actions, first + block * lanes.LANES, word)
        first += size
