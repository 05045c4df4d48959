"""The compiled step of every environment."""

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled, kernel
from minority_env._jit.native import unowned
from minority_env.engine.two_sided import board_at, play_controlled
from minority_env.envs.observations import Observations, write_observations


@compiled
def _all_legal(actions: NDArray[np.int64]) -> bool:
    bits = 0
    for index in range(len(actions)):
        bits |= actions[index]
    return 0 <= bits <= 1


@kernel("b1(i8[::1], i8[::1], Array(i8, 1, 'C', True), f4[:, ::1], f8[::1])")
def step_matches(
    addresses: NDArray[np.int64],
    columns: NDArray[np.int64],
    actions: NDArray[np.int64],
    observations: Observations,
    rewards: NDArray[np.float64],
) -> bool:
    """Play a round of each game, or none at all if an action is not 0 or 1."""
    if not _all_legal(actions):
        return False
    columns, actions, rewards = unowned(columns), unowned(actions), unowned(rewards)
    games = len(addresses)
    seats, rows = len(actions) // games, unowned(observations.reshape(games, -1))
    for game in range(games):
        address, first = addresses[game], game * seats
        chosen, earned = actions[first : first + seats], rewards[first : first + seats]
        outcome = play_controlled(board_at(address), address, chosen, earned)
        write_observations(columns, outcome.next_state, chosen, earned, rows[game])
    return True
