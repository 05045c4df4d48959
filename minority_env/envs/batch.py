"""Matches that play in step, over arrays. Every environment adapts these to its library."""

import math
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeAlias, Unpack

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from minority_env import checks
from minority_env._jit.native import Handle, writable
from minority_env.benchmark.scenarios import Scenario
from minority_env.engine.match import Match, Seed, footprint, seed_sequence
from minority_env.engine.simulation import MAX_ROUNDS, settle
from minority_env.envs.actions import Choices
from minority_env.envs.observations import (
    Observations,
    Observe,
    Observer,
    columns_for,
    coming_capacities,
    digits_of,
)
from minority_env.envs.settings import DEFAULT_CYCLES
from minority_env.envs.stepping import Episode, add_wastes, step, write_states
from minority_env.envs.threads import MAX_THREADS, share
from minority_env.game.policy import Population, as_policies
from minority_env.game.registry import policy_class
from minority_env.game.rules import Game, GameSettings
from minority_env.game.schedule import Schedule
from minority_env.game.statistics import Statistics, dimensions_of

MAX_GAMES = 100_000
_BYTES_PER_MATCH = 8_000  # Python's objects and the random streams
# The statistics that an episode's last info holds, where they are single numbers.
_SUMMARY = "waste", "mean_attendance", "volatility", "variance", "utilization"

Seeds: TypeAlias = Seed | Sequence[Seed] | NDArray[np.integer]


