"""Gymnasium's vector interface."""

from typing import Any, TypeAlias, Unpack

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env.envs.base import METADATA, ManyGamesEnv, refuse_generator
from minority_env.envs.batch import Seeds
from minority_env.envs.observations import Observations
from minority_env.envs.settings import EnvSettings

Flags: TypeAlias = NDArray[np.bool_]

_BYTES_PER_SEAT = 80  # This covers the action space, and the arrays of two steps.


class VectorGames(ManyGamesEnv, VectorEnv[Observations, Any, NDArray[Any]]):
    """Many of `parallel_env`'s games, stepped by one compiled call.

    Each controlled seat is a sub-environment, game by game: `num_envs` is `games * seats`. Each
    game has its own background and random stream. All are truncated together.

    Args:
        games: The number of games.
        n: The number of seats in each, with those of the background. It is 301 by default.
        autoreset_mode: Gymnasium's. Under "NextStep" the step after the truncation resets the
            games and plays no round. Under "SameStep" the truncating step resets them, and its info
            holds `final_obs` and `final_info`. Under "Disabled" you call `reset`.
        **settings: As for `parallel_env`.
    """

    metadata: dict[str, Any] = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    np_random = vars(VectorEnv)["np_random"].setter(refuse_generator)

    def __init__(
        self,
        games: int = 1,
        n: int | None = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Unpack[EnvSettings],
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            checks.one_of("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.metadata = METADATA | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self._set_up(games, n, _BYTES_PER_SEAT, settings)
        self._reset_is_due = False
        self.num_envs = self._batch.size
        self.single_observation_space = self._batch.observer.space()
        self.single_action_space = self._batch.choices.space()
        with self._batch.allocating():
            self.observation_space = batch_space(self.single_observation_space, self.num_envs)
            self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def autoreset_mode(self) -> AutoresetMode:
        """It is fixed, since wrappers read it when they are made."""
        return AutoresetMode(self.metadata["autoreset_mode"])

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start an episode. Game g gets `seed + g`, or the g-th of a list of seeds and Nones."""
        mask = (options or {}).get("reset_mask")
        if mask is not None and not (np.shape(mask) == (self.num_envs,) and np.all(mask)):
            raise ValueError(
                "all the games reset together: leave reset_mask out, "
                f"or make it True for each of the {self.num_envs} sub-environments"
            )
        observations = self._begin(seed)
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)
        self._reset_is_due = False
        return observations, {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[np.float64], Flags, Flags, dict[str, Any]]:
        """Play a round of every game, given `num_envs` actions."""
        batch, size = self._batch, self._batch.size
        chosen = batch.choices.from_array(actions, size)
        if self._reset_is_due:
            batch.choices.check_each(chosen)
            observations, rewards = self.reset()[0], np.zeros(size)
        else:
            observations, rewards = self._play(chosen)
        if batch.playing:
            return observations, rewards, np.zeros(size, bool), np.zeros(size, bool), {}
        summaries = batch.summaries()
        by_game = {name: [game[name] for game in summaries] for name in summaries[0]}
        info = self._for_all({name: np.repeat(each, self.seats) for name, each in by_game.items()})
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            rows = np.fromiter(observations, object, size)
            info = self._for_all({"final_obs": rows, "final_info": info})
            observations = self.reset()[0]
        self._reset_is_due = self.autoreset_mode is AutoresetMode.NEXT_STEP
        return observations, rewards, np.zeros(size, bool), np.ones(size, bool), info

    def _for_all(self, info: dict[str, Any]) -> dict[str, Any]:
        """Add the masks by which Gymnasium tells that every sub-environment has each key."""
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}

    def render(self) -> tuple[Any, ...]:
        """Return a frame for each sub-environment. The seats of a game share one."""
        frames = self._frames()
        if frames is None:
            return (None,) * self.num_envs
        return tuple(frame for frame in frames for _ in range(self.seats))
