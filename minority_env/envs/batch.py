"""Matches that play in step, over arrays. Every environment adapts these to its library."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._jit.native import Handle, writable
from minority_env._support.arrays import Floats
from minority_env.benchmark.scenarios import Scenario
from minority_env.engine import interrupts
from minority_env.engine.lineup import Lineup
from minority_env.engine.locks import UseLock
from minority_env.engine.match import Match, footprint, reseed
from minority_env.engine.seeding import Seed, seed_sequence
from minority_env.engine.simulation import MAX_ROUNDS
from minority_env.engine.stand_ins import settle, standing_in
from minority_env.envs import stepping
from minority_env.envs.actions import Choices
from minority_env.envs.features import Observe
from minority_env.envs.global_state import states_of
from minority_env.envs.observations import Observations, Observer
from minority_env.envs.settings import DEFAULT_CYCLES
from minority_env.envs.shared_calls import SharedCall, shared_calls
from minority_env.envs.threads import MAX_THREADS, share
from minority_env.game.policy import Policy, Population, as_policies
from minority_env.game.registry import policy_class
from minority_env.game.rules import Game, GameSettings
from minority_env.game.statistics import Statistics, dimensions_of

MAX_GAMES = 100_000

_BYTES_PER_MATCH = 8_000
"""What Python's objects and the random streams take."""

_BYTES_PER_COLUMN = 24
"""A seat's column stands as float32 in the observations of two steps, and in spaces' bounds."""

_SUMMARY = "waste", "mean_attendance", "volatility", "variance", "utilization"
"""The measures that an episode's last info holds, in a game where they are single numbers."""

Seeds: TypeAlias = Seed | Sequence[Seed] | NDArray[np.integer]


