"""What the environments of all libraries have in common."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_env.envs import rendering
from minority_env.envs.batch import EnvSettings, MatchBatch, Seeds
from minority_env.envs.observations import Observations
from minority_env.game.policy import Policy
from minority_env.game.rules import Game
from minority_env.game.statistics import Statistics

METADATA: dict[str, Any] = {"render_modes": list(rendering.MODES), "render_fps": 10}


def _writable(setting: str) -> Any:
    """A setting of the games that users may change, with its check."""
    return property(
        lambda env: getattr(env._batch, setting),
        lambda env, value: getattr(env._batch, f"set_{setting}")(value),
    )


class BaseEnv:
    """An environment's settings, and the batch of matches that it plays and shows."""

    max_cycles = _writable("max_cycles")
    keep_background = _writable("keep_background")

    def _set_up(self, games: int, n: int, bytes_per_seat: int, settings: EnvSettings) -> None:
        rest: dict[str, Any] = dict(settings)
        self._screen = rendering.Screen(rest.pop("render_mode", None))
        self._batch = MatchBatch(games, n, bytes_per_seat, **rest)

    def _reset(self, seed: Seeds) -> Observations:
        observations = self._batch.reset(seed)
        self._screen.clear()
        return observations

    def _step(self, actions: NDArray[np.int64]) -> tuple[Observations, NDArray[np.float64]]:
        results = self._batch.step(actions)
        if self._screen.mode is not None:
            self._screen.add(self._batch)
        return results

    def _frames(self) -> list[Any] | None:
        if self._screen.mode is None:
            warnings.warn("nothing to render: make the env with a render_mode", stacklevel=3)
            return None
        return self._screen.frames(self._batch)

    render_mode: Any = property(
        lambda env: env._screen.mode, lambda env, mode: env._screen.set_mode(mode)
    )

    @property
    def game(self) -> Game:
        """The rules."""
        return self._batch.game

    @property
    def background(self) -> tuple[Policy, ...]:
        """The policies of the seats that are not controlled."""
        return self._batch.background

    @property
    def seats(self) -> int:
        """The number of controlled seats in a game."""
        return self._batch.seats


class OneGameEnv(BaseEnv):
    """An environment of one game."""

    @property
    def cohorts(self) -> tuple[Any, ...]:
        """The background's agents, with what they have learned so far."""
        return self._batch.started()[0].cohorts

    def statistics(self) -> Statistics:
        """Measures of the episode so far. The controlled seats are the first cohort."""
        return self._batch.statistics()[0]

    def render(self, mode: str | None = None) -> Any:
        """The latest rounds in the env's `render_mode`. RLlib passes a `mode`, which is unused."""
        frames = self._frames()
        return None if frames is None else frames[0]

    def close(self) -> None:
        """There is nothing to release."""


class ManyGamesEnv(BaseEnv):
    """An environment whose sub-environments are the controlled seats, game by game."""

    @property
    def games(self) -> int:
        """The number of games."""
        return self._batch.count

    @property
    def cohorts(self) -> list[tuple[Any, ...]]:
        """Each game's background agents, with what they have learned so far."""
        return [match.cohorts for match in self._batch.started()]

    def statistics(self) -> list[Statistics]:
        """Each game's measures over the episode so far. Controlled seats are the first cohort."""
        return self._batch.statistics()
