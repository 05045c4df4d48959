"""What each kind of game must say about itself."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from minority_env._support.arrays import Floats, Integers
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Office, Place, Tally
from minority_env.game.payoffs import PayoffFunction
from minority_env.game.schedule import Schedule
from minority_env.game.sums import StateSums

if TYPE_CHECKING:
    from minority_env.game.rules import Game, PayoffRule


@dataclass(frozen=True)
class Kind(ABC):
    """A way of counting and paying the agents. `game.kind` is one of these.

    A kind has no state. `Game` asks it about the rules, and a match asks it for a referee.
    """

    name: ClassVar[str]

    has_capacity: ClassVar[bool] = False
    """Whether side 1 has one capacity for the whole game."""

    has_group_per_agent: ClassVar[bool] = False
    """Whether each agent has an attendance, a winner and rewards of its own."""

    has_stakes: ClassVar[bool] = False
    """Whether each agent counts, and is paid, by a stake that its cohort may set."""

    outcomes_can_be_cached: ClassVar[bool] = False
    """Whether an outcome follows from the first columns of its row, and so may be remembered."""

    refused_measures: ClassVar[Mapping[str, str]] = {}
    """The measures that have no meaning in this kind of game, each with the reason."""

    own_features: ClassVar[frozenset[str]] = frozenset()
    """The features that a seat may observe in this kind of game, but not in every kind."""

    why_no_attractor: ClassVar[str | None] = "this kind of game has no attractor to find"
    """Why `find_attractor` cannot search this kind of game, or None if it can."""

    # The rules

    def check_settings(self, game: Game) -> None:  # noqa: B027
        """Refuse a game whose `resources`, `graph` or `watch` do not go with this kind."""

    @abstractmethod
    def checked_capacity(self, capacity: int | Schedule | None, n: int) -> int | Schedule | None:
        """Return the game's capacity, given the one that the user set or None."""

    @abstractmethod
    def payoff_rule(self, game: Game, payoff: str | PayoffFunction) -> PayoffRule:
        """Return `payoff` as compiled code reads it, or refuse it with the reason."""

    def confirm_payoff(self, game: Game) -> None:  # noqa: B027
        """Refuse to play on if the payoff function no longer agrees with `game.payoff_rule`."""

    def packs_actions(self, game: Game) -> bool:
        """Return whether a cohort may hand in its actions as one bit each."""
        return False

    def group_sizes(self, game: Game) -> int | Integers:
        """Return the size of the group in which each agent of `game.seats` plays."""
        return game.n

    @abstractmethod
    def points_per_reward(self, game: Game) -> float | Floats:
        """Return how many of an outcome's points make a reward of 1."""

    @abstractmethod
    def has_whole_points(self, game: Game) -> bool:
        """Return whether an outcome's points are always whole numbers."""

    @abstractmethod
    def reward_range(self, game: Game) -> tuple[float, float]:
        """Return the least and the most that an action can pay."""

    def reward_scale(self, game: Game) -> tuple[float, float]:
        """Return the rewards that a learner may take for the least and the most.

        They are the `reward_range`, unless only stakes above 1 could reach that.
        """
        return game.reward_range

    def largest_return(self, game: Game) -> float:
        """Return the most that an outcome's `price_return` can be, up or down."""
        return 0.0

    def most_rounds(self, game: Game) -> float:
        """Return the number of rounds after which the game cannot go on."""
        return math.inf

    def state_sums(self, by_state: Floats) -> StateSums:
        """Split `Sums.by_state` into its sums. The default undoes `StateSums.side_by_side`."""
        offsets, winners, wins = np.hsplit(by_state[:, 2:], 3)
        return StateSums(by_state[:, 0], by_state[:, 1], offsets, winners, wins)

    # Playing

    @abstractmethod
    def action_type(self, game: Game) -> np.dtype[np.integer]:
        """Return the type of the arrays in which cohorts and traces are given actions."""

    @abstractmethod
    def footprint(self, game: Game, cohorts: int) -> int:
        """Return a rough upper bound on the bytes that the referee and its statistics need."""

    @abstractmethod
    def row_width(self, game: Game, places: Sequence[Place]) -> int:
        """Return the number of columns in a round's row."""

    @abstractmethod
    def new_tally(self, game: Game, places: Sequence[Place]) -> Tally:
        """Return the arrays that the referee will write, with no round counted yet."""

    @abstractmethod
    def open_office(
        self, game: Game, places: Sequence[Place], tally: Tally, now: Row, paid: Row
    ) -> Office:
        """Make the referee and the desks that work on `tally` and on these two rows."""