class MatchBatch:
    """`count` games of `n` agents with the same settings, whose episodes start and end together.

    Arrays have a row for each controlled seat, game by game. `bytes_per_seat` is what the
    environment will need, so that too large an environment is refused beforehand.

    Attributes:
        seat_count: The number of controlled seats in one game.
        size: The number of controlled seats in all the games.
        matches: One for each game, from the first reset on.
        cycle: The number of rounds played in this episode.
        playing: Whether an episode has begun and not yet ended.
    """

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
        self.scenario = scenario
        self.game = Game(n, **settings)
        self.background = () if background is None else as_policies(background)
        self.seat_count = self.game.n - sum(policy.n for policy in self.background)
        if self.seat_count < 1:
            raise ValueError(
                f"a background of {self.game.n - self.seat_count} agents leaves none of the "
                f"{self.game.n} seats to control: raise n or shrink the background"
            )
        self.size = self.count * self.seat_count
        self.choices = Choices(self.game.actions)
        self.observer = Observer(self.game, observe, self.seat_count)
        self.team_reward = checks.flag("team_reward", team_reward)
        self.burn_in = checks.whole("burn_in", burn_in, 0, MAX_ROUNDS)
        self.threads = min(checks.whole("threads", threads, 1, MAX_THREADS), self.count)
        self.set_max_cycles(max_cycles)
        self.set_keep_background(keep_background)
        self.lineup = Lineup(self.game, self.background)
        self._bytes = self.count * (_BYTES_PER_MATCH + footprint(self.lineup))
        self._bytes += self.size * (bytes_per_seat + _BYTES_PER_COLUMN * self.observer.width)
        with self.allocating():
            Match(self.lineup, 0)  # A background that cannot play says so now.
        self.cycle = 0
        self.playing = False
        self._lock = UseLock("this environment is in use: give each thread one of its own")
        self._rows_by_state = self.observer.rows_by_state()
        self._shared_calls: list[SharedCall] = []
        self._adopt([], self.observer.public_rows([]))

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

    def __getstate__(self) -> dict[str, Any]:
        with self._lock.exclusive():
            return vars(self) | {"_episode": None, "_step": None, "_shared_calls": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rows_by_state = writable(self._rows_by_state)
        self._shared_calls = shared_calls(self.matches)
        self._adopt(self.matches, writable(self._public))

    def _adopt(self, matches: list[Match], public: Observations) -> None:
        """Play these matches from now on. `public` holds what the seats of each have seen."""
        self.matches = matches
        self._public = public
        self._boards = np.array([match.wiring.handle.address for match in matches], np.int64)
        episode = stepping.Episode(
            boards=self._boards,
            plan=self.observer.plan,
            rows_by_state=self._rows_by_state,
            public=public,
            n=self.game.n,
            action_count=self.choices.count,
            team_reward=self.team_reward,
        )
        self._episode = Handle(episode)
        if matches:
            self._step = stepping.step(matches[0].wiring.handle.layout)

    def reset(self, seed: Seeds = None) -> Observations:
        """Start an episode, and return the first observations."""
        seeds = self._seeds(seed)
        with self._lock.exclusive():
            # The old matches are let go first, so that a failure leaves no half-made one to play.
            last = self.matches
            self.matches = []
            self.cycle = 0
            self.playing = False
            matches = self._next_matches(last, seeds)
            rounds = [match.recent.finished for match in matches]
            self._adopt(matches, self.observer.public_rows(rounds))
            self.lineup.confirm_payoffs()
            for match in matches:
                match.recompile_if_edited()
            calls_python = any(match.wiring.calls_python for match in matches)
            self._calls_python = calls_python or bool(self._shared_calls)
            self._most_cycles = min(match.rounds_left for match in matches)
            self.playing = True
            return self.observer.openings(self._public, [match.state for match in matches])

    def _seeds(self, seed: Seeds) -> Sequence[Seed]:
        """Return a seed, or None, for each game."""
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
        """Return the next episode's matches. docs/architecture.md has a table of the cases."""
        matches: dict[int, Match] = {}
        new_seeds: dict[int, Seed] = {}
        has_background = self.seat_count < self.game.n
        for index, seed in enumerate(seeds):
            if seed is not None or not last:
                new_seeds[index] = seed
            elif not has_background and not self.burn_in:
                last[index].restart()  # A new history is all that such a game needs.
                matches[index] = last[index]
            elif has_background and self.keep_background and not last[index].recent.half_learned:
                last[index].tally.clear()
                matches[index] = last[index]
            else:
                new_seeds[index] = int(last[index].streams.of_game.integers(2**63))
        with self.allocating():
            if not last:
                matches = {index: Match(self.lineup, seed) for index, seed in new_seeds.items()}
            elif new_seeds:
                matches |= {index: last[index] for index in new_seeds}
                reseed([last[index] for index in new_seeds], list(new_seeds.values()))
        if new_seeds and self.burn_in:
            self._burn_in([matches[index] for index in new_seeds])
        in_order = [matches[index] for index in range(self.count)]
        if new_seeds:
            self._shared_calls = shared_calls(in_order)
        return in_order

    def _burn_in(self, matches: list[Match]) -> None:
        """Play the burn-in of new matches, with coin flippers in the controlled seats."""
        flippers = policy_class("coin-flip")(self.seat_count)
        if calls := shared_calls(matches):
            self._settle_in_step(matches, flippers, calls)
        else:
            self._settle_each(matches, flippers)
        for match in matches:
            match.tally.clear()

    def _settle_each(self, matches: list[Match], stand_in: Policy) -> None:
        """Play each match's whole burn-in before the next, which keeps its arrays in the cache."""

        def settle_range(first: int, stop: int) -> None:
            for match in matches[first:stop]:
                settle(match, stand_in, self.burn_in)

        share(settle_range, len(matches), self.threads)

    def _settle_in_step(
        self, matches: list[Match], stand_in: Policy, calls: list[SharedCall]
    ) -> None:
        """Play the burn-in a round at a time, since each round needs a call for all the matches."""

        def play_range(first: int, stop: int) -> None:
            for match in matches[first:stop]:
                match.play_without_inlining(1)

        with ExitStack() as stack:
            for match in matches:
                match.require_rounds(self.burn_in)
                stack.enter_context(standing_in(match, stand_in))
            for _ in range(self.burn_in):
                for call in calls:
                    call.ask()
                share(play_range, len(matches), self.threads)

    def require_matches(self) -> list[Match]:
        """Return the matches, which exist from the first reset."""
        if not self.matches:
            raise RuntimeError("the environment has not been reset: call reset() first")
        return self.matches

    def require_playing(self) -> None:
        """Refuse to play unless an episode is under way."""
        if not self.playing:
            self.require_matches()
            raise RuntimeError("the episode is over, or a step of it failed: call reset()")

    def step(self, actions: NDArray[np.int64]) -> tuple[Observations, Floats]:
        """Play a round and return the observations and rewards. `playing` ends with the episode.

        `actions` must be contiguous, with one item for each row.
        """
        with self._lock.exclusive():
            if not self.playing:  # Testing this first spares a call in every step.
                self.require_playing()
            if self.cycle >= self._most_cycles:
                for match in self.matches:
                    match.require_rounds(1)
            episode = self._episode.address
            observations = np.empty((self.size, self.observer.width), np.float32)
            rewards = np.empty(self.size)
            try:
                if self.threads == 1 and not self._calls_python:
                    legal = self._step(episode, actions, observations, rewards, 0, self.count)
                else:
                    legal = self._step_with_python(actions, observations, rewards)
            except BaseException:
                self.playing = False  # Some games may have played the round, and others not.
                raise
            if not legal:
                self.choices.check_each(actions)  # This raises, and names the action.
            self.cycle += 1
            self.playing = self.max_cycles is None or self.cycle < self.max_cycles
            return observations, rewards

    def _step_with_python(
        self, actions: NDArray[np.int64], observations: Observations, rewards: Floats
    ) -> bool:
        """Do as `stepping.step` does, where the step needs threads or calls plain Python."""
        if self._shared_calls and not 0 <= actions.min() <= actions.max() < self.choices.count:
            return False  # The calls would move the agents' memories on.
        work = partial(self._step, self._episode.address, actions, observations, rewards)
        with interrupts.ctrl_c_deferred() if self._calls_python else nullcontext():
            for call in self._shared_calls:
                call.ask()
            return all(share(work, self.count, self.threads))

    def states(self) -> Observations:
        """Return each game's `global_state`."""
        with self._lock.exclusive():
            return states_of(self.require_matches(), self._boards, played=self.cycle > 0)

    def statistics(self) -> list[Statistics]:
        """Return each game's measures over the episode so far."""
        with self._lock.exclusive():
            return [match.statistics() for match in self.require_matches()]

    def add_wastes(self, sums: Floats) -> None:
        """Add to each game's sum its waste in the last round."""
        with self._lock.exclusive():
            stepping.add_wastes(self.matches[0].wiring.handle.layout)(self._boards, sums)

    def summaries(self) -> list[dict[str, float]]:
        """Return each game's chief measures, as plain numbers that any library can carry."""
        axes = dimensions_of(self.game)
        names = [name for name in _SUMMARY if axes.get(name) == ()]
        return [{name: getattr(stats, name) for name in names} for stats in self.statistics()]
