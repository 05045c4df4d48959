"""What a controlled seat sees."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from minority_env import checks, lanes
from minority_env._jit.compilation import compiled, kernel
from minority_env.game.payoffs import Outcome
from minority_env.game.rules import Game

Feature: TypeAlias = Literal["history", "last_action", "last_reward", "agent_id"]
Observe: TypeAlias = Feature | Iterable[Feature]
Observations: TypeAlias = NDArray[np.float32]

FEATURES: tuple[Feature, ...] = get_args(Feature)

# `columns` holds each feature's first column, or -1 if it is not observed, and then two sizes.
_HISTORY, _LAST_ACTION, _LAST_REWARD, _AGENT_ID, _MEMORY, _WIDTH = range(6)
_FEW_ROWS = 16  # up to which writing each number is quicker than copying rows


def as_features(observe: Observe) -> tuple[Feature, ...]:
    """One feature or several, as a checked tuple."""
    if isinstance(observe, set | frozenset) or not isinstance(observe, Iterable):
        raise TypeError(f"observe must list features in order, such as {FEATURES}, not {observe!r}")
    features = (observe,) if isinstance(observe, str) else tuple(observe)
    for feature in features:
        checks.one_of("a feature to observe", feature, FEATURES)
    if not features or len(set(features)) < len(features):
        raise ValueError(f"observe must name at least one feature, each once, not {observe!r}")
    return features


class Observer:
    """Builds the observations of a game's seats: a row each, with the features side by side."""

    def __init__(self, game: Game, observe: Observe) -> None:
        self.game, self.features = game, as_features(observe)
        self.columns = np.array([-1, -1, -1, -1, game.memory, 0], np.int64)
        self.width = 0
        for feature in self.features:
            self.columns[FEATURES.index(feature)] = self.width
            self.width += game.memory if feature == "history" else 1
        self.columns[_WIDTH] = self.width

    def space(self) -> "Box[np.float32]":  # quoted, as Gymnasium 1.2 has no generic Box
        """The space of one row. Its `features` stay with a model that is trained on it."""
        bound = np.ones(self.width, np.float32)
        if "last_reward" in self.features:
            bound[self.columns[_LAST_REWARD]] = max(map(abs, self.game.reward_range))
        space: Box[np.float32] = Box(-bound, bound)
        vars(space)["features"] = self.features
        return space

    def at_start(self, states: list[int], seats: int) -> Observations:
        """(games * seats, width): what the seats of games in `states` see before they play."""
        rows, write = np.empty((len(states), seats * self.width), np.float32), _observe()
        actions, no_rewards = np.zeros(seats, np.int8), np.zeros(0)
        for state, flat in zip(states, rows, strict=True):
            write(self.columns, state, actions, no_rewards, flat)
        return rows.reshape(-1, self.width)

    def after(self, outcome: Outcome, actions: NDArray[np.int8]) -> Observations:
        """(seats, width): what the seats that played `actions` see next."""
        rows = np.empty((len(actions), self.width), np.float32)
        _observe()(self.columns, outcome.next_state, actions, outcome.reward(actions), rows.ravel())
        return rows


@compiled
def write_observations(
    columns: NDArray[np.int64],
    state: int,
    actions: NDArray[np.int8],
    rewards: NDArray[np.float64],
    flat: Observations,
) -> None:
    """Fill the rows of one game, laid end to end. Empty `rewards` mean that none has played."""
    # Unsigned indices need no test for wrapping around.
    width, memory = np.uint64(columns[_WIDTH]), columns[_MEMORY]
    seats, played = np.uint64(len(actions)), len(rewards) > 0
    if columns[_HISTORY] >= 0:
        written = min(seats, np.uint64(_FEW_ROWS))
        for age in range(memory):
            column, side = np.uint64(columns[_HISTORY] + memory - 1 - age), state >> age & 1
            for seat in range(written):
                lanes.short_loop()
                flat[seat * width + column] = 2 * side - 1
        _repeat_start(flat, np.int64(written * width))
    if columns[_LAST_ACTION] >= 0:
        column = np.uint64(columns[_LAST_ACTION])
        for seat in range(seats):
            flat[seat * width + column] = 2 * actions[seat] - 1 if played else 0
    if columns[_LAST_REWARD] >= 0:
        column = np.uint64(columns[_LAST_REWARD])
        for seat in range(seats):
            flat[seat * width + column] = rewards[seat] if played else 0
    if columns[_AGENT_ID] >= 0:
        column, last = np.uint64(columns[_AGENT_ID]), len(actions) - 1
        scale = 1 / max(last, 1)
        for seat in range(seats):
            flat[seat * width + column] = (2 * np.int64(seat) - last) * scale


@compiled
def _repeat_start(flat: Observations, filled: np.int64) -> None:
    """Tile `flat` with its start. Doubling makes long copies, which vectorise at any width."""
    while filled < len(flat):
        rest = flat[filled : 2 * filled]
        for index in range(len(rest)):
            rest[index] = flat[index]
        filled *= 2


_observe = kernel("void(i8[::1], i8, i1[::1], f8[::1], f4[::1])")(write_observations)
