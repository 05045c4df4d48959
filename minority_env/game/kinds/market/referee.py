"""Decides and pays a round of a market."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Floats, Integers
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.market.accounts import DEMAND, LOG_PRICE, OUTSIDE, VOLUME, Accounts
from minority_env.game.kinds.market.desk import sign_positions
from minority_env.game.kinds.market.pricing import BUY, SELL, Pricing, priced
from minority_env.game.kinds.roles import Recording, Referee, Tally
from minority_env.game.outcomes import AnyOutcome


class MarketTally(NamedTuple):
    """The `Tally` of a market. Its offset is half the demand, as it is with equal stakes of 1."""

    heads: Tally
    offsets: Floats
    """(states,): the sum of the offsets in each state."""
    squared_offsets: Floats
    earned: Floats
    """(cohorts,): the sum of what each cohort was paid."""

    def clear(self) -> None:
        self.heads.clear()
        for sums in self.offsets, self.squared_offsets, self.earned:
            sums.fill(0)


class MarketRoster(NamedTuple):
    """What the referee knows of the cohorts. Each array has an item for each cohort."""

    sizes: NDArray[np.int64]
    first_blocks: NDArray[np.int64]
    """Where the cohort's positions start."""
    formulas: NDArray[np.int64]
    """The formula of the payoff by which the cohort is paid."""


@compiled
class MarketReferee(NamedTuple):
    """The `Referee` of a market."""

    n: int
    heads: Referee
    """The referee of the same game without a market, which counts agents and ignores stakes."""
    pricing: Pricing
    outside: Floats
    """The outside returns. It is empty if there are none."""
    roster: MarketRoster
    tally: MarketTally
    accounts: Accounts
    paid_accounts: Accounts
    lot: Floats
    """(1,): the lot that `heads` draws in every round. It is empty if `heads` draws none."""
    pay: Floats
    """Room for `priced`."""

    def decide(self, now: Row, rng: np.random.Generator) -> None:
        self.heads.decide(now, rng)
        totals, by_cohort = self.accounts.totals, self.accounts.by_cohort
        demand = 0.0
        volume = 0.0
        for cohort in range(len(by_cohort)):
            lanes.short_loop()
            demand += by_cohort[cohort, DEMAND]
            volume += by_cohort[cohort, VOLUME]
        totals[DEMAND] = demand
        totals[VOLUME] = volume
        if len(self.outside):
            totals[OUTSIDE] = self.outside[now[columns.ROUNDS_FINISHED]]
        book = self.accounts.book()
        price_return = self.pricing.price_return(book)
        totals[LOG_PRICE] += price_return
        if_tied = SELL
        if price_return == 0:
            # Using the lot of `heads` makes equal stakes play the very game that `heads` would.
            lot = self.lot[0] if len(self.lot) else rng.random()
            if_tied = SELL if lot < 0.5 else BUY
        now[columns.WINNER] = self.pricing.winner(book, if_tied)

    def buyers_reward(self, cohort: int) -> float:
        """Return what a unit stake on side 1 has just earned, under this cohort's payoff."""
        pricing = self.pricing
        own = Pricing(self.roster.formulas[cohort], pricing.impact, pricing.depth, 1.0, 0)
        return own.buyers_reward(self.accounts.book())

    def add_to_sums(self, now: Row, paid: Row) -> None:
        self.heads.add_to_sums(now, paid)
        tally = self.tally
        state = np.uint64(now[columns.STATE])
        offset = self.accounts.totals[DEMAND] / 2
        tally.offsets[state] += offset
        tally.squared_offsets[state] += offset * offset
        for cohort in range(paid[columns.FIRST_PAID_COHORT], len(tally.earned)):
            lanes.short_loop()
            demand = self.paid_accounts.by_cohort[cohort, DEMAND]
            tally.earned[cohort] += demand * self.buyers_reward(cohort)

    def outcome(self, now: Row) -> AnyOutcome:
        book = self.accounts.book()
        return priced(self.heads.outcome(now), self.pricing, book, now[columns.WINNER], self.pay)  # type: ignore[type-var]

    def waste(self, now: Row) -> float:
        return float((self.accounts.totals[DEMAND] / 2) ** 2 / self.n)

    def take_controlled(self, now: Row, actions: Integers) -> None:
        self.heads.take_controlled(now, actions)
        self.accounts.positions_from(0)[: len(actions)] = 1.0
        positions = self.accounts.positions[: lanes.blocks_for(len(actions))]
        sign_positions(positions, actions, self.accounts.by_cohort[0])

    def write_pay(self, now: Row, paid: Row, cohort: int, rewards: Floats) -> None:
        is_paid = cohort >= paid[columns.FIRST_PAID_COHORT]
        reward = self.buyers_reward(cohort) if is_paid else 0.0
        positions = self.paid_accounts.positions_from(self.roster.first_blocks[cohort])
        for agent in range(len(rewards)):
            rewards[agent] = positions[agent] * reward + 0.0  # Adding 0 turns -0 into 0.

    def last_actions(self, now: Row) -> Integers:
        return self.heads.last_actions(now)

    def record(self, now: Row, recording: Recording, row: int) -> None:
        self.heads.record(now, recording, row)
        book = self.accounts.book()
        reward = self.pricing.buyers_reward(book)
        recording.winner[row, 0] = now[columns.WINNER]
        recording.payoff[row, SELL, 0] = 0.0 - reward
        recording.payoff[row, BUY, 0] = reward
        recording.demand[row, 0] = book.demand
        recording.volume[row, 0] = book.volume
        recording.returns[row, 0] = self.pricing.price_return(book)
        recording.log_price[row, 0] = self.accounts.totals[LOG_PRICE]
        if recording.stakes.shape[1]:
            stakes = recording.stakes[row]
            for cohort, size in enumerate(self.roster.sizes):
                positions = self.accounts.positions_from(self.roster.first_blocks[cohort])
                for agent in range(size):
                    stakes[agent] = abs(positions[agent])
                stakes = stakes[size:]
