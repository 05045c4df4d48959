"""Matches that play in step, over arrays. Every environment adapts these to its library."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.engine.match import Match, Seed, footprint, seed_sequence
from minority_env.envs.actions import check_each
from minority_env.envs.observations import Observations, Observe, Observer
from minority_env.envs.stepping import step_matches
from minority_env.game.policy import Population, as_policies
from minority_env.game.rules import Game, GameSettings
from minority_env.game.statistics import Statistics

DEFAULT_N = 301
MAX_GAMES = 100_000
SUMMARY = "mean_attendance", "volatility", "variance"
"""The statistics that an episode's last info holds."""

Seeds: TypeAlias = Seed | Sequence[Seed] | NDArray[np.integer]

_BYTES_PER_MATCH = 8_000  # Python's objects and the random streams


class EnvSettings(GameSettings, total=False):
    """The keywords that every environment takes, beside those of `Game`.

    Attributes:
        background: Policies whose cohorts fill the last seats and learn as they play. The seats
            left over are controlled.
        observe: Any of "history" (the default), "last_action", "last_reward" and "agent_id".
        max_cycles: The rounds after which an episode is truncated: 1000, or None for never.
        keep_background: If True, the default, a reset without a seed lets the background play on
            with all that it has learned. If False it is replaced, as it always is given a seed.
        render_mode: None, "ansi", "rgb_array" or "human".
    """

    background: Population | None
    observe: Observe
    max_cycles: int | None
    keep_background: bool
    render_mode: str | None


class MatchBatch:
    """`count` games of `n` agents with the same settings, whose episodes start and end together.

    Arrays have a row for each controlled seat, game by game. `bytes_per_seat` is what the
    environment will need, so that too large an environment is refused beforehand.
    """

    def __init__(
        self,
        count: int,
        n: int,
        bytes_per_seat: int,
        /,
        *,
        background: Population | None = None,
        observe: Observe = "history",
        max_cycles: int | None = 1000,
        keep_background: bool = True,
        **settings: Unpack[GameSettings],
    ) -> None:
        if unknown := sorted(settings.keys() - GameSettings.__optional_keys__):
            known = ", ".join(EnvSettings.__annotations__)
            raise TypeError(f"there is no setting {unknown[0]!r}: the settings are {known}")
        self.count = checks.whole("the number of games", count, 1, MAX_GAMES)
        self.game = Game(n, **settings)
        self.background = () if background is None else as_policies(background)
        self.seats = self.game.n - sum(policy.n for policy in self.background)
        if self.seats < 1:
            raise ValueError(
                f"a background of {self.game.n - self.seats} agents leaves none of the "
                f"{self.game.n} seats to control: raise n or shrink the background"
            )
        self.size = self.count * self.seats
        self.observer = Observer(self.game, observe)
        self.set_max_cycles(max_cycles)
        self.set_keep_background(keep_background)
        self._bytes_per_seat = bytes_per_seat + 24 * self.observer.width
        with self.allocating():
            Match(self.game, self.background, 0)  # a background that cannot play says so now
        self.matches: list[Match] = []
        self.cycle = 0
        self.playing = False
        self._addresses = np.zeros(0, np.int64)

    def set_max_cycles(self, cycles: int | None) -> None:
        self.max_cycles = None if cycles is None else checks.whole("max_cycles", cycles, 1)

    def set_keep_background(self, keep: bool) -> None:
        if not isinstance(keep, bool | np.bool_):
            raise TypeError(f"keep_background must be True or False, not {keep!r}")
        self.keep_background = bool(keep)

    def allocating(self) -> AbstractContextManager[None]:
        """Guard a block that allocates for all the games and seats."""
        match = _BYTES_PER_MATCH + footprint(self.game, self.background)
        return checks.allocating(
            self.count * match + self.size * self._bytes_per_seat,
            f"{self.count:,} game(s) of {self.game.n:,} agents with memory {self.game.memory}",
            "use fewer games or agents, or a shorter memory",
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._adopt(self.matches)

    def _adopt(self, matches: list[Match]) -> None:
        addresses = np.array([match.address for match in matches], np.int64)
        self.matches, self._addresses = matches, addresses

    def reset(self, seed: Seeds = None) -> Observations:
        """Start an episode, and return the first observations."""
        has_background = self.seats < self.game.n
        if seed is not None or not self.matches:
            self._start(self._seeds(seed))
        elif not has_background:  # a new history is all that a new game needs
            for match in self.matches:
                match.restart()
        elif not self.keep_background:
            self._start([int(match.rng.integers(2**63)) for match in self.matches])
        for match in self.matches:
            match.clear_statistics()
            match.follow_edits()
        self.cycle, self.playing = 0, True
        return self.observer.at_start([match.state for match in self.matches], self.seats)

    def _seeds(self, seed: Seeds) -> Sequence[Seed]:
        if seed is None:
            return [None] * self.count
        if isinstance(seed, np.random.SeedSequence):
            seed = [seed]
        if not isinstance(seed, list | tuple | range | np.ndarray):
            first = checks.whole("seed", seed)
            return range(first, first + self.count)
        if np.shape(seed) != (self.count,):
            raise ValueError(
                f"seed must be one integer, or a list with a seed for each of the {self.count} "
                f"game(s), not {seed!r}"
            )
        return list(map(seed_sequence, seed))

    def _start(self, seeds: Sequence[Seed]) -> None:
        with self.allocating():
            self._adopt([Match(self.game, self.background, seed) for seed in seeds])

    def started(self) -> list[Match]:
        """The matches, which exist from the first reset."""
        if not self.matches:
            raise RuntimeError("the environment has not been reset: call reset() first")
        return self.matches

    def require_playing(self) -> None:
        if not self.playing:
            self.started()
            raise RuntimeError("the episode is over, or a step of it failed: call reset()")

    def step(self, actions: NDArray[np.int64]) -> tuple[Observations, NDArray[np.float64]]:
        """Play a round and return the observations and rewards. `playing` ends with the episode.

        `actions` must be contiguous, with one item for each row.
        """
        self.require_playing()
        play, observer = step_matches(), self.observer
        observations = np.empty((self.size, observer.width), np.float32)
        rewards = np.empty(self.size)
        self.playing = False  # for good, should a background raise and leave the round half played
        if not play(self._addresses, observer.columns, actions, observations, rewards):
            self.playing = True
            check_each(actions)
        self.cycle += 1
        self.playing = self.max_cycles is None or self.cycle < self.max_cycles
        return observations, rewards

    def statistics(self) -> list[Statistics]:
        """Each game's measures over the episode so far."""
        return [match.statistics() for match in self.started()]

    def summaries(self) -> list[dict[str, float]]:
        """Each game's `SUMMARY`, as plain numbers that any library can carry."""
        return [{name: getattr(game, name) for name in SUMMARY} for game in self.statistics()]
