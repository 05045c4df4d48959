"""A population that plays on its own, in one compiled loop."""

import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Unpack

import numpy as np
from tqdm import tqdm

from minority_env import checks
from minority_env.engine import interrupts
from minority_env.engine.lineup import Lineup
from minority_env.engine.match import Match
from minority_env.engine.recorder import Recorder
from minority_env.engine.seeding import Seed
from minority_env.engine.trace import Trace
from minority_env.game.outcomes import State
from minority_env.game.policy import Policy, Population, as_policies
from minority_env.game.rules import Game, GameSettings
from minority_env.game.statistics import Statistics

if TYPE_CHECKING:
    import xarray

MAX_ROUNDS = 10**18

_Report: TypeAlias = Callable[[int], object] | None
"""What is told of each burst of rounds, to move a progress bar."""


class Simulation:
    """A population playing the Minority Game.

    It can be resumed, copied and pickled at any point: `run(a)` and then `run(b)` play the very
    rounds that `run(a + b)` does. Ctrl-C stops it between two rounds. Runs release the GIL, so
    separate simulations can share the cores from threads.

    Args:
        population: A policy or a list of them. Their cohorts are seated in this order.
        seed: Fixes the whole run. Without it one is drawn, and kept as `seed`.
        **settings: Those of `Game`, such as `memory`, `payoff`, `resources` and `graph`.
    """

    def __init__(
        self, population: Population, *, seed: Seed = None, **settings: Unpack[GameSettings]
    ) -> None:
        policies = as_policies(population)
        game = Game(sum(policy.n for policy in policies), **settings)
        self.match = Match(Lineup(game, policies), seed)

    def __repr__(self) -> str:
        return f"<Simulation of {list(self.policies)} in {self.game}, {self.rounds} rounds played>"

    def __setattr__(self, name: str, value: object) -> None:
        if name == "n" or name in GameSettings.__annotations__:
            raise AttributeError(
                f"{name} is fixed when a simulation is made: to play on with the same agents, "
                f"make Simulation(sim.population(), {name}=...)"
            )
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    @property
    def game(self) -> Game:
        return self.match.lineup.game

    @property
    def policies(self) -> tuple[Policy, ...]:
        return self.match.lineup.policies

    @property
    def cohorts(self) -> tuple[Any, ...]:
        """The agents of each policy, with what they have learned so far."""
        return self.match.cohorts

    @property
    def seats(self) -> tuple[slice, ...]:
        """Each cohort's columns in `Trace.actions`."""
        return tuple(self.match.lineup.seats)

    @property
    def seed(self) -> Seed:
        """A seed that repeats this simulation."""
        seed = self.match.streams.seed
        if isinstance(seed.entropy, int) and not seed.spawn_key:
            return seed.entropy
        return seed

    @property
    def state(self) -> State:
        """The state in which the next round will be played, or in a local game each agent's."""
        return self.match.state

    @property
    def rounds(self) -> int:
        """The number of rounds played so far."""
        return self.match.recent.finished

    def population(self) -> list[Policy]:
        """Return policies that spawn copies of these agents, to play on in another game.

        Actions that still wait for a delayed reward stay behind.
        """
        with self.match.exclusively():
            agents = zip(self.policies, self.cohorts, self.match.lineup.policy_games, strict=True)
            return [policy.carried_on(cohort, game) for policy, cohort, game in agents]

    def run(self, rounds: int, *, progress: bool = False) -> Statistics:
        """Play `rounds` rounds in constant memory, and return the statistics of just those."""
        rounds = checks.whole("rounds", rounds, 0, MAX_ROUNDS)
        with self.match.exclusively(), _progress_bar(rounds, progress) as report:
            return self._measure(rounds, report)

    def track(self, rounds: int, every: int, *, progress: bool = False) -> "xarray.Dataset":
        """Play `rounds` rounds, and return the statistics of each `every` of them.

        The coordinate `round` is the number of rounds played at the end of each window. The last
        window is shorter if `every` does not divide `rounds`.
        """
        import xarray

        rounds = checks.whole("rounds", rounds, 0, MAX_ROUNDS)
        every = checks.whole("every", every, 1)
        self.match.require_rounds(rounds)
        windows = (rounds + every - 1) // every
        with self.match.exclusively():  # Reading the statistics writes to the tally.
            example = self.match.statistics()
        blank = {name: np.asarray(value) for name, value in example.as_dict().items()}
        with checks.allocating(
            windows * sum(8 + value.nbytes for value in blank.values()),
            f"the statistics of {windows:,} windows",
            "make `every` larger",
        ):
            series = {name: np.empty((windows, *x.shape), x.dtype) for name, x in blank.items()}
        with self.match.exclusively(), _progress_bar(rounds, progress) as report:
            before = self.rounds
            for window in range(windows):
                stats = self._measure(min(every, rounds - window * every), report)
                for name, value in stats.as_dict().items():
                    series[name][window] = value
        return xarray.Dataset(
            {name: (("round", *example.DIMENSIONS[name]), series[name]) for name in series},
            {"round": before + series["rounds"].cumsum()},
        )

    def record(self, rounds: int, *, actions: bool = True, progress: bool = False) -> Trace:
        """Play `rounds` rounds and return each. `actions=False` leaves out the large part."""
        rounds = checks.whole("rounds", rounds, 0, MAX_ROUNDS)
        recorder = Recorder(self.match, rounds, actions)
        with self.match.exclusively(), _progress_bar(rounds, progress) as report:
            interrupts.play(self.match, rounds, recorder.play, report)
        return recorder.trace()

    def _measure(self, rounds: int, report: _Report) -> Statistics:
        self.match.tally.clear()
        interrupts.play(self.match, rounds, self.match.play, report)
        return self.match.statistics()


def _progress_bar(rounds: int, wanted: bool) -> AbstractContextManager[_Report]:
    """Return a context that gives the function which moves the bar, or None if there is no bar."""
    if not wanted or sys.stderr is None:  # There is no standard error under pythonw.
        return nullcontext()
    return _shown_bar(rounds)


@contextmanager
def _shown_bar(rounds: int) -> Iterator[_Report]:
    with tqdm(total=rounds, unit=" rounds", unit_scale=True) as bar:
        yield bar.update
