"""Who wins a round with any number of resources, and what each resource pays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env.game.payoffs import CUSTOM, LINEAR, MAJORITY, SHARE, SIGN

MAX_RESOURCES = 30_000


@compiled
class ResourcePayoff(NamedTuple):
    """A game's payoff, as compiled code reads it."""

    kind: int
    points_per_reward: float
    impact: int
    """How far an agent moves the attendance that pays it: 1, or 0 under a delay."""
    limited: bool
    capacities: NDArray[np.int64]
    """(resources,): zeros unless `limited`."""

    def target(self, resource: int, players: int) -> float:
        """The attendance at which the linear payoff is 0, when `players` do not abstain."""
        if self.limited:
            return float(self.capacities[resource] + 0.5)
        return players / len(self.capacities)

    def points(self, resource: int, attendance: int, players: int, wins: float) -> float:
        """What a resource pays under a built-in payoff, where it `wins` if least attended."""
        if self.kind == SHARE:
            return 1 / max(attendance, 1)
        if self.limited:
            room = 2.0 * (self.capacities[resource] - attendance) + 1
        else:
            room = 2.0 * (players - len(self.capacities) * attendance)
        if self.kind == SIGN:
            return float(np.sign(room)) if self.limited else 2.0 * wins - 1
        return float(room if self.kind == LINEAR else -room)

    def merit(self, resource: int, attendance: NDArray[np.int64], rewards: Any) -> float:
        """The winner has most of this: room, which is the least attendance without capacities."""
        if self.kind == CUSTOM:
            return float(rewards[resource])
        room = float(self.capacities[resource] - attendance[resource])
        return -room if self.kind == MAJORITY else room

    def winner(self, attendance: NDArray[np.int64], rewards: Any, draw: float) -> int:
        """`draw`, from [0, 1), settles a tie."""
        best, ties = -np.inf, 0
        for resource in range(len(attendance)):
            best = max(best, self.merit(resource, attendance, rewards))
        for resource in range(len(attendance)):
            ties += self.merit(resource, attendance, rewards) == best
        skip, passed, winner = int(draw * ties), 0, 0
        for resource in range(len(attendance)):
            passed += self.merit(resource, attendance, rewards) == best
            winner += passed <= skip
        return winner


@compiled
class ResourceOutcome(NamedTuple):
    """What every agent learns at the end of a round. Compiled cohorts copy what they keep."""

    state: int
    next_state: int
    winner: int
    attendance: NDArray[np.int64]
    """(resources,)."""
    players: int
    """The number of agents who did not abstain."""
    rewards: NDArray[np.float64]
    """(actions,): abstaining, if allowed, comes last and pays 0."""
    points: NDArray[np.float64]
    """`rewards` times `Game.points_per_reward`, which are whole unless shares or a user's."""
    payoff: ResourcePayoff

    def reward(self, action: Any) -> Any:
        """The reward for an action, or for each of an array of them."""
        return self.rewards[action]

    def reward_if_switched(self, action: int, to: int) -> float:
        """What an agent who played `action` could have expected, had it alone played `to`."""
        payoff, attendance = self.payoff, self.attendance
        if to == action or to == len(attendance) or not payoff.impact:
            return float(self.rewards[to])
        if payoff.kind == CUSTOM:
            raise ValueError("with resources, reward_if_switched needs a built-in payoff")
        joined, wins = attendance[to] + 1, 0.0
        if payoff.kind == SIGN and not payoff.limited and self.rewards[to] > 0:
            wins, ties = 1.0, 1
            for other in range(len(attendance)):
                left = attendance[other] - (other == action)
                if other != to:
                    wins, ties = wins * (left >= joined), ties + (left == joined)
            wins /= ties
        players = self.players + (action == len(attendance))
        return payoff.points(to, joined, players, wins) / payoff.points_per_reward

    def in_states(self, state: int, next_state: int) -> "ResourceOutcome":
        """The same round, for agents who have states of their own."""
        return ResourceOutcome(state, next_state, *self[2:])
