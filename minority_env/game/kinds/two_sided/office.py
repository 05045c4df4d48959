"""Makes the referee and the desks of a two-sided match."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from minority_env import lanes
from minority_env._jit.callbacks import Callback
from minority_env._jit.native import Handle, address_of
from minority_env._support.arrays import Integers, read_only
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Place
from minority_env.game.kinds.two_sided.desks import ByteDesk, PackedDesk, action_columns
from minority_env.game.kinds.two_sided.payoff import Payoff
from minority_env.game.kinds.two_sided.referee import TwoSidedReferee
from minority_env.game.kinds.two_sided.tally import TwoSidedRoster, TwoSidedTally, sum_log
from minority_env.game.sums import Sums

if TYPE_CHECKING:
    from minority_env.game.rules import Game


def two_sided_rule(game: Game) -> Payoff:
    """Return the payoff rule of a game that is known to be two-sided."""
    assert isinstance(game.payoff_rule, Payoff)
    return game.payoff_rule


@functools.cache
def _sum_log_address() -> int:
    return address_of(sum_log())


class TwoSidedOffice:
    """The `Office` of a two-sided match. Each cohort's actions start at a column of their own."""

    calls_python = False

    def __init__(
        self, game: Game, places: Sequence[Place], tally: TwoSidedTally, now: Row, paid: Row
    ) -> None:
        self._places = places
        self._tally = tally
        self._now = now
        self._paid = paid
        first_column = columns.COHORT_ATTENDANCES + len(places)
        self._starts = list(accumulate(map(action_columns, places), initial=first_column))
        self._payoffs = [Handle(two_sided_rule(place.game)) for place in places]
        roster = TwoSidedRoster(
            sizes=np.array([place.size for place in places], np.int64),
            first_columns=np.array(self._starts[:-1], np.int64),
            packed=np.array([place.packed for place in places], np.bool_),
            payoff_addresses=np.array([handle.address for handle in self._payoffs], np.int64),
        )
        self._summing = Handle((tally, roster))
        self.referee = TwoSidedReferee(
            n=game.n,
            payoff=two_sided_rule(game),
            capacities=game.capacities.copy(),
            roster=roster,
            log=tally.log,
            sum_log=Callback(_sum_log_address(), self._summing.address),
            unpacked=np.empty(game.n + lanes.LANES, np.int8),
        )

    def desk(self, cohort: int) -> ByteDesk | PackedDesk:
        place = self._places[cohort]
        own_columns = slice(self._starts[cohort], self._starts[cohort + 1])
        now, paid = self._now[own_columns], self._paid[own_columns]
        in_last_block = place.size % lanes.LANES
        idle = lanes.EVERYONE << in_last_block if in_last_block else 0
        attendance = self._now[columns.COHORT_ATTENDANCES + cohort :]
        if place.packed:
            return PackedDesk(
                action_count=2,
                size=place.size,
                idle=idle,
                payoff=two_sided_rule(place.game),
                attendance=attendance,
                played=lanes.Packed(now),
                paid_actions=lanes.Packed(paid),
            )
        return ByteDesk(
            action_count=2,
            size=place.size,
            idle=idle,
            payoff=two_sided_rule(place.game),
            attendance=attendance,
            writable=now.view(np.int8),
            played=read_only(now.view(np.int8)[: place.size]),
            paid_actions=read_only(paid.view(np.int8)[: place.size]),
        )

    def last_winners(self) -> Integers:
        return np.array([self._now[columns.WINNER]])

    def sums(self) -> Sums:
        sum_log()(self._summing.address, 0)
        return self._tally.sums()

    def recompile_if_edited(self) -> None:
        """Do nothing, since a payoff function was turned into a table when the game was made."""
