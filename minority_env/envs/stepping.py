"""The compiled code by which every environment plays and reads its matches."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.cache import source_key
from minority_env._jit.compilation import build, compiled, kernel
from minority_env._jit.native import Handle, borrow, numba_type, unowned
from minority_env.engine import resources, two_sided
from minority_env.engine.board import NEXT_STATE
from minority_env.envs.observations import (
    Observations,
    Plan,
    note_resources,
    note_two_sided,
    write_history,
    write_observations,
)

_STEP = "b1(i8, Array(i8, 1, 'C', True), f4[:, ::1], f8[::1], i8, i8)"
_STATES = "void(i8[::1], i8, i8, b1, f4[:, ::1])"


class Lineup(NamedTuple):
    """What stays the same through an episode. A step gets its `Handle`, as each argument costs."""

    addresses: NDArray[np.int64]
    plan: Plan
    public: Observations
    choices: int
    team_reward: bool


_ROW = np.zeros(1, np.int64)
_LINEUP = numba_type(Handle(Lineup(_ROW, _ROW, np.zeros((1, 1), np.float32), 2, False)).layout)
PLAY: Any = None  # `stepper` sets it for each kind of game


def _step(
    handle: int,
    actions: NDArray[np.int64],
    observations: Observations,
    rewards: NDArray[np.float64],
    first_game: int,
    stop: int,
) -> bool:
    """Play a round of a range of games, or of none if any game has an illegal action."""
    lineup = borrow(handle, _LINEUP)
    addresses, plan, public = lineup.addresses, lineup.plan, lineup.public
    actions, rewards = unowned(actions), unowned(rewards)
    if not _all_below(actions, lineup.choices):
        return False
    games = len(addresses)
    seats, rows = len(actions) // games, unowned(observations.reshape(games, -1))
    for game in range(first_game, stop):
        first = game * seats
        chosen, earned = actions[first : first + seats], rewards[first : first + seats]
        state = PLAY(addresses[game], plan, public[game], chosen, earned)
        write_observations(plan, public[game], state, chosen, earned, rows[game])
        if lineup.team_reward:
            earned.fill(_total(earned) / seats)
    return True


@compiled
def _all_below(actions: NDArray[np.int64], count: int) -> bool:
    """Whether each is from 0 to `count - 1`."""
    bits = 0
    if count == 2:
        for index in range(len(actions)):
            bits |= actions[index]
        return 0 <= bits <= 1
    for index in range(len(actions)):
        bits |= actions[index] | (count - 1 - actions[index])
    return bits >= 0


@compiled
def _total(rewards: NDArray[np.float64]) -> float:
    """Four sums at once, since each addition would else wait for the last."""
    a = b = c = d = 0.0
    whole = len(rewards) & -4
    for seat in range(0, whole, 4):
        a, b = a + rewards[seat], b + rewards[seat + 1]
        c, d = c + rewards[seat + 2], d + rewards[seat + 3]
    return float((a + b) + (c + d) + rewards[whole:].sum())


@compiled
def _play_two_sided(address: int, plan: Plan, public: Any, actions: Any, rewards: Any) -> int:
    outcome = two_sided.play_controlled(two_sided.board_at(address), address, actions, rewards)
    note_two_sided(plan, public, outcome.attendance, outcome.next_capacity)
    return outcome.next_state


@compiled
def _play_resources(address: int, plan: Plan, public: Any, actions: Any, rewards: Any) -> int:
    outcome = resources.play_controlled(resources.board_at(address), actions, rewards)
    note_resources(plan, public, outcome.attendance)
    return outcome.next_state


_SOURCE = source_key(_step)


@functools.cache
def stepper(has_resources: bool) -> Callable[..., bool]:
    """`_step`, compiled for one kind of game."""
    play = _play_resources if has_resources else _play_two_sided
    step: Callable[..., bool] = build(_step, _STEP, _SOURCE and _SOURCE + play.__name__, PLAY=play)
    return step


@kernel(_STATES)
def write_two_sided_states(
    addresses: NDArray[np.int64], memory: int, n: int, played: bool, states: Observations
) -> None:
    """Start each game's row of zeros with its history and the last action of all its seats."""
    actions = np.empty(n + lanes.LANES, np.int8)
    for game in range(len(addresses)):
        board, signs = two_sided.board_at(addresses[game]), states[game, memory:]
        write_history(states[game], memory, memory, 1, board.now[NEXT_STATE])
        two_sided.write_actions(board, False, actions, 0)
        for seat in range(n if played else 0):
            signs[seat] = 2 * actions[seat] - 1


@kernel(_STATES)
def write_resource_states(
    addresses: NDArray[np.int64], memory: int, n: int, played: bool, states: Observations
) -> None:
    """`write_two_sided_states`, with one-hot columns."""
    actions = np.empty(n, np.int16)
    for game in range(len(addresses)):
        board = resources.board_at(addresses[game])
        sides, choices = len(board.referee.attendance), board.referee.rewards.shape[1]
        write_history(states[game], memory * sides, memory, sides, board.now[NEXT_STATE])
        resources.write_actions(board, actions)
        for seat in range(n if played else 0):
            states[game, memory * sides + seat * choices + actions[seat]] = 1
