"""The parts that a kind of game gives to the engine, each as a protocol.

Two rows of a match appear throughout. `now` is the round being played. `paid` is the round whose
actions `now` pays, which is `now` itself unless the game has a delay.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._support.arrays import Floats, Integers
from minority_env.game.columns import Row
from minority_env.game.outcomes import AnyOutcome, State
from minority_env.game.sums import Sums

if TYPE_CHECKING:
    from minority_env.game.rules import Game

Actions: TypeAlias = Integers | lanes.Packed
"""A cohort's actions: a number for each agent, or a bit for each."""


class Place(NamedTuple):
    """Where a cohort sits, and how it plays."""

    seats: slice
    game: Game
    """The game with the payoff by which this cohort is paid."""
    packed: bool
    """Whether the cohort hands in its actions as bits, and wants them back so."""
    policy: object
    """What an error calls the cohort."""

    @property
    def size(self) -> int:
        """The number of agents in the cohort."""
        return int(self.seats.stop - self.seats.start)


class Recording(NamedTuple):
    """The arrays of a trace while they are written, each with a row for each round.

    A game has one group, or on a graph one for each agent. An axis of agents or groups is empty if
    it is not recorded.
    """

    state: NDArray[np.int64]
    """(rounds, 1), or in a local game (rounds, agents)."""
    winner: NDArray[np.int64]
    """(rounds, groups)."""
    attendance: NDArray[np.int64]
    """(rounds, resources, groups). Of two sides, only side 1's is recorded."""
    cohort_attendance: NDArray[np.int64]
    """(rounds, cohorts, resources). Of two sides, only side 1's is recorded."""
    payoff: Floats
    """(rounds, sides or resources, groups)."""
    capacity: NDArray[np.int64]
    """(rounds,)."""
    paid: Floats
    """(rounds, agents): what each agent was paid."""
    demand: Floats
    """(rounds, 1) in a market, as are the next three, and otherwise (rounds, 0)."""
    volume: Floats
    returns: Floats
    log_price: Floats
    stakes: Floats
    """(rounds, agents) in a market."""


class Referee(Protocol):
    """The compiled part that counts the actions, names the winner, pays, and keeps the sums."""

    def decide(self, now: Row, rng: np.random.Generator) -> None:
        """Count the actions that the cohorts have handed in, and work out the winner and pay."""

    def add_to_sums(self, now: Row, paid: Row) -> None:
        """Add the round to the tally, once the cohorts have learned from it."""

    def outcome(self, now: Row) -> AnyOutcome:
        """Return the round just played, under the game's own payoff. Its two states are 0."""

    def waste(self, now: Row) -> float:
        """Return the waste of the round just played."""

    def take_controlled(self, now: Row, actions: Integers) -> None:
        """Write down the actions of the controlled seats, which are known to be legal."""

    def write_pay(self, now: Row, paid: Row, cohort: int, rewards: Floats) -> None:
        """Fill `rewards` with what the round just played paid to each agent of a cohort."""

    def last_actions(self, now: Row) -> Integers:
        """Return each seat's action, in an array that is valid until the referee's next call."""

    def record(self, now: Row, recording: Recording, row: int) -> None:
        """Write the round's winners, attendances and payoffs into a row of `recording`."""


class Desk(Protocol):
    """The compiled part at which one cohort hands in its actions and reads what came of them.

    The desk of a kind that `has_stakes` also has `take_stakes(stakes)`, which follows the actions.
    """

    @property
    def action_count(self) -> int:
        """The number of actions that an agent chooses from."""

    @property
    def size(self) -> int:
        """The number of agents in the cohort."""

    @property
    def played(self) -> Actions:
        """The cohort's actions in the row `now`."""

    @property
    def paid_actions(self) -> Actions:
        """The cohort's actions in the row `paid`."""

    def take_array(self, chosen: NDArray[np.number]) -> bool:
        """Write an array of actions into `now` and count them. Return whether they are legal."""

    def take_words(self, words: NDArray[np.int64]) -> bool:
        """Do as `take_array` does, for actions that are given as bits."""

    def take_checked(self, chosen: NDArray[np.number]) -> None:
        """Do as `take_array` does, with NumPy, for legal actions from a plain Python cohort."""

    def outcome(
        self, now: Row, state: State, next_state: State, own_payoff_decides: bool
    ) -> AnyOutcome:
        """Return the round `now` in these states, with the rewards of the cohort's own payoff.

        The winner is the game's, unless `own_payoff_decides` it.
        """

    def paid_rewards(self, outcome: AnyOutcome) -> Floats:
        """Return what `outcome` pays each agent for its paid action. Only Python calls this."""


class Tally(Protocol):
    """The arrays that a referee writes, as a NamedTuple. They are pickled with their match.

    Most are sums. A game in groups keeps the rewards of its last round here too.
    """

    def clear(self) -> None:
        """Forget the rounds that have been summed."""


class Office(Protocol):
    """The Python object that makes a match's referee and desks, and keeps their addresses alive.

    Addresses mean nothing in another process, so a copy of a match opens an office of its own.
    """

    @property
    def referee(self) -> Referee: ...

    @property
    def calls_python(self) -> bool:
        """Whether the referee may call plain Python during a round."""

    def desk(self, cohort: int) -> Desk:
        """Make the desk of the cohort with this number."""

    def last_winners(self) -> Integers:
        """Return a copy of the last round's winner in each group."""

    def sums(self) -> Sums:
        """Return a copy of the sums over the rounds since the tally was cleared."""

    def recompile_if_edited(self) -> None:
        """Compile again any code of the user's that the referee calls, if it has changed."""
