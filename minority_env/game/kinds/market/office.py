"""Makes the referee and the desks of a market."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from minority_env import lanes
from minority_env._jit.callbacks import python_callback
from minority_env._support.arrays import Floats, Integers, read_only
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.groups.referee import GroupTally
from minority_env.game.kinds.kind import Kind
from minority_env.game.kinds.market.accounts import accounts_in, first_blocks
from minority_env.game.kinds.market.desk import MarketDesk
from minority_env.game.kinds.market.pricing import BY_VOLUME, Pricing
from minority_env.game.kinds.market.referee import MarketReferee, MarketRoster, MarketTally
from minority_env.game.kinds.market.settings import MAX_STAKE, Market
from minority_env.game.kinds.resources.one_group import OneGroup
from minority_env.game.kinds.roles import Place
from minority_env.game.sums import Sums

if TYPE_CHECKING:
    from minority_env.game.rules import Game

_NOTHING = read_only(np.zeros(0))


def market_of(game: Game) -> Market:
    """Return the settings of a game that is known to be a market."""
    assert game.market is not None
    return game.market


def _pricing(game: Game) -> Pricing:
    market = market_of(game)
    return Pricing(
        formula=game.payoff_rule.formula,
        impact=market.impact,
        depth=market.depth or BY_VOLUME,
        points_per_reward=float(game.points_per_reward),
        own_effect=game.own_effect,
    )


class MarketOffice:
    """The `Office` of a market. It holds the office of `heads`, the kind that counts the heads."""

    calls_python = False

    def __init__(
        self,
        game: Game,
        places: Sequence[Place],
        tally: MarketTally,
        now: Row,
        paid: Row,
        heads: Kind,
    ) -> None:
        self._places = places
        self._tally = tally
        self._now = now
        self._heads_kind = heads
        self._heads = heads.open_office(game, places, tally.heads, now, paid)
        self._first_blocks = first_blocks(places)
        self._refusals: dict[int, Callable[[int], int]] = {}
        outside = market_of(game).outside
        self.referee = MarketReferee(
            n=game.n,
            heads=self._heads.referee,
            pricing=_pricing(game),
            outside=_NOTHING if outside is None else outside.values,
            roster=MarketRoster(
                sizes=np.array([place.size for place in places], np.int64),
                first_blocks=np.array(self._first_blocks[:-1], np.int64),
                formulas=np.array([place.game.payoff_rule.formula for place in places], np.int64),
            ),
            tally=tally,
            accounts=accounts_in(now, places),
            paid_accounts=accounts_in(paid, places),
            lot=_lot_of(tally),
            pay=np.zeros((2, 3)),
        )

    def desk(self, cohort: int) -> MarketDesk:
        place = self._places[cohort]
        heads = self._heads.desk(cohort)
        accounts = self.referee.accounts
        blocks = slice(self._first_blocks[cohort], self._first_blocks[cohort + 1])
        positions = accounts.positions[blocks].view(lanes.Blocks)
        refusal = partial(_refuse_stakes, place, lanes.from_blocks(positions, place.size))
        return MarketDesk(
            action_count=heads.action_count,
            size=place.size,
            played=heads.played,
            paid_actions=heads.paid_actions,
            heads=heads,
            pricing=_pricing(place.game),
            accounts=accounts,
            own_totals=accounts.by_cohort[cohort],
            positions=positions,
            paid_positions=lanes.from_blocks(
                self.referee.paid_accounts.positions[blocks], place.size
            ),
            pay=np.zeros((2, 3)),
            refuse=python_callback(self._refusals.setdefault(cohort, refusal)),
        )

    def last_winners(self) -> Integers:
        return np.array([self._now[columns.WINNER]])

    def sums(self) -> Sums:
        tally = self._tally
        by_heads = self._heads.sums()
        by_state = self._heads_kind.state_sums(by_heads.by_state)._replace(
            offsets=np.column_stack([-tally.offsets, tally.offsets]),
            squared_offsets=2 * tally.squared_offsets,
        )
        return by_heads._replace(
            wastes=4 * tally.squared_offsets.sum(),
            offsets=tally.offsets.sum(),
            points=np.zeros(len(self._places)),
            rewards=tally.earned.copy(),
            by_state=by_state.side_by_side(),
        )

    def recompile_if_edited(self) -> None:
        """Do nothing, since a market takes no payoff function."""


def _lot_of(tally: MarketTally) -> Floats:
    """Return the array in which the referee of heads keeps its lot, if that draws one."""
    if isinstance(tally.heads, GroupTally) and isinstance(tally.heads.groups, OneGroup):
        return tally.heads.groups.draw
    return np.zeros(0)


def _refuse_stakes(place: Place, copied: Floats, count: int) -> int:
    """Raise the error for a cohort that gave `count` stakes. `copied` holds them if they fit."""
    if count != place.size:
        raise ValueError(
            f"{place.policy!r:.80}: stakes must be a 1-D array with a stake for each of the "
            f"{place.size} agents, not {count} stakes"
        )
    agent = np.flatnonzero(~((copied >= 0) & (copied <= MAX_STAKE)))[0]
    message = (
        f"{place.policy!r:.80}: agent {agent} stakes {copied[agent]}, but a stake must be a "
        f"number from 0 to {MAX_STAKE:g}"
    )
    if copied[agent] > MAX_STAKE:
        message += ". If its wealth has overflowed, stake a smaller share or deepen the market"
    raise ValueError(message)
