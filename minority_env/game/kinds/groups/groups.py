"""What a `GroupReferee` needs from its one group, or from its many."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from minority_env._support.arrays import Floats, Integers
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Place
from minority_env.game.outcomes import ResourceOutcome
from minority_env.game.resource_payoff import ResourcePayoff
from minority_env.game.sums import Sums

GAME_PAYOFF = 0
"""A match numbers its payoffs. The game's is the first, and those of `WithPayoff` follow."""


class GroupRoster(NamedTuple):
    """What the referee knows of the cohorts. Each array has an item for each cohort."""

    sizes: NDArray[np.int64]
    first_seats: NDArray[np.int64]
    payoff_numbers: NDArray[np.int64]
    """The number of the payoff by which the cohort is paid."""


class OutcomeViews(NamedTuple):
    """Views of the arrays that hold the last round's `ResourceOutcome`, under one payoff.

    A number that all agents share is an array with no axes.
    """

    winner: Integers
    attendance: Integers
    players: Integers
    rewards: Floats
    points: Floats
    size: Integers


class Groups(Protocol):
    """The last round of every group, and the sums over rounds. `payoff` is a payoff's number."""

    def count_actions(self, now: Row, played: NDArray[np.int16], rng: np.random.Generator) -> None:
        """Count each group's actions, and draw the lot that would break its tie."""

    def pay(self, now: Row, payoff: int, rule: ResourcePayoff) -> None:
        """Work out each group's winner and rewards under one payoff."""

    def outcome(self, payoff: int, rule: ResourcePayoff) -> ResourceOutcome:
        """Return the last round under one payoff. Its two states are 0."""

    def add_to_sums(self, now: Row, rule: ResourcePayoff) -> None:
        """Add the last round's attendances to the sums."""

    def add_pay_to_sums(
        self, paid: Row, paid_actions: NDArray[np.int16], roster: GroupRoster
    ) -> None:
        """Add what the last round paid to the sums."""

    def waste(self, rule: ResourcePayoff) -> float:
        """Return the last round's waste, averaged over the groups."""

    def views(self, payoff: int, seats: slice) -> OutcomeViews:
        """Return what the agents in `seats` will be shown. Only Python calls this."""

    def sums(self, attendances: Floats, products: Floats, places: Sequence[Place]) -> Sums:
        """Return a copy of the sums, beside those that the referee keeps for each cohort."""

    def clear(self) -> None:
        """Forget the rounds that have been summed."""
