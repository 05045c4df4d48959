"""Holds what several learners make of a round's rewards, under any payoff."""

import numpy as np

from minority_agents.tabular.seen import Seen, tells_switches, unit_scale
from minority_env import CannotPlay, Game, Outcome, checks, compiled, lanes


def require_bounds(game: Game) -> None:
    """Refuse a game whose rewards cannot be scaled to [0, 1]."""
    if not unit_scale(game).has_bounds:
        raise CannotPlay(
            "RothErev and Exp3 scale rewards to [0, 1], and a payoff function for resources has no "
            "known bounds: use a built-in payoff, or another learner such as Hedge"
        )


def require_switches(game: Game, impact: checks.PerAgent) -> None:
    """Refuse a game in which agents cannot allow for their own `impact`."""
    if np.any(impact) and not tells_switches(game):
        raise CannotPlay(
            "a payoff function for resources does not say what a switch would have paid: "
            "set impact=0, or use a built-in payoff"
        )


def none_if_zero(impact: checks.PerAgent) -> checks.PerAgent | None:
    """Return `impact` as `reckoned_reward` takes it."""
    return impact if np.any(impact) else None


@compiled
def reckoned_reward(seen: Seen, impact: float | None) -> float:
    """Return what an agent reckons that an action would have paid it.

    With an `impact` of 0 it takes what the action did pay, and with 1 it allows for having joined.
    None stands for 0, and tells the compiler that nobody needs to be asked about switches.
    """
    if impact is None:
        return seen.reward
    return _allowing_for_impact(seen.reward, seen.reward_if_switched, impact)


@compiled
def regret_for_other_side(outcome: Outcome, side: int, impact: lanes.Block) -> lanes.Block:
    """Return how much more those who played `side` reckon that the other would have paid them."""
    other = _allowing_for_impact(outcome.reward(1 - side), outcome.reward_if_switched(side), impact)
    return other - outcome.reward(side)


@compiled
def _allowing_for_impact(reward: float, reward_if_switched: float, impact: float) -> float:
    return reward + impact * (reward_if_switched - reward)


@compiled
def losers(outcome: Outcome, played_one: lanes.Word) -> lanes.Word:
    """Return the agents whose side paid less than the other. If both paid alike, nobody lost."""
    if outcome.reward(0) == outcome.reward(1):
        return 0
    return played_one if outcome.reward(1) < outcome.reward(0) else ~played_one
