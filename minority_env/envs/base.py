"""What the environments of all libraries have in common."""

import warnings
from collections.abc import Callable
from functools import cached_property
from operator import attrgetter
from typing import Any, NoReturn, TypeVar, cast

import numpy as np
from gymnasium.spaces import Box, Space
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from minority_env.envs import global_state, rendering
from minority_env.envs.batch import MatchBatch, Seeds
from minority_env.envs.observations import Observations
from minority_env.envs.settings import EnvSettings, resolve
from minority_env.game.rules import Game, GameSettings
from minority_env.game.statistics import Statistics

Method = TypeVar("Method", bound=Callable[..., Any])

METADATA: dict[str, Any] = {"render_modes": list(rendering.MODES), "render_fps": 10}


def _writable(setting: str) -> Any:
    """Return the property of a setting that users may change, with its check."""
    return property(
        lambda env: getattr(env._batch, setting),
        lambda env, value: getattr(env._batch, f"set_{setting}")(value),
    )


def _fixed(setting: str, path: str = "") -> Any:
    """Return the property of a setting that refuses assignment, which would change no game.

    The batch holds the setting under its own name, or else at `path`.
    """

    def refuse(env: object, value: object) -> NoReturn:
        raise AttributeError(f"{setting} is fixed when an env is made: make a new one with it")

    return property(attrgetter(f"_batch.{path or setting}"), refuse)


def _not_a_setting(method: Method) -> Method:
    """Make the method `state` read-only, so that `env.state = 3` raises and does not hide it."""
    return cast(Method, property(method.__get__, _fixed(method.__name__).fset, doc=method.__doc__))


def refuse_generator(env: object, generator: object) -> NoReturn:
    """Refuse an assignment to `np_random`."""
    raise AttributeError("the games do not draw from np_random: seed them with reset(seed=)")


class BaseEnv:
    """An environment's settings, and the batch of matches that it plays and shows."""

    max_cycles = _writable("max_cycles")
    keep_background = _writable("keep_background")
    render_mode: Any = property(
        lambda env: env._screen.mode, lambda env, mode: env._screen.set_mode(mode)
    )
    scenario = _fixed("scenario")
    background = _fixed("background")
    burn_in = _fixed("burn_in")
    observe = _fixed("observe", "observer.features")
    team_reward = _fixed("team_reward")
    threads = _fixed("threads")
    np_random: Any = property(None, refuse_generator)

    def _set_up(
        self,
        games: int,
        n: int | None,
        bytes_per_seat: int,
        settings: EnvSettings,
        *,
        one_seat: bool = False,
    ) -> None:
        n, settings = resolve(n, settings, one_seat)
        rest: dict[str, Any] = dict(settings)
        self._screen = rendering.Screen(rest.pop("render_mode", None))
        self._batch = MatchBatch(games, n, bytes_per_seat, **rest)

    def _begin(self, seed: Seeds) -> Observations:
        observations = self._batch.reset(seed)
        self._screen.clear()
        return observations

    def _play(self, actions: NDArray[np.int64]) -> tuple[Observations, NDArray[np.float64]]:
        results = self._batch.step(actions)
        if self._screen.mode is not None:
            self._screen.add(self._batch)
        return results

    def _frames(self) -> list[rendering.Frame] | None:
        if self._screen.mode is None:
            warnings.warn("nothing to render: make the env with a render_mode", stacklevel=3)
            return None
        return self._screen.frames(self._batch)

    @property
    def game(self) -> Game:
        """The rules."""
        return self._batch.game

    @property
    def seats(self) -> int:
        """The number of controlled seats in a game."""
        return self._batch.seat_count

    @property
    def edge_index(self) -> Any:
        """(2, arrows): the arrows of `graph`, or else of `watch`. Any other game has None.

        Row 0 holds a neighbour, and row 1 the agent whose neighbour it is. Agents are the n seats
        of one game, of which the controlled ones come first.
        """
        graph = self.game.graph or self.game.watch
        if graph is None:
            return None
        return graph.edges.T[::-1].copy()


# Each setting of the game is a read-only property of an environment too, as in `env.memory`.
for _rule in "n", *GameSettings.__annotations__:
    setattr(BaseEnv, _rule, _fixed(_rule, f"game.{_rule}"))


class OneGameEnv(BaseEnv):
    """An environment of one game."""

    @property
    def cohorts(self) -> tuple[Any, ...]:
        """The background's agents, with what they have learned so far."""
        return self._batch.require_matches()[0].cohorts

    def statistics(self) -> Statistics:
        """Return the measures of the episode so far. The controlled seats are the first cohort."""
        return self._batch.statistics()[0]

    @_not_a_setting
    def state(self) -> Observations:
        """Return the history, each seat's last action, and a scheduled capacity.

        They are coded as in observations.
        """
        state: Observations = self._batch.states()[0]
        return state

    @cached_property
    def state_space(self) -> "Box[np.float32]":
        return global_state.state_space(self.game)

    def render(self, mode: str | None = None) -> Any:
        """Show the latest rounds in the `render_mode`. RLlib passes a `mode`, which is unused."""
        frames = self._frames()
        return None if frames is None else frames[0]

    def close(self) -> None:
        """There is nothing to release."""


class ManyGamesEnv(BaseEnv):
    """An environment of many games, each with its own background and random stream."""

    @property
    def games(self) -> int:
        """The number of games."""
        return self._batch.count

    @property
    def cohorts(self) -> list[tuple[Any, ...]]:
        """Each game's background agents, with what they have learned so far."""
        return [match.cohorts for match in self._batch.require_matches()]

    def statistics(self) -> list[Statistics]:
        """Return each game's measures of the episode so far. Controlled seats are cohort 0."""
        return self._batch.statistics()

    @_not_a_setting
    def state(self) -> Observations:
        """Return (games, width): for each game, the `state()` of `parallel_env`."""
        return self._batch.states()

    @cached_property
    def single_state_space(self) -> "Box[np.float32]":
        """The space of one game's state."""
        return global_state.state_space(self.game)

    @cached_property
    def state_space(self) -> Space[Any]:
        return batch_space(self.single_state_space, self.games)
