"""Gymnasium's vector interface."""

from typing import Any, TypeAlias, Unpack

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from minority_env.envs.actions import check_each, from_array
from minority_env.envs.base import METADATA, ManyGamesEnv
from minority_env.envs.batch import DEFAULT_N, SUMMARY, EnvSettings, Seeds
from minority_env.envs.observations import Observations

Flags: TypeAlias = NDArray[np.bool_]

_BYTES_PER_SEAT = 80  # the action space, and the arrays of two steps


class VectorGames(ManyGamesEnv, VectorEnv[Observations, Any, NDArray[Any]]):
    """Many of `parallel_env`'s games, stepped by one compiled call.

    Each controlled seat is a sub-environment, game by game: `num_envs` is `games * seats`. Each
    game has its own background and random stream. All are truncated together, and the step after
    that resets them and plays no round.

    Args:
        games: The number of games.
        n: The number of seats in each, with those of the background.
        **settings: As for `parallel_env`.
    """

    metadata: dict[str, Any] = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, games: int = 1, n: int = DEFAULT_N, **settings: Unpack[EnvSettings]) -> None:
        self._set_up(games, n, _BYTES_PER_SEAT, settings)
        self._truncated = False
        self.num_envs = self._batch.size
        self.single_observation_space = self._batch.observer.space()
        self.single_action_space = Discrete(2)
        with self._batch.allocating():
            self.observation_space = batch_space(self.single_observation_space, self.num_envs)
            self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start an episode. Game g gets `seed + g`, or the g-th of a list of seeds."""
        if not np.all((options or {}).get("reset_mask", True)):
            raise ValueError("all the games reset together: leave reset_mask out, or make it full")
        observations = self._reset(seed)
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)
        self._truncated = False
        return observations, {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Play a round of every game, given `num_envs` actions."""
        size = self._batch.size
        chosen = from_array(actions, size)
        if self._truncated:
            check_each(chosen)
            observations, rewards = self.reset()[0], np.zeros(size)
        else:
            observations, rewards = self._step(chosen)
        if self._batch.playing:
            return observations, rewards, np.zeros(size, bool), np.zeros(size, bool), {}
        self._truncated = True
        return observations, rewards, np.zeros(size, bool), np.ones(size, bool), self._final_info()

    def _final_info(self) -> dict[str, Any]:
        summaries, info = self._batch.summaries(), {}
        for name in SUMMARY:
            info[name] = np.repeat([summary[name] for summary in summaries], self.seats)
            info[f"_{name}"] = np.ones(self.num_envs, bool)
        return info

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each game, rather than for each of its seats."""
        frames = self._frames()
        return None if frames is None else tuple(frames)
