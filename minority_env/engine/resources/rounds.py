"""A round of a game with resources."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env._jit.native import Handle, borrow, call, numba_type
from minority_env.engine.board import (
    ATTENDANCE,
    COUNTS,
    NEXT_STATE,
    PAYOFF,
    SIZE,
    START,
    STATE,
    WINNER,
    Board,
    collect_actions,
    example_board,
    finish_round,
    has_paid,
)
from minority_env.engine.resources.seats import take
from minority_env.engine.resources.tally import ResourceTally, empty_tally
from minority_env.game.payoffs import CUSTOM
from minority_env.game.resources import ResourceOutcome
from minority_env.game.rules import Game

RULE, FUNCTION, HANDLE, OWN_WINNER = range(4)
"""Columns of `Referee.payoffs`."""


class Referee(NamedTuple):
    """The game's payoff is the first of `payoffs`. Those of cohorts that have their own follow."""

    payoffs: NDArray[np.int64]  # (payoffs, 4): a rule, a user's function, its handle, the winner
    attendance: NDArray[np.int64]  # (resources,)
    rewards: NDArray[np.float64]  # (payoffs, actions)
    points: NDArray[np.float64]
    tally: ResourceTally
    now_actions: NDArray[np.int16]
    paid_actions: NDArray[np.int16]


def _example_board() -> Board:
    row, table = np.zeros(1, np.int64), np.zeros((1, 1))
    actions, tally = row.view(np.int16), empty_tally(Game(1, resources=2), 1)
    return example_board(Referee(row[None], row, table, table, tally, actions, actions))


_BOARD = numba_type(Handle(_example_board()).layout)
_PAYOFF = numba_type(Handle(Game(1, resources=2).payoff_rule).layout)


@compiled
def board_at(address: int) -> Board:
    """The board of the match with resources that has this `address`. For use in compiled code."""
    board: Board = borrow(address, _BOARD)
    return board


@compiled
def _pay(referee: Referee, index: int, players: int, draw: float) -> None:
    """Work out one payoff's winner and rewards."""
    payoff, attendance = borrow(referee.payoffs[index, RULE], _PAYOFF), referee.attendance
    if payoff.kind == CUSTOM:
        call(referee.payoffs[index, FUNCTION], referee.payoffs[index, HANDLE], index)
    rewards, points = referee.rewards[index], referee.points[index]
    winner = referee.payoffs[index, OWN_WINNER] = payoff.winner(attendance, rewards, draw)
    for resource in range(len(attendance)):
        if payoff.kind == CUSTOM:
            points[resource] = rewards[resource]
        else:
            wins = 1.0 if resource == winner else 0.0
            points[resource] = payoff.points(resource, attendance[resource], players, wins)
            rewards[resource] = points[resource] / payoff.points_per_reward


@compiled
def play_round(board: Board) -> None:
    """Play one round, and leave it in `board.now` and `board.referee`."""
    now, referee, cohorts = board.now, board.referee, board.cohorts
    attendance, actions, players = referee.attendance, referee.rewards.shape[1], 0
    collect_actions(board)
    for resource in range(len(attendance)):
        crowd = 0
        for cohort in range(len(cohorts)):
            crowd += now[COUNTS + cohort * actions + resource]
        attendance[resource] = crowd
        players += crowd
    now[ATTENDANCE], draw = players, board.rng.random()
    for index in range(len(referee.payoffs)):
        _pay(referee, index, players, draw)
    winner = referee.payoffs[0, OWN_WINNER]
    finish_round(board, winner, (now[STATE] * len(attendance) + winner) % board.states)
    referee.tally.add(now, borrow(referee.payoffs[0, RULE], _PAYOFF), attendance, actions)
    for cohort in range(len(cohorts) if has_paid(board) else 0):
        points, paid = (
            referee.points[cohorts[cohort, PAYOFF]],
            board.paid[COUNTS + cohort * actions :],
        )
        earned = 0.0
        for resource in range(len(attendance)):
            earned += paid[resource] * points[resource]
        referee.tally.points[cohort] += earned


@compiled
def last_outcome(board: Board) -> ResourceOutcome:
    """The round just played, under the game's own payoff."""
    now, referee = board.now, board.referee
    payoff = borrow(referee.payoffs[0, RULE], _PAYOFF)
    facts = now[STATE], now[NEXT_STATE], now[WINNER], referee.attendance, now[ATTENDANCE]
    return ResourceOutcome(*facts, referee.rewards[0], referee.points[0], payoff)


@compiled
def write_pay(board: Board, cohort: int, rewards: NDArray[np.float64]) -> None:
    referee = board.referee
    paid = referee.paid_actions[4 * board.cohorts[cohort, START] :]
    each, due = referee.rewards[board.cohorts[cohort, PAYOFF]], has_paid(board)
    for seat in range(board.cohorts[cohort, SIZE]):
        rewards[seat] = each[np.uint16(paid[seat])] if due else 0.0


@compiled
def play_controlled(
    board: Board, actions: NDArray[np.int64], rewards: NDArray[np.float64]
) -> ResourceOutcome:
    """Play a round with these legal `actions` in the controlled seats, and write their pay."""
    counts = board.now[COUNTS : COUNTS + board.referee.rewards.shape[1]]
    take(actions, board.referee.now_actions[4 * board.cohorts[0, START] :], counts)
    play_round(board)
    write_pay(board, 0, rewards)
    return last_outcome(board)


@compiled
def write_actions(board: Board, actions: NDArray[np.int16]) -> None:
    """Write each seat's last action."""
    first = 0
    for cohort in range(len(board.cohorts)):
        own, out = board.referee.now_actions[4 * board.cohorts[cohort, START] :], actions[first:]
        for seat in range(board.cohorts[cohort, SIZE]):
            out[seat] = own[seat]
        first += board.cohorts[cohort, SIZE]
