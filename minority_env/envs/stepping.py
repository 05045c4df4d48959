"""The compiled code by which every environment plays its matches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._jit.native import NumbaType, borrow, type_of, unowned
from minority_env._jit.specializing import kernel_for_layout
from minority_env._support.arrays import Floats
from minority_env.engine.board import play_controlled
from minority_env.envs.writing import (
    EXAMPLE_PLAN,
    News,
    Observations,
    Plan,
    copy_into,
    news_of,
    note_neighbors,
    note_round,
    write_own,
    write_public,
)
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Referee
from minority_env.game.outcomes import State


class Episode(NamedTuple):
    """The arrays and settings that `step` needs. One handle is quicker than many arguments."""

    boards: NDArray[np.int64]
    """The address of each match's board."""
    plan: Plan
    rows_by_state: Observations
    """See `Observer.rows_by_state`."""
    public: Observations
    """Each game's public row."""
    n: int
    action_count: int
    team_reward: bool


_ROWS = np.zeros((1, 1), np.float32)
_EPISODE_TYPE = type_of(Episode(np.zeros(1, np.int64), EXAMPLE_PLAN, _ROWS, _ROWS, 1, 2, False))
TYPE: NumbaType = None  # `kernel_for_layout` sets this to the type of the boards.


@kernel_for_layout("b1(i8, Array(i8, 1, 'C', True), f4[:, ::1], f8[::1], i8, i8)")
def step(
    handle: int,
    actions: NDArray[np.int64],
    observations: Observations,
    rewards: Floats,
    first_game: int,
    stop_game: int,
) -> bool:
    """Play a round of a range of games. Return False, playing nothing, if any action is illegal."""
    episode: Episode = borrow(handle, _EPISODE_TYPE)
    plan = episode.plan
    checked = np.empty(len(actions), np.int16)
    if not _copy_if_legal(actions, episode.action_count, checked):
        return False
    games = len(episode.boards)
    seat_count = len(actions) // games
    rows_by_game = unowned(observations.reshape(games, -1))
    for game in range(first_game, stop_game):
        first = game * seat_count
        chosen = unowned(checked)[first : first + seat_count]
        earned = unowned(rewards)[first : first + seat_count]
        rows = rows_by_game[game]
        board = borrow(episode.boards[game], TYPE)
        outcome = play_controlled(board, chosen, earned)
        if len(episode.rows_by_state):
            copy_into(rows, episode.rows_by_state[lanes.at(outcome.state, 0)])
        else:
            public = episode.public[game]
            news = news_of(outcome, episode.n)
            write_round(plan, public, news, outcome.state, board.referee, board.now, rows)
        write_own(plan, chosen, earned, rows)
        if episode.team_reward:
            earned.fill(_total(earned) / seat_count)
    return True


@compiled
def write_round(
    plan: Plan,
    public: Observations,
    news: News,
    next_state: State,
    referee: Referee,
    now: Row,
    rows: Observations,
) -> None:
    """Take the round just played into the public rows, and fill some seats' `rows` from those."""
    note_round(plan, public, news)
    if len(plan.neighbors):
        note_neighbors(plan, public, referee.last_actions(now))
    write_public(plan, public, next_state, rows)


@compiled
def _copy_if_legal(actions: NDArray[np.int64], action_count: int, copy: NDArray[np.int16]) -> bool:
    """Copy the actions, so that they are read only once, and return whether all are legal."""
    # One of the two terms is negative just if an action is illegal. Unlike an `if`, this is SIMD.
    signs = 0
    for index in range(len(actions)):
        action = actions[index]
        copy[index] = action
        signs |= action | (action_count - 1 - action)
    return signs >= 0


@compiled
def _total(rewards: Floats) -> float:
    """Return the sum. It is made in four parts, so that no addition waits for the one before."""
    a = b = c = d = 0.0
    in_fours = len(rewards) - len(rewards) % 4
    for seat in range(0, in_fours, 4):
        a += rewards[seat]
        b += rewards[seat + 1]
        c += rewards[seat + 2]
        d += rewards[seat + 3]
    return float((a + b) + (c + d) + rewards[in_fours:].sum())


@kernel_for_layout("void(i8[::1], f8[::1])")
def add_wastes(boards: NDArray[np.int64], sums: Floats) -> None:
    """Add each game's waste in its last round, far more quickly than its statistics would tell."""
    for game in range(len(boards)):
        board = borrow(boards[game], TYPE)
        sums[game] += board.referee.waste(board.now)
