"""A population that plays on its own, in one compiled loop."""

import copy
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from minority_env import checks
from minority_env._jit.compilation import kernel
from minority_env.engine import interrupts
from minority_env.engine.match import Match, Seed, play_round, table_at
from minority_env.game.policy import Policy, Population, as_policies
from minority_env.game.rules import Game, GameSettings
from minority_env.game.statistics import Statistics

MAX_ROUNDS = 10**18


class Trace(NamedTuple):
    """Consecutive rounds, one row each."""

    actions: NDArray[np.int8]
    """(rounds, n), in seat order; (rounds, 0) if they were not recorded."""
    state: NDArray[np.int64]
    """(rounds,): the state in which each round was played."""
    winner: NDArray[np.int64]
    attendance: NDArray[np.int64]
    cohort_attendance: NDArray[np.int64]
    """(rounds, cohorts)."""
    payoff: NDArray[np.float64]
    """(rounds,): the reward for choosing side 1. Side 0 got the opposite."""

    @property
    def rewards(self) -> NDArray[np.float64]:
        """(rounds, n): what each agent earned."""
        return np.where(self.actions, self.payoff[:, None], -self.payoff[:, None])


@kernel("void(int64, int64)")
def _run(address: int, rounds: int) -> None:
    table = table_at(address)
    for _ in range(rounds):
        play_round(table)


@kernel("void(i8, i8, i8, i1[:, ::1], i8[::1], i8[::1], i8[::1], i8[:, ::1], f8[::1])")
def _record(
    address: int,
    start: int,
    stop: int,
    actions: NDArray[np.int8],
    state: NDArray[np.int64],
    winner: NDArray[np.int64],
    attendance: NDArray[np.int64],
    cohort_attendance: NDArray[np.int64],
    payoff: NDArray[np.float64],
) -> None:
    table = table_at(address)
    for row in range(start, stop):
        outcome = play_round(table)
        state[row], winner[row], payoff[row] = outcome.state, outcome.winner, outcome.payoff
        attendance[row] = outcome.attendance
        for cohort in range(cohort_attendance.shape[1]):
            cohort_attendance[row, cohort] = table.attendances[cohort]
        for seat in range(actions.shape[1]):
            actions[row, seat] = table.actions[seat]


class Simulation:
    """A population playing the Minority Game.

    It can be resumed, copied and pickled at any point: `run(a)` and then `run(b)` play the very
    rounds that `run(a + b)` does. Ctrl-C stops it between two rounds. Runs release the GIL, so
    separate simulations can share the cores from threads.

    Args:
        population: A policy or a list of them. Their cohorts are seated in this order.
        seed: Fixes the whole run. Without it one is drawn, and kept as `seed`.
        **settings: `memory=3`, `capacity=None`, `payoff="sign"`, `history="real"`. See `Game`.
    """

    def __init__(
        self, population: Population, *, seed: Seed = None, **settings: Unpack[GameSettings]
    ) -> None:
        policies = as_policies(population)
        game = Game(sum(policy.n for policy in policies), **settings)
        self.match = Match(game, policies, seed)

    def __repr__(self) -> str:
        return f"<Simulation of {list(self.policies)} in {self.game}, {self.rounds} rounds played>"

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    @property
    def game(self) -> Game:
        return self.match.game

    @property
    def policies(self) -> tuple[Policy, ...]:
        return self.match.policies

    @property
    def cohorts(self) -> tuple[Any, ...]:
        """The agents of each policy, with what they have learned so far."""
        return self.match.cohorts

    @property
    def seats(self) -> tuple[slice, ...]:
        """Each cohort's columns in `Trace.actions`."""
        ends = np.cumsum([0, *(policy.n for policy in self.policies)]).tolist()
        return tuple(map(slice, ends, ends[1:]))

    @property
    def seed(self) -> Seed:
        """A seed that repeats this simulation."""
        seed = self.match.seed
        return seed.entropy if isinstance(seed.entropy, int) and not seed.spawn_key else seed

    @property
    def state(self) -> int:
        """The state in which the next round will be played."""
        return self.match.state

    @property
    def rounds(self) -> int:
        """The number of rounds played so far."""
        return self.match.rounds

    def run(self, rounds: int, *, progress: bool = False) -> Statistics:
        """Play `rounds` rounds in constant memory, and return the statistics of just those."""
        rounds = checks.whole("rounds", rounds, 0, MAX_ROUNDS)
        play, address = _run(), self.match.address
        with self.match.exclusively():
            self.match.clear_statistics()
            self._play(rounds, lambda start, stop: play(address, stop - start), progress)
            return self.match.statistics()

    def record(self, rounds: int, *, actions: bool = True, progress: bool = False) -> Trace:
        """Play `rounds` rounds and return each. `actions=False` saves n bytes a round."""
        rounds = checks.whole("rounds", rounds, 0, MAX_ROUNDS)
        seats, cohorts = self.game.n if actions else 0, len(self.cohorts)
        with checks.allocating(
            rounds * (seats + 8 * (4 + cohorts)),
            f"a trace of {rounds:,} rounds",
            "record fewer at a time, pass actions=False, or use run() for statistics",
        ):
            trace = Trace(
                actions=np.empty((rounds, seats), np.int8),
                state=np.empty(rounds, np.int64),
                winner=np.empty(rounds, np.int64),
                attendance=np.empty(rounds, np.int64),
                cohort_attendance=np.empty((rounds, cohorts), np.int64),
                payoff=np.empty(rounds),
            )
        play, address = _record(), self.match.address
        with self.match.exclusively():
            self._play(rounds, lambda start, stop: play(address, start, stop, *trace), progress)
        return trace

    def _play(self, rounds: int, burst: Callable[[int, int], None], progress: bool) -> None:
        with (
            tqdm(total=rounds, unit=" rounds", unit_scale=True)
            if progress
            else nullcontext() as bar
        ):
            for start, stop in interrupts.bursts(rounds, interrupts.first_burst(self.match)):
                with interrupts.whole_rounds(self.match):
                    burst(start, stop)
                if bar is not None:
                    bar.update(stop - start)