class MatchBatch:
    """`count` games of `n` agents with the same settings, whose episodes start and end together.

    Arrays have a row for each controlled seat, game by game. `bytes_per_seat` is what the
    environment will need, so that too large an environment is refused beforehand.
    """

    matches: list[Match]
    _public: Observations

    def __init__(
        self,
        count: int,
        n: int,
        bytes_per_seat: int,
        /,
        *,
        scenario: Scenario | None = None,
        background: Population | None = None,
        burn_in: int = 0,
        observe: Observe = "history",
        team_reward: bool = False,
        max_cycles: int | None = DEFAULT_CYCLES,
        keep_background: bool = True,
        threads: int = 1,
        **settings: Unpack[GameSettings],
    ) -> None:
        self.count = checks.whole("the number of games", count, 1, MAX_GAMES)
        self.scenario, self.game = scenario, Game(n, **settings)
        self.background = () if background is None else as_policies(background)
        self.seats = self.game.n - sum(policy.n for policy in self.background)
        if self.seats < 1:
            raise ValueError(
                f"a background of {self.game.n - self.seats} agents leaves none of the "
                f"{self.game.n} seats to control: raise n or shrink the background"
            )
        self.size = self.count * self.seats
        self.choices = Choices(self.game.actions)
        self.observer = Observer(self.game, observe, self.seats)
        self._shape = self.size, self.observer.width
        self.team_reward = checks.flag("team_reward", team_reward)
        self.burn_in = checks.whole("burn_in", burn_in, 0, MAX_ROUNDS)
        self.threads = min(checks.whole("threads", threads, 1, MAX_THREADS), self.count)
        self.set_max_cycles(max_cycles)
        self.set_keep_background(keep_background)
        self._bytes = self.count * (_BYTES_PER_MATCH + footprint(self.game, self.background))
        self._bytes += self.size * (bytes_per_seat + 24 * self.observer.width)
        with self.allocating():
            Match(self.game, self.background, 0)  # a background that cannot play says so now
        self._by_state, self.cycle = self.observer.by_state(), 0
        self.playing = self._half_played = False
        self._lock = threading.Lock()
        self._adopt([])

    def set_max_cycles(self, cycles: int | None) -> None:
        self.max_cycles = None if cycles is None else checks.whole("max_cycles", cycles, 1)

    def set_keep_background(self, keep: bool) -> None:
        self.keep_background = checks.flag("keep_background", keep)

    def allocating(self) -> AbstractContextManager[None]:
        """Guard a block that allocates for all the games and seats."""
        return checks.allocating(
            self._bytes,
            f"{self.count:,} game(s) of {self.game.n:,} agents with memory {self.game.memory}",
            "use fewer games, agents or features, or a shorter memory",
        )

    def _alone(self) -> threading.Lock:
        """To be held while the matches are used: compiled code has no GIL to protect them."""
        if self._lock.locked():
            raise RuntimeError("this environment is in use: give each thread one of its own")
        return self._lock

    def __getstate__(self) -> dict[str, Any]:
        with self._alone():
            return vars(self) | {"_lock": None, "_episode": None, "_step": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock(), _by_state=state["_by_state"].copy())
        self._adopt(self.matches, self._public)

    def _adopt(self, matches: list[Match], public: Observations | None = None) -> None:
        if public is None:
            public = self.observer.public_rows([match.rounds for match in matches])
        observer, self._public = self.observer, writable(public)
        self._addresses = np.array([match.address for match in matches], np.int64)
        seen = observer.plan, observer.digits, observer.neighbors, self._by_state, self._public
        episode = Episode(self._addresses, *seen, self.game.n, self.choices.count, self.team_reward)
        self.matches, self._episode = matches, Handle(episode)
        self._step: Any = step(matches[0].layout) if matches else None

    def reset(self, seed: Seeds = None) -> Observations:
        """Start an episode, and return the first observations."""
        seeds = self._seeds(seed)
        with self._alone():
            # Should this fail, no half-made match is left to play.
            last, self.matches, self.cycle, self.playing = self.matches, [], 0, False
            self._adopt(self._next_matches(last, seeds))
            self.matches[0].confirm_payoffs()
            for match in self.matches:
                match.follow_edits()
            self.playing, self._half_played = True, False
            return self.observer.openings(self._public, [match.state for match in self.matches])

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
        return [None if each is None else seed_sequence(each) for each in seed]

    def _next_matches(self, last: list[Match], seeds: Sequence[Seed]) -> list[Match]:
        """A game with a seed starts afresh. One without carries on from its `last` match."""
        drawn: dict[int, Seed] = {}
        matches: dict[int, Match] = {}
        crowded = self.seats < self.game.n
        for game, seed in enumerate(seeds):
            if seed is not None or not last:
                drawn[game] = seed
            elif not crowded and not self.burn_in:  # a new history is all that a new game needs
                matches[game] = last[game]
                last[game].restart()
            elif crowded and self.keep_background and not self._half_played:
                matches[game] = last[game]
                last[game].clear_statistics()
            else:
                drawn[game] = int(last[game].rng.integers(2**63))
        spare = [match for game, match in enumerate(last) if game not in matches]
        if drawn:
            with self.allocating():
                matches.update(zip(drawn, self._new([*drawn.values()], spare), strict=True))
        return [matches[game] for game in range(self.count)]

    def _new(self, seeds: Sequence[Seed], spare: list[Match]) -> list[Match]:
        """A settled match for each seed. Using up `spare` ones is quicker than making them."""
        if matches := spare[: len(seeds)]:
            Match.reseed(matches, seeds[: len(matches)])
        matches += [Match(self.game, self.background, seed) for seed in seeds[len(matches) :]]

        def settle_range(first: int, stop: int) -> None:
            for match in matches[first:stop]:
                settle(match, policy_class("coin-flip")(self.seats), self.burn_in)
                match.clear_statistics()

        if self.burn_in:
            share(settle_range, len(matches), self.threads)
        return matches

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
        with self._alone():
            if not self.playing:
                self.require_playing()
            play, episode = self._step, self._episode.address
            observations = np.empty(self._shape, np.float32)
            rewards = np.empty(self.size)
            try:
                if self.threads == 1:
                    legal = play(episode, actions, observations, rewards, 0, self.count)
                else:
                    work = partial(play, episode, actions, observations, rewards)
                    legal = all(share(work, self.count, self.threads))
            except BaseException:
                self.playing, self._half_played = False, True
                raise
            if not legal:
                self.choices.check_each(actions)
            self.cycle += 1
            self.playing = self.max_cycles is None or self.cycle < self.max_cycles
            return observations, rewards

    @property
    def _state_width(self) -> int:
        game, (_, action, digit) = self.game, columns_for(self.game)
        histories = game.memory * digit * (game.n if game.local else 1)
        return histories + game.n * action + isinstance(game.capacity, Schedule)

    def state_space(self) -> "Box[np.float32]":
        """The space of one row of `states`."""
        return Box(-1, 1, (self._state_width,))

    def states(self) -> Observations:
        """(games, width): the histories, every seat's last action, and a capacity that moves."""
        game, shape = self.game, (self.count, self._state_width)
        _, action, digit = columns_for(game)
        with self._alone():
            matches = self.started()
            with checks.allocating(4 * math.prod(shape), "the states", "use fewer games or agents"):
                states = np.zeros(shape, np.float32)
            columns = digits_of(game), game.memory, digit, action
            write_states(matches[0].layout)(self._addresses, *columns, self.cycle > 0, states)
            if isinstance(game.capacity, Schedule):
                states[:, -1] = coming_capacities(game, [match.rounds for match in matches])
            return states

    def statistics(self) -> list[Statistics]:
        """Each game's measures over the episode so far."""
        with self._alone():
            return [match.statistics() for match in self.started()]

    def add_wastes(self, sums: NDArray[np.float64]) -> None:
        """Add to each game's sum its waste in the last round."""
        n, groups = self.game.n, self.game.n if self.game.graph else 1
        with self._alone():
            add_wastes(self.matches[0].layout)(self._addresses, n, groups, sums)

    def summaries(self) -> list[dict[str, float]]:
        """Each game's chief measures, as plain numbers that any library can carry."""
        axes = dimensions_of(self.game)
        names = [name for name in _SUMMARY if axes.get(name) == ()]
        return [{name: getattr(game, name) for name in names} for game in self.statistics()]
