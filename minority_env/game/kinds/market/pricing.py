"""How a round's stakes move the price, and what that pays."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env._jit.overloads import compiles_as
from minority_env._support.arrays import Integers
from minority_env.game.outcomes import Outcome, ResourceOutcome
from minority_env.game.payoffs import LINEAR, MAJORITY
from minority_env.lanes import Block

SELL = 0
BUY = 1
ABSTAIN = 2

BY_VOLUME = 0.0
"""The depth of a market in which each round's volume takes the place of a depth."""

AnOutcome = TypeVar("AnOutcome", Outcome, ResourceOutcome)


@compiled
class Book(NamedTuple):
    """All that decides a round's return."""

    demand: float
    volume: float
    outside: float

    def after_move(self, action: int, to: int) -> "Book":
        """Return the book had one unit of stake moved from `action` to the side `to`.

        If less than one unit was staked on `action`, all of that moves.
        """
        direction = 1.0 if to == BUY else -1.0
        if action == ABSTAIN:
            return Book(self.demand + direction, self.volume + 1.0, self.outside)
        staked_against = (self.volume - direction * self.demand) / 2
        moved = min(staked_against, 1.0)
        return Book(self.demand + 2 * direction * moved, self.volume, self.outside)


@compiled
class Pricing(NamedTuple):
    """A market and one payoff, as compiled code reads them. Rewards are those of a unit stake."""

    formula: int
    impact: float
    depth: float
    points_per_reward: float
    own_effect: int

    def price_return(self, book: Book, scale: float = 1.0) -> float:
        """Return the round's return, times `scale`.

        Scaling before the division keeps the points of equal stakes whole, so that scores tie.
        """
        depth = book.volume if self.depth == BY_VOLUME else self.depth
        push = self.impact * book.demand * scale / depth if depth > 0 else 0.0
        return push + book.outside * scale

    def buyers_reward(self, book: Book, scale: float = 1.0) -> float:
        """Return side 1's reward, times `scale`. Side 0's is the opposite."""
        price_return = self.price_return(book, scale)
        if self.formula == MAJORITY:
            return price_return
        if self.formula == LINEAR:
            return 0.0 - price_return
        return 0.0 - float(np.sign(price_return)) * scale

    def reward_after_move(self, book: Book, action: int, to: int) -> float:
        """Return the reward of the side `to`, had one unit of stake moved there from `action`."""
        if self.own_effect:
            book = book.after_move(action, to)
        reward = self.buyers_reward(book)
        return reward if to == BUY else 0.0 - reward

    def winner(self, book: Book, if_tied: int) -> int:
        """Return the side that is paid more."""
        reward = self.buyers_reward(book)
        if reward == 0:
            return if_tied
        return BUY if reward > 0 else SELL


@compiled
class MarketRule(NamedTuple):
    """The `rule` of a `ResourceOutcome` in a market."""

    formula: int
    own_effect: int
    limited: bool
    capacities: NDArray[np.int64]
    pricing: Pricing
    book: Book

    def reward_after_move(
        self, attendance: Integers, players: Block, size: Block, reward: float, action: int, to: int
    ) -> float:
        return self.pricing.reward_after_move(self.book, action, to)


def priced(
    by_heads: AnOutcome, pricing: Pricing, book: Book, winner: int, pay: NDArray[np.float64]
) -> AnOutcome:
    """Return an outcome with the states and attendances of `by_heads`, and the market's rewards.

    `pay` is (2, 3): room for the rewards and the points of a `ResourceOutcome`.
    """
    return _pricer(type(by_heads))(by_heads, pricing, book, winner, pay)  # type: ignore[return-value]


def _pricer(outcome_class: type) -> Callable[..., Outcome | ResourceOutcome]:
    return _priced_two_sides if outcome_class is Outcome else _priced_with_abstaining


compiles_as(priced, _pricer)


def _priced_two_sides(
    by_heads: Outcome, pricing: Pricing, book: Book, winner: int, pay: NDArray[np.float64]
) -> Outcome:
    reward = pricing.buyers_reward(book)
    points = pricing.buyers_reward(book, pricing.points_per_reward)
    return Outcome(
        state=by_heads.state,
        next_state=by_heads.next_state,
        winner=winner,
        attendance=by_heads.attendance,
        capacity=by_heads.capacity,
        next_capacity=by_heads.next_capacity,
        payoff=reward,
        payoff_zero=0.0 - reward,
        points=points,
        points_zero=0.0 - points,
        switched_to_one=pricing.reward_after_move(book, SELL, BUY),
        switched_to_zero=pricing.reward_after_move(book, BUY, SELL),
        rewards=(0.0 - reward, reward),
        price_return=pricing.price_return(book),
    )


def _priced_with_abstaining(
    by_heads: ResourceOutcome, pricing: Pricing, book: Book, winner: int, pay: NDArray[np.float64]
) -> ResourceOutcome:
    rewards, points = pay[0], pay[1]
    rewards[BUY] = pricing.buyers_reward(book)
    rewards[SELL] = 0.0 - rewards[BUY]
    points[BUY] = pricing.buyers_reward(book, pricing.points_per_reward)
    points[SELL] = 0.0 - points[BUY]
    capacities = by_heads.rule.capacities
    return ResourceOutcome(
        state=by_heads.state,
        next_state=by_heads.next_state,
        winner=winner,
        attendance=by_heads.attendance,
        players=by_heads.players,
        rewards=rewards,
        points=points,
        size=by_heads.size,
        rule=MarketRule(pricing.formula, pricing.own_effect, False, capacities, pricing, book),
        price_return=pricing.price_return(book),
    )
