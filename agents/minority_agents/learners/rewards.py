"""What learners make of a round's rewards, under any payoff."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import Game, Outcome, checks, compiled, lanes


@compiled(cache=True)
class UnitScale(NamedTuple):
    """Turns the game's least reward into 0 and its greatest into 1."""

    low: float
    span: float

    def scaled(self, reward: lanes.Block) -> lanes.Block:
        return (reward - self.low) / self.span


def unit_scale(game: Game) -> UnitScale:
    low, high = game.reward_range
    if math.isinf(high - low):
        raise checks.CannotPlay(
            "RothErev and Exp3 scale rewards to [0, 1], and a payoff function for resources has no "
            "known bounds: use a built-in payoff, or another learner such as Hedge"
        )
    return UnitScale(float(low), float(high - low) or 1.0)


@compiled
def regret(outcome: Outcome, action: int, impact: lanes.Block) -> lanes.Block:
    """How much more those who played `action` reckon that the other side would have paid them.

    With an `impact` of 0 they take what it did pay. With 1 they allow for having joined it.
    """
    paid = outcome.reward(1 - action)
    return paid + impact * (outcome.reward_if_switched(action) - paid) - outcome.reward(action)


@compiled(cache=True)
class Regrets(NamedTuple):
    """`regret` for any number of actions."""

    impact: lanes.Blocks
    has_impact: bool
    earned: lanes.Blocks
    switched: lanes.Blocks
    by_played: NDArray[np.float64]  # (actions,), unless each agent must be asked

    def add(self, sums: lanes.Blocks, outcome: Any, actions: NDArray[Any]) -> None:
        """Add each agent's regret for each action to its `sums`, of (actions, blocks)."""
        earned = lanes.flat(self.earned)
        for agent in range(len(actions)):
            lanes.short_loop()
            earned[agent] = outcome.of(agent).rewards[np.uint16(actions[agent])]
        for action in range(len(sums)):
            rewards = outcome.reward(action)
            if self.has_impact:
                self.ask(outcome, actions, action)
            for block in range(len(self.earned)):
                paid = lanes.like(self.earned[block], lanes.block_of(rewards, block))
                paid = paid + self.impact[block] * (self.switched[block] - paid)
                sums[action, block] = sums[action, block] + (paid - self.earned[block])

    def ask(self, outcome: Any, actions: NDArray[Any], to: int) -> None:
        """Fill `switched` with what each agent would have got for the action `to`."""
        switched, by_played = lanes.flat(self.switched), self.by_played
        for played in range(len(by_played)):
            by_played[played] = outcome.of(0).reward_if_switched(played, to)
        for agent in range(len(actions) if len(by_played) else 0):
            lanes.short_loop()
            switched[agent] = by_played[np.uint16(actions[agent])]
        for agent in range(0 if len(by_played) else len(actions)):
            switched[agent] = outcome.of(agent).reward_if_switched(actions[agent], to)


def regrets(impact: checks.PerAgent, n: int, game: Game) -> Regrets:
    if callable(game.payoff) and game.resources and not game.delay and np.any(impact):
        raise checks.CannotPlay(
            "a payoff function for resources does not say what a switch would have paid: "
            "set impact=0, or use a built-in payoff"
        )
    impacts, earned, switched = (lanes.to_blocks(np.full(n, each)) for each in (impact, 0, 0))
    alike = game.graph is None and game.actions <= n  # all who play an action would gain alike
    return Regrets(impacts, bool(np.any(impact)), earned, switched, np.zeros(game.actions * alike))


@compiled
def losers(outcome: Outcome, played_one: lanes.Word) -> lanes.Word:
    """The agents whose side paid less than the other. If both paid alike, nobody lost."""
    if outcome.reward(0) == outcome.reward(1):
        return 0
    return played_one if outcome.reward(1) < outcome.reward(0) else ~played_one
