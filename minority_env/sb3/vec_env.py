"""Offers the games through Stable-Baselines3's vector interface."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from minority_env import checks
from minority_env.envs.base import METADATA, ManyGamesEnv
from minority_env.envs.observations import Observations
from minority_env.envs.settings import EnvSettings

_BYTES_PER_SEAT = 900  # Most of this is a seat's info at the end of an episode.


class Totals(NamedTuple):
    """Holds sums over rounds. Their differences measure any stretch, even across episodes."""

    rounds: int
    waste: float
    """It is averaged over the games."""
    volatility: float
    """It is averaged over the games and any resources, and is NaN on a graph."""
    rewards: NDArray[np.float64]
    """Each controlled seat has one, in the order of the envs."""


class GamesVecEnv(ManyGamesEnv, VecEnv):
    """Plays `vector_env`'s games as a Stable-Baselines3 `VecEnv`, in which each seat is an env.

    The step that truncates the games also resets them. Its infos hold `terminal_observation`,
    `TimeLimit.truncated`, the `episode` record that a `Monitor` would add, and the measures that
    `parallel_env` gives at the end of an episode.

    Args:
        games: The number of games.
        n: The number of seats in each, with those of the background.
        seed: For the first reset, as if given to `seed()`. Game g gets `seed + g`.
        **settings: As for `parallel_env`.
    """

    def __init__(
        self,
        games: int = 1,
        n: int | None = None,
        *,
        seed: int | None = None,
        **settings: Unpack[EnvSettings],
    ) -> None:
        self._set_up(games, n, _BYTES_PER_SEAT, settings)
        self.num_envs = self._batch.size
        with self._batch.allocating():
            super().__init__(
                self.num_envs, self._batch.observer.space(), self._batch.choices.space()
            )
        self.metadata["render_fps"] = METADATA["render_fps"]
        self._actions: NDArray[np.int64] | None = None
        self._returns = np.zeros(self.num_envs)
        self._past_episodes = Totals(0, 0.0, 0.0, np.zeros(self.num_envs))
        self._created = time.time()
        self._next_seed = None if seed is None else checks.whole("seed", seed)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset, which then starts everything afresh, the background too."""
        seeds = super().seed(None if seed is None else checks.whole("seed", seed))
        self._next_seed = seeds[0]
        return seeds

    def reset(self) -> Observations:
        totals = self.totals()
        observations = self._begin(self._next_seed)
        self._past_episodes = totals
        self._returns = np.zeros(self.num_envs)
        self._next_seed = None
        return observations

    def step_async(self, actions: NDArray[np.generic]) -> None:
        self._actions = self._batch.choices.from_array(actions, self._batch.size)

    def step_wait(self) -> VecEnvStepReturn:
        actions = self._actions
        if actions is None:
            raise RuntimeError("there is no step to wait for: call step_async(actions) first")
        self._actions = None
        observations, rewards = self._play(actions)
        self._returns += rewards
        is_over = not self._batch.playing
        if is_over:
            infos = self._final_infos(observations)
            observations = self.reset()
        else:
            infos = [{} for _ in range(self.num_envs)]
        return observations, rewards.astype(np.float32), np.full(self.num_envs, is_over), infos

    def _final_infos(self, observations: Observations) -> list[dict[str, object]]:
        """Return each seat's info for the step that ends an episode."""
        summaries = self._batch.summaries()
        seat_count = self.seats
        length = self._batch.cycle
        elapsed = round(time.time() - self._created, 6)
        return [
            {
                **summaries[row // seat_count],
                "terminal_observation": observations[row],
                "TimeLimit.truncated": True,
                "episode": {"r": earned, "l": length, "t": elapsed},
            }
            for row, earned in enumerate(self._returns.tolist())
        ]

    def totals(self) -> Totals:
        """Return the sums over every round since the env was made."""
        rounds = self._batch.cycle
        if rounds == 0:
            return self._past_episodes
        games = self.statistics()
        waste = float(np.mean([game.waste for game in games]))
        if "volatility" in games[0].DIMENSIONS:
            volatility = float(np.mean([game.volatility for game in games]))
        else:
            volatility = np.nan
        return Totals(
            self._past_episodes.rounds + rounds,
            self._past_episodes.waste + rounds * waste,
            self._past_episodes.volatility + rounds * volatility,
            self._past_episodes.rewards + self._returns,
        )

    def render(self, mode: str | None = None) -> Any:
        """Return the games' pictures tiled into one, or their texts joined."""
        if self.render_mode == "rgb_array":
            return super().render(mode)
        texts = self._frames()
        return None if texts is None else "\n".join(map(str, texts))

    def get_images(self) -> Sequence[NDArray[np.uint8]]:
        """Return a picture for each game, rather than for each of its seats."""
        if self.render_mode != "rgb_array":
            raise ValueError(f"images need render_mode='rgb_array', not {self.render_mode!r}")
        return [np.asarray(frame) for frame in self._frames() or []]

    def close(self) -> None:
        """There is nothing to release."""

    # The seats are not separate objects. They answer for their game, or else for this env.

    def _rows_of(self, indices: VecEnvIndices) -> list[int]:
        rows = range(self.num_envs)
        if indices is None:
            return list(rows)
        if isinstance(indices, int):
            return [rows[indices]]
        return [rows[index] for index in indices]

    def _games_of(self, indices: VecEnvIndices) -> list[int]:
        return [row // self.seats for row in self._rows_of(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self, attr_name)
        games = self._games_of(indices)
        if attr_name == "cohorts":
            return [value[game] for game in games]
        return [value] * len(games)

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        chosen = set(self._rows_of(indices))
        if attr_name == "state" or callable(getattr(type(self), attr_name, None)):
            raise ValueError(f"{attr_name} is a method: a rule of the game needs a new env")
        if len(chosen) == self.num_envs:
            setattr(self, attr_name, value)
        elif chosen:
            raise ValueError(f"all the seats share {attr_name}: leave indices out to set it")

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list[Any]:
        games = self._games_of(indices)
        method = getattr(self, method_name)
        if method_name == "render":
            by_game: list[Any] = self._frames() or [None] * self.games
        elif method_name in ("state", "statistics"):
            by_game = method(*args, **kwargs)
        elif hasattr(GamesVecEnv, method_name) and method_name != "close":
            raise ValueError(
                f"the seats have no {method_name} of their own: call env.{method_name} for them all"
            )
        else:  # The user has added it, as MaskablePPO needs for `action_masks`.
            return [method(*args, **kwargs) for _ in games]
        return [by_game[game] for game in games]

    def env_is_wrapped(
        self,
        wrapper_class: type,
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False] * len(self._rows_of(indices))
