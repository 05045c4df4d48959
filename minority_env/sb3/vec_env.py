"""Stable-Baselines3's vector interface."""

import time
from typing import Any, NamedTuple, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from minority_env import checks
from minority_env.envs.base import METADATA, ManyGamesEnv
from minority_env.envs.observations import Observations
from minority_env.envs.settings import EnvSettings

_BYTES_PER_SEAT = 900  # mostly its info at the end of an episode


class Totals(NamedTuple):
    """Sums over rounds. Their differences measure any stretch, across episodes."""

    rounds: int
    waste: float
    """Averaged over the games, as is the volatility, and that over any resources too."""
    volatility: float
    """NaN on a graph."""
    rewards: NDArray[np.float64]
    """(num_envs,)."""


class GamesVecEnv(ManyGamesEnv, VecEnv):
    """`vector_env`'s games as a Stable-Baselines3 `VecEnv`, for one policy shared by all seats.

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
        self._actions: Any = None
        self._returns = np.zeros(self.num_envs)
        self._earlier = Totals(0, 0.0, 0.0, np.zeros(self.num_envs))
        self._created = time.time()
        self._next_seed = None if seed is None else checks.whole("seed", seed)

    def seed(self, seed: int | None = None) -> Any:
        """Seed the next reset, which then starts everything afresh, the background too."""
        seeds = super().seed(None if seed is None else checks.whole("seed", seed))
        self._next_seed = seeds[0]
        return seeds

    def reset(self) -> Observations:
        totals = self.totals()
        observations = self._begin(self._next_seed)
        self._earlier, self._returns, self._next_seed = totals, np.zeros(self.num_envs), None
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = self._batch.choices.from_array(actions, self._batch.size)

    def step_wait(self) -> VecEnvStepReturn:
        actions, self._actions = self._actions, None
        if actions is None:
            raise RuntimeError("there is no step to wait for: call step_async(actions) first")
        observations, rewards = self._play(actions)
        self._returns += rewards
        if over := not self._batch.playing:
            infos, observations = self._final_infos(observations), self.reset()
        else:
            infos = [{} for _ in range(self.num_envs)]
        return observations, rewards.astype(np.float32), np.full(self.num_envs, over), infos

    def _final_infos(self, observations: Observations) -> list[dict[str, Any]]:
        summaries, seats = self._batch.summaries(), self.seats
        length, elapsed = self._batch.cycle, round(time.time() - self._created, 6)
        return [
            {
                **summaries[row // seats],
                "terminal_observation": observations[row],
                "TimeLimit.truncated": True,
                "episode": {"r": earned, "l": length, "t": elapsed},
            }
            for row, earned in enumerate(self._returns.tolist())
        ]

    def totals(self) -> Totals:
        """Sums over every round since the env was made."""
        if not (rounds := self._batch.cycle):
            return self._earlier
        games = self.statistics()
        waste = float(np.mean([game.waste for game in games]))
        known = "volatility" in games[0].DIMENSIONS
        volatility = float(np.mean([game.volatility for game in games])) if known else np.nan
        return Totals(
            self._earlier.rounds + rounds,
            self._earlier.waste + rounds * waste,
            self._earlier.volatility + rounds * volatility,
            self._earlier.rewards + self._returns,
        )

    def render(self, mode: str | None = None) -> Any:
        """The games' pictures tiled into one, or their texts joined."""
        if self.render_mode == "rgb_array":
            return super().render(mode)
        texts = self._frames()
        return None if texts is None else "\n".join(map(str, texts))

    def get_images(self) -> list[Any]:
        """A picture for each game, rather than for each of its seats."""
        if self.render_mode != "rgb_array":
            raise ValueError(f"images need render_mode='rgb_array', not {self.render_mode!r}")
        return self._frames() or []

    def close(self) -> None:
        """There is nothing to release."""

    # The seats are not separate objects. They answer for their game, or else for this env.

    def _rows_of(self, indices: VecEnvIndices) -> list[int]:
        rows = range(self.num_envs)
        listed = [indices] if isinstance(indices, int) else rows if indices is None else indices
        return [rows[index] for index in listed]

    def _games_of(self, indices: VecEnvIndices) -> list[int]:
        return [row // self.seats for row in self._rows_of(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self, attr_name)
        return [
            value[game] if attr_name == "cohorts" else value for game in self._games_of(indices)
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        chosen = set(self._rows_of(indices))
        if attr_name == "state" or callable(getattr(type(self), attr_name, None)):
            raise ValueError(f"{attr_name} is a method: a rule of the game needs a new env")
        if len(chosen) == self.num_envs:
            setattr(self, attr_name, value)
        elif chosen:
            raise ValueError(f"all the seats share {attr_name}: leave indices out to set it")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        games, method = self._games_of(indices), getattr(self, method_name)
        if method_name == "render":
            by_game: list[Any] = self._frames() or [None] * self.games
        elif method_name in ("state", "statistics"):
            by_game = method(*args, **kwargs)
        elif hasattr(GamesVecEnv, method_name) and method_name != "close":
            raise ValueError(
                f"the seats have no {method_name} of their own: call env.{method_name} for them all"
            )
        else:  # one that the user added, such as MaskablePPO's `action_masks`
            return [method(*args, **kwargs) for _ in games]
        return [by_game[game] for game in games]

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False] * len(self._rows_of(indices))
