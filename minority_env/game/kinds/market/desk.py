"""The `Desk` of a market, which takes a cohort's stakes as well as its actions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.callbacks import Callback
from minority_env._jit.compilation import compiled
from minority_env._jit.native import call
from minority_env._jit.overloads import by_dimensions
from minority_env._support.arrays import Floats
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.market.accounts import DEMAND, VOLUME, Accounts
from minority_env.game.kinds.market.pricing import BUY, Pricing, priced
from minority_env.game.kinds.market.settings import MAX_STAKE
from minority_env.game.kinds.roles import Actions, Desk
from minority_env.game.outcomes import AnyOutcome, State

Stakes = float | NDArray[np.number]
"""One stake for all of a cohort's agents, or one for each."""


@compiled
class MarketDesk(NamedTuple):
    """A desk that counts heads, with the cohort's money added."""

    action_count: int
    size: int
    played: Actions
    paid_actions: Actions
    heads: Desk
    pricing: Pricing
    accounts: Accounts
    """Those of the row `now`."""
    own_totals: Floats
    """The cohort's demand and volume in that row."""
    positions: lanes.Blocks
    """The cohort's positions in that row."""
    paid_positions: Floats
    """(size,): the cohort's positions in the row `paid`."""
    pay: Floats
    """Room for `priced`."""
    refuse: Callback
    """Raises the error for illegal stakes, given how many there were."""

    def take_array(self, chosen: NDArray[np.number]) -> bool:
        return self.heads.take_array(chosen)

    def take_words(self, words: NDArray[np.int64]) -> bool:
        return self.heads.take_words(words)

    def take_checked(self, chosen: NDArray[np.number]) -> None:
        self.heads.take_checked(chosen)

    def take_stakes(self, stakes: Stakes) -> None:
        """Write down the cohort's positions, once its actions have been taken."""
        count = _count(stakes, self.size)
        if count != self.size or not _copy_if_legal(stakes, lanes.flat(self.positions)[:count]):
            call(self.refuse.function, self.refuse.handle, count)
        sign_positions(self.positions, self.played, self.own_totals)

    def outcome(
        self, now: Row, state: State, next_state: State, own_payoff_decides: bool
    ) -> AnyOutcome:
        book = self.accounts.book()
        winner = now[columns.WINNER]
        if own_payoff_decides:
            winner = self.pricing.winner(book, winner)
        by_heads = self.heads.outcome(now, state, next_state, False)
        return priced(by_heads, self.pricing, book, winner, self.pay)  # type: ignore[type-var]

    def paid_rewards(self, outcome: AnyOutcome) -> Floats:
        return self.paid_positions * outcome.rewards[BUY] + 0.0  # Adding 0 turns -0 into 0.


@compiled
def sign_positions(positions: Floats, actions: Actions, totals: Floats) -> None:
    """Turn a cohort's blocks of stakes into positions, and write its demand and volume.

    Each lane keeps its own sum, so the order of additions is the same on every processor.
    """
    demand = lanes.like(positions[0], 0.0)
    volume = demand
    for block in range(len(positions)):
        position = lanes.signed(positions[block], actions, block)
        positions[block] = position
        demand = demand + position
        volume = volume + lanes.maximum(position, 0.0 - position)
    totals[DEMAND] = lanes.total(demand)
    totals[VOLUME] = lanes.total(volume)


@compiled
def _copy_if_legal(stakes: Stakes, copy: Floats) -> bool:
    legal = True
    for agent in range(len(copy)):
        stake = _stake(stakes, agent)
        copy[agent] = stake
        legal &= (stake >= 0) & (stake <= MAX_STAKE)  # Unlike `and`, this compiles to SIMD.
    return legal


@by_dimensions
def _count(axes: int, _: int) -> Callable[..., int]:
    if axes:
        return lambda stakes, size: len(stakes)
    return lambda stakes, size: size


@by_dimensions
def _stake(axes: int, _: int) -> Callable[..., float]:
    if axes:
        return lambda stakes, agent: stakes[agent]
    return lambda stakes, agent: stakes
