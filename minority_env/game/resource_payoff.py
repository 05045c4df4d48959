"""Who wins a round with any number of resources, and what each resource pays."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Integers
from minority_env.game.payoffs import CUSTOM, LINEAR, MAJORITY, SHARE, SIGN
from minority_env.lanes import Block

MAX_RESOURCES = 30_000  # An action must fit in an int16.

ByAction: TypeAlias = NDArray[np.number]
"""An array with a number, or a block of numbers, for each resource or action."""


@compiled
class ResourcePayoff(NamedTuple):
    """The payoff of a game with resources or on a graph, as compiled code reads it.

    Each method takes either the numbers of one group of agents, or blocks that hold the numbers of
    64 neighbourhoods. A block has no `if`, so these rules choose by `lanes.indicator`. They write
    `0 * x + y` to give the number y the shape of x, and `1.0 * x` to turn x into floats. A block
    has no unary minus either, so -x is `0.0 - x`.
    """

    formula: int
    own_effect: int
    """How far an agent moves the attendance that pays it: 1, or 0 under a delay."""
    limited: bool
    """Whether the resources have capacities."""
    capacities: NDArray[np.int64]
    """(resources,): each resource's capacity, or zeros unless `limited`."""

    def is_linear(self) -> bool:
        """Return whether the reward is proportional to the room that a resource has left."""
        return self.formula in (LINEAR, MAJORITY)

    def target(self, resource: int, players: Block) -> Block:
        """Return the attendance at which the linear payoff is 0, when `players` do not abstain."""
        if self.limited:
            return 0 * players + (self.capacities[resource] + 0.5)
        return 1.0 * players / len(self.capacities)

    def points_per_reward(self, group_size: Block) -> Block:
        """Return how many points make a reward of 1 in a group of this size."""
        if not self.is_linear():
            return 0 * group_size + 1.0
        if self.limited:
            return 1.0 * group_size
        return group_size * float(len(self.capacities))

    def points(self, resource: int, attendance: Block, players: Block, wins: Block) -> Block:
        """Return what a resource pays under a built-in payoff.

        `wins` is the chance that the resource is the winner. Only the sign payoff without
        capacities reads it.
        """
        crowd = 1.0 * attendance
        if self.formula == SHARE:
            return 1.0 / lanes.maximum(crowd, 1.0)
        if self.limited:
            room = 2.0 * (self.capacities[resource] - crowd) + 1
        else:
            room = 2.0 * (players - len(self.capacities) * crowd)
        if self.formula == LINEAR:
            return room
        if self.formula == SIGN and self.limited:
            return 2.0 * lanes.indicator(room > 0) - 1
        if self.formula == SIGN:
            return 2.0 * wins - 1
        return 0.0 - room

    def merit(self, resource: int, attendance: ByAction, rewards: ByAction) -> Block:
        """Return the score by which the winner is chosen.

        That is the room left, which without capacities is greatest where the attendance is least.
        """
        if self.formula == CUSTOM:
            return rewards[resource]
        room = float(self.capacities[resource]) - attendance[resource]
        if self.formula == MAJORITY:
            return 0.0 - room
        return room

    def winner(self, attendance: ByAction, rewards: ByAction, draw: Block) -> Block:
        """Return the resource with the most merit, as a float. `draw`, from [0, 1), breaks ties."""
        resources = len(self.capacities)
        best = self.merit(0, attendance, rewards)
        for resource in range(1, resources):
            best = lanes.maximum(best, self.merit(resource, attendance, rewards))
        tied = 0 * draw
        for resource in range(resources):
            tied = tied + lanes.indicator(self.merit(resource, attendance, rewards) == best)
        # The winner is the first resource at which more than draw * tied of those have been seen.
        seen = 0 * draw
        winner = 0 * draw
        for resource in range(resources - 1):
            seen = seen + lanes.indicator(self.merit(resource, attendance, rewards) == best)
            winner = winner + lanes.indicator(seen <= draw * tied)
        return winner

    def pay(
        self,
        attendance: ByAction,
        players: Block,
        group_size: Block,
        draw: Block,
        rewards: ByAction,
        points: ByAction,
    ) -> Block:
        """Fill in `points`, and `rewards` unless a user's payoff has. Return the winner."""
        winner = self.winner(attendance, rewards, draw)
        for resource in range(len(self.capacities)):
            if self.formula == CUSTOM:
                points[resource] = rewards[resource]
                continue
            wins = lanes.indicator(winner == resource)
            earned = self.points(resource, attendance[resource], players, wins)
            points[resource] = earned
            if self.is_linear():
                rewards[resource] = earned / self.points_per_reward(group_size)
            else:
                rewards[resource] = earned
        return winner

    def reward_after_move(
        self, attendance: Integers, players: Block, size: Block, reward: float, action: int, to: int
    ) -> float:
        """Do as `ResourceRule` describes, with the numbers of one group."""
        if self.formula == CUSTOM:
            raise ValueError("with resources, reward_if_switched needs a built-in payoff")
        wins = 0.0
        if self.formula == SIGN and not self.limited and reward > 0:
            wins = _chance_to_stay_emptiest(attendance, action, to)
        has_abstained = action == len(attendance)
        points = self.points(
            to, attendance[to] + 1, players + 1 if has_abstained else players, wins
        )
        return float(points / self.points_per_reward(size))


@compiled
def _chance_to_stay_emptiest(attendance: Integers, action: int, to: int) -> float:
    """Return the chance that the resource `to` still wins, once an agent has moved there."""
    joined = attendance[to] + 1
    tied = 1
    for other in range(len(attendance)):
        if other == to:
            continue
        crowd = attendance[other] - 1 if other == action else attendance[other]
        if crowd < joined:
            return 0.0
        if crowd == joined:
            tied += 1
    return 1.0 / tied
