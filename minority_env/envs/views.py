"""What the environments of all libraries have in common."""

from typing import Any

from minority_env.envs import rendering
from minority_env.envs.games import Games
from minority_env.game.policy import Policy
from minority_env.game.rules import Game
from minority_env.game.statistics import Statistics

METADATA: dict[str, Any] = {"render_modes": list(rendering.MODES), "render_fps": 10}


def _writable(setting: str) -> Any:
    """A setting of the games that users may change, with its check."""
    return property(
        lambda view: getattr(view._games, setting),
        lambda view, value: getattr(view._games, f"set_{setting}")(value),
    )


class View:
    """An environment's settings."""

    _games: Games

    max_cycles = _writable("max_cycles")
    keep_background = _writable("keep_background")
    render_mode = _writable("render_mode")

    @property
    def game(self) -> Game:
        """The rules."""
        return self._games.game

    @property
    def background(self) -> tuple[Policy, ...]:
        """The policies of the seats that are not controlled."""
        return self._games.background

    @property
    def seats(self) -> int:
        """The number of controlled seats in a game."""
        return self._games.seats


class OneGame(View):
    """An environment of one game."""

    @property
    def cohorts(self) -> tuple[Any, ...]:
        """The background's agents, with what they have learned so far."""
        return self._games.started()[0].cohorts

    def statistics(self) -> Statistics:
        """Measures of the episode so far. The controlled seats are the first cohort."""
        return self._games.statistics()[0]

    def render(self, mode: str | None = None) -> Any:
        """The latest rounds in the env's `render_mode`. RLlib passes a `mode`, which is unused."""
        frames = self._games.render()
        return None if frames is None else frames[0]

    def close(self) -> None:
        """There is nothing to release."""


class ManyGames(View):
    """An environment whose sub-environments are the controlled seats, game by game."""

    @property
    def games(self) -> int:
        """The number of games."""
        return self._games.count

    @property
    def cohorts(self) -> list[tuple[Any, ...]]:
        """Each game's background agents, with what they have learned so far."""
        return [match.cohorts for match in self._games.started()]

    def statistics(self) -> list[Statistics]:
        """Each game's measures over the episode so far. Controlled seats are the first cohort."""
        return self._games.statistics()
