"""What a `Tabular` learner's rule is told about one agent and one action."""

import math
from typing import NamedTuple

from minority_env import CannotPlay, Game, compiled, lanes
from minority_env._jit.lazy import Lazy


@compiled(cache=True)
class UnitScale(NamedTuple):
    """Turns the game's least reward into 0 and its greatest into 1."""

    low: float
    span: float
    has_bounds: lanes.Constant  # It is compiled in, since a test would keep a loop out of SIMD.
    clips: lanes.Constant  # Only in a market of fixed depth can a reward lie beyond the scale.

    def scaled(self, reward: float) -> float:
        if not self.has_bounds:
            raise CannotPlay(
                "seen.scaled_reward has no value, since this game's rewards have no known bounds: "
                "read seen.reward, or use a built-in payoff"
            )
        scaled = (reward - self.low) / self.span
        return min(max(scaled, 0.0), 1.0) if self.clips else scaled


def unit_scale(game: Game) -> UnitScale:
    """Return the scale of the rewards in `game`."""
    low, high = game.kind.reward_scale(game)
    span = float(high - low)
    # If all rewards are alike, each becomes 0.
    return UnitScale(
        low=float(low),
        span=span or 1.0,
        has_bounds=lanes.Constant(math.isfinite(span)),
        clips=lanes.Constant((low, high) != game.reward_range),
    )


def tells_switches(game: Game) -> bool:
    """Tell whether an outcome of `game` knows what an agent would have got for another action."""
    has_function_of_resources = game.has_resources and callable(game.payoff)
    return not has_function_of_resources or game.own_effect == 0


class Facts(NamedTuple):
    """The numbers behind a `Seen`. One that the rule does not read may be out of date."""

    action: int
    action_count: int
    own_action: int
    reward: float
    earned: float
    reward_if_switched: float
    chance: float
    total: float
    best_next: float
    scale: UnitScale
    tells_switches: int


class Seen(Lazy[Facts]):
    """What one agent has seen of one action, in the round that is being paid.

    The values behind `total` and `best_next` are those from before this round's updates. A rule
    spends no time on a field that it does not read.
    """

    @property
    def played(self) -> bool:
        """Whether the agent played this action."""
        return self._facts.own_action == self.action

    @property
    def reward(self) -> float:
        """What this action paid, or would have paid, at the attendance that there was."""
        return self._facts.reward

    @property
    def scaled_reward(self) -> float:
        """`reward` on a scale from 0, for the least that the game can pay, to 1 for the most.

        A market of fixed depth has no most, so there the scale ends where stakes of 1 can reach.
        """
        return self._facts.scale.scaled(self.reward)

    @property
    def earned(self) -> float:
        """What the agent was paid for the action that it did play."""
        return self._facts.earned

    @property
    def reward_if_switched(self) -> float:
        """What the agent could have expected, had it alone moved to this action.

        Unlike `reward`, it allows for the agent's own effect on the attendance.
        """
        if not self._facts.tells_switches:
            raise CannotPlay(
                "seen.regret and seen.reward_if_switched have no value, since a payoff function "
                "for resources does not say what a switch would have paid: read seen.reward - "
                "seen.earned, or use a built-in payoff"
            )
        return self._facts.reward_if_switched

    @property
    def regret(self) -> float:
        """`reward_if_switched` less `earned`. It is 0 for the action that was played."""
        return self.reward_if_switched - self.earned

    @property
    def chance(self) -> float:
        """The probability that this action had of being picked, when the agent made its choice."""
        return self._facts.chance

    @property
    def total(self) -> float:
        """The sum of the agent's values of all actions, in the table that is being updated."""
        return self._facts.total

    @property
    def best_next(self) -> float:
        """The agent's highest value in the table of the state that followed."""
        return self._facts.best_next

    @property
    def action(self) -> int:
        """The number of this action. Abstaining, if it is allowed, comes last."""
        return self._facts.action

    @property
    def action_count(self) -> int:
        """The number of actions in the game."""
        return self._facts.action_count

    def __repr__(self) -> str:
        return f"Seen(action={self.action}, played={self.played}, reward={self.reward}, ...)"
