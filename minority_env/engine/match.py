"""One game in progress."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from minority_env import checks
from minority_env._jit.native import NumbaType, borrow, writable
from minority_env._jit.specializing import kernel_for_layout
from minority_env._support.arrays import Integers
from minority_env.engine import inlining
from minority_env.engine.board import play_round
from minority_env.engine.histories import first_state
from minority_env.engine.lineup import Lineup, spawn
from minority_env.engine.locks import UseLock
from minority_env.engine.rounds import empty_rounds, rounds_footprint
from minority_env.engine.seeding import Seed, Streams
from minority_env.engine.wiring import Wiring
from minority_env.game.cohorts import Cohort
from minority_env.game.outcomes import State
from minority_env.game.statistics import Statistics, statistics_class

_IN_USE = (
    "this game is already running: give each thread one of its own, and copy or pickle it "
    "between runs"
)


class Match:
    """All that changes while a game is played. A simulation has one, and an environment many.

    Attributes:
        lineup: Who sits where.
        streams: The random generators.
        cohorts: The agents of each policy, with what they have learned so far.
        recent: The rows of the latest rounds.
        tally: The sums behind the statistics.
        wiring: The addresses by which compiled code reaches all of those.
    """

    def __init__(self, lineup: Lineup, seed: Seed = None) -> None:
        game = lineup.game
        self._lock = UseLock(_IN_USE)
        self.lineup = lineup
        self.streams = Streams(seed, len(lineup.policies))
        with checks.allocating(
            footprint(lineup),
            f"tables for {game.n:,} agents with memory {game.memory}",
            "use fewer agents, strategies or resources, or a shorter memory or delay",
        ):
            self.cohorts = tuple(
                map(spawn, lineup.policies, lineup.policy_games, self.streams.of_cohorts)
            )
            self._places = lineup.places(self.cohorts)
            self.recent = empty_rounds(game, game.kind.row_width(game, self._places))
            self.tally = game.kind.new_tally(game, self._places)
        self.restart()
        self._wire()

    def _wire(self) -> None:
        self.wiring = Wiring(
            self.lineup, self._places, self.recent, self.tally, self.streams.of_game
        )
        self.wiring.connect_all(self.cohorts, self.streams.of_cohorts)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock.exclusive():
            return {name: value for name, value in vars(self).items() if name != "wiring"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.recent = writable(self.recent)
        self.cohorts = writable(self.cohorts)
        self.tally = writable(self.tally)
        self._wire()

    def restart(self) -> None:
        """Go back to round 0, with a new history and no pay due. Cohorts stay as they are."""
        game = self.lineup.game
        self.recent.restart(game, first_state(game, self.streams.of_game), len(self._places))
        self.tally.clear()

    def replace_cohorts(self, cohorts: Sequence[Cohort]) -> None:
        """Let these new cohorts play, one for each policy, and drop any substitutes."""
        self.cohorts = tuple(cohorts)
        if not self.wiring.swap_cohorts(self.cohorts):
            self.wiring.connect_all(self.cohorts, self.streams.of_cohorts)

    def substitute(self, number: int, cohort: Cohort) -> None:
        """Let `cohort` play for the cohort with this number, and draw from that one's stream.

        That lasts until the match is reseeded. `cohorts` stays as it is, and a copy of the match
        has no substitutes.
        """
        index = number - self.lineup.first_policy
        policy, rng = self.lineup.policies[index], self.streams.of_cohorts[index]
        self.wiring.substitute(number, self.wiring.connect(number, policy, cohort, rng))

    def recompile_if_edited(self) -> None:
        """Compile again any cohort or payoff of the user's whose code or globals have changed."""
        if self.wiring.has_users_code:
            self.wiring.connect_all(self.cohorts, self.streams.of_cohorts)
        self.wiring.office.recompile_if_edited()

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Hold the match for one thread, once it is known to be fit to play on."""
        with self._lock.exclusive():
            if self.recent.half_learned:
                raise RuntimeError(
                    "an error in `learn`, `after_round` or `after_pay` left a round half learned: "
                    "make a new simulation"
                )
            self.lineup.confirm_payoffs()
            self.recompile_if_edited()
            yield

    @property
    def rounds_left(self) -> float:
        """The number of rounds that can still be played. Only an outside series limits it."""
        game = self.lineup.game
        return game.kind.most_rounds(game) - self.recent.finished

    def require_rounds(self, rounds: int) -> None:
        """Refuse to start on `rounds` more rounds unless all of them can be played."""
        if rounds > self.rounds_left:
            raise ValueError(
                f"the market's outside series has {self.rounds_left:,} rounds left after the "
                f"{self.recent.finished:,} played, and not {rounds:,}: play fewer rounds, or give "
                "it a longer series"
            )

    def play(self, rounds: int) -> None:
        """Play `rounds` rounds in one compiled call, by the quickest loop."""
        board = inlining.quickest_board(self.lineup, self.wiring, self.recent.finished)
        _play_rounds(board.layout)(board.address, rounds)

    def play_without_inlining(self, rounds: int) -> None:
        """Play as `play` does, but never compile a loop for these particular cohorts."""
        board = self.wiring.handle
        _play_rounds(board.layout)(board.address, rounds)

    @property
    def state(self) -> State:
        """The state in which the next round will be played, or in a local game each agent's."""
        state = self.wiring.board.history.coming(self.recent.now)
        return state.astype(np.int64) if isinstance(state, np.ndarray) else state

    def last_winners(self) -> Integers:
        """Return the last round's winner in each group: one, or on a graph one for each agent."""
        return self.wiring.office.last_winners()

    def statistics(self) -> Statistics:
        """Return the measures of the rounds since the tally was cleared."""
        lineup = self.lineup
        return statistics_class(lineup.game)(
            lineup.game,
            np.array(lineup.sizes),
            lineup.points_per_reward,
            self.wiring.office.sums(),
            any(lineup.sees_more),
        )


def reseed(matches: Sequence[Match], seeds: Sequence[Seed]) -> None:
    """Start matches of one lineup again as `Match(lineup, seed)` would, but on the same boards.

    Each stage is done for all the matches before the next, which is measurably quicker.
    """
    lineup = matches[0].lineup
    for match, seed in zip(matches, seeds, strict=True):
        match.streams.reseed(seed)
    by_policy = [
        [
            spawn(policy, lineup.policy_games[index], each.streams.of_cohorts[index])
            for each in matches
        ]
        for index, policy in enumerate(lineup.policies)
    ]
    for position, match in enumerate(matches):
        match.replace_cohorts([cohorts[position] for cohorts in by_policy])
    for match in matches:
        match.restart()


def footprint(lineup: Lineup) -> int:
    """Return the most bytes that a match needs, with one set of statistics."""
    game = lineup.game
    cohorts = len(lineup.seats)
    shared = rounds_footprint(game, cohorts) + game.kind.footprint(game, cohorts)
    return shared + sum(policy.footprint(game) for policy in lineup.policies)


TYPE: NumbaType = None  # `kernel_for_layout` sets this to the type of the board.


@kernel_for_layout("void(int64, int64)")
def _play_rounds(address: int, rounds: int) -> None:
    board = borrow(address, TYPE)
    for _ in range(rounds):
        play_round(board)
