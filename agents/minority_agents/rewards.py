"""What learners make of a round's rewards, under any payoff."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import Game, Outcome, ResourceOutcome, checks, compiled, lanes


@compiled(cache=True)
class UnitScale(NamedTuple):
    """Turns the game's least reward into 0 and its greatest into 1."""

    low: float
    span: float

    def reward(self, outcome: Outcome | ResourceOutcome, action: int) -> float:
        return float(outcome.reward(action) - self.low) / self.span


def unit_scale(game: Game) -> UnitScale:
    low, high = game.reward_range
    if math.isinf(high - low):
        raise ValueError(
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


@compiled
def add_regrets(
    sums: NDArray[np.float64], outcome: ResourceOutcome, played: int, impact: float
) -> None:
    """Add one agent's `regret` for each of several actions to its `sums`."""
    for action in range(len(sums)):
        paid = outcome.reward(action)
        if impact:
            paid += impact * (outcome.reward_if_switched(played, action) - paid)
        sums[action] += paid - outcome.reward(played)


def impacts(impact: checks.PerAgent, n: int, game: Game) -> NDArray[np.float64]:
    """Each agent's `impact` for `add_regrets`, if the game can say what a switch would pay."""
    if callable(game.payoff) and not game.delay and np.any(impact):
        raise ValueError(
            "a payoff function for resources does not say what a switch would have paid: "
            "set impact=0, or use a built-in payoff"
        )
    return np.full(n, impact)


@compiled
def losers(outcome: Outcome, played_one: lanes.Word) -> lanes.Word:
    """The agents whose side paid less than the other. If both paid alike, nobody lost."""
    if outcome.reward(0) == outcome.reward(1):
        return 0
    return played_one if outcome.reward(1) < outcome.reward(0) else ~played_one
