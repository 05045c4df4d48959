"""What sets a market apart."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from minority_env import lanes
from minority_env.checks import CannotPlay
from minority_env.game.columns import Row
from minority_env.game.kinds.kind import Kind
from minority_env.game.kinds.market.accounts import account_columns
from minority_env.game.kinds.market.office import MarketOffice, market_of
from minority_env.game.kinds.market.referee import MarketTally
from minority_env.game.kinds.resources.kind import WithResources
from minority_env.game.kinds.roles import Place, Tally
from minority_env.game.kinds.two_sided.kind import TwoSided
from minority_env.game.payoffs import PayoffFunction
from minority_env.game.schedule import Schedule

if TYPE_CHECKING:
    from minority_env.game.rules import Game, PayoffRule


class InMarket(Kind):
    """All agents buy or sell, or perhaps abstain, and each counts by its stake."""

    name = "market"
    has_stakes = True
    own_features = frozenset({"return"})
    refused_measures = {"volatility": "a market has no capacity to measure from"}  # noqa: RUF012
    why_no_attractor = "a market has no attractor to find: its points are not whole numbers"

    def check_settings(self, game: Game) -> None:
        if game.local:
            raise ValueError(
                "a market has one price, whose history is every agent's state: "
                "leave graph and watch out"
            )
        if game.has_resources and not (game.abstain and game.resources == 2):
            raise ValueError(
                "a market has two sides, buying and selling: leave resources out. To let agents "
                "stay out, set abstain=True"
            )

    def checked_capacity(self, capacity: int | Schedule | None, n: int) -> None:
        if capacity is not None:
            raise ValueError(
                "in a market the stakes decide who wins, and not a capacity: leave capacity out. "
                "To favour one side, give the Market outside returns"
            )

    def payoff_rule(self, game: Game, payoff: str | PayoffFunction) -> PayoffRule:
        """Return the rule of the same game without stakes. The market reads only its formula."""
        if payoff not in ("sign", "linear", "majority"):
            raise CannotPlay(
                "a market pays by its return, and 'share' or a payoff function pays by the "
                "attendance: use 'sign', 'linear' or 'majority'"
            )
        return _heads(game).payoff_rule(game, payoff)

    def packs_actions(self, game: Game) -> bool:
        return _heads(game).packs_actions(game)

    def points_per_reward(self, game: Game) -> float:
        if game.payoff == "sign":
            return 1.0
        return market_of(game).depth or float(game.n)

    def has_whole_points(self, game: Game) -> bool:
        return False

    def reward_range(self, game: Game) -> tuple[float, float]:
        most = 1.0 if game.payoff == "sign" else self.largest_return(game)
        return -most, most

    def reward_scale(self, game: Game) -> tuple[float, float]:
        most = 1.0 if game.payoff == "sign" else _herd_return(game)
        return -most, most

    def largest_return(self, game: Game) -> float:
        """Return the most that the price can move in a round. A fixed depth sets no limit."""
        market = market_of(game)
        if market.depth is not None and market.impact > 0:
            return math.inf
        return _herd_return(game)

    def most_rounds(self, game: Game) -> float:
        outside = market_of(game).outside
        return math.inf if outside is None else len(outside)

    def action_type(self, game: Game) -> np.dtype[np.integer]:
        return _heads(game).action_type(game)

    def footprint(self, game: Game, cohorts: int) -> int:
        positions = 8 * (game.n + lanes.LANES * cohorts) * (game.delay + 2)
        return _heads(game).footprint(game, cohorts) + positions + 160 * game.states

    def row_width(self, game: Game, places: Sequence[Place]) -> int:
        return _heads(game).row_width(game, places) + account_columns(places)

    def new_tally(self, game: Game, places: Sequence[Place]) -> MarketTally:
        return MarketTally(
            heads=_heads(game).new_tally(game, places),
            offsets=np.zeros(game.states),
            squared_offsets=np.zeros(game.states),
            earned=np.zeros(len(places)),
        )

    def open_office(
        self, game: Game, places: Sequence[Place], tally: Tally, now: Row, paid: Row
    ) -> MarketOffice:
        assert isinstance(tally, MarketTally)
        return MarketOffice(game, places, tally, now, paid, _heads(game))


def _heads(game: Game) -> Kind:
    """Return the kind that counts a market's heads."""
    return WithResources() if game.abstain else TwoSided()


def _herd_return(game: Game) -> float:
    """Return the largest return of a round in which every agent stakes 1 on the same side."""
    market = market_of(game)
    outside = 0.0 if market.outside is None else float(abs(market.outside.values).max())
    return market.impact * game.n / (market.depth or game.n) + outside
