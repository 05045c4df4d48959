"""What agents learn at the end of a round.

Every outcome has `state`, `next_state`, `winner`, `attendance` and `rewards`, and the same methods.
The names are shared, but their shapes depend on the game. `of(agent)` gives one agent's numbers.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._jit.overloads import by_dimensions
from minority_env._support.arrays import Floats, Integers

State: TypeAlias = int | Integers
"""The state that all agents share, or in a local game an array with each agent's own."""

Count: TypeAlias = int | Integers
"""A whole number, or on a graph an array with that of each agent's neighbourhood."""

Action: TypeAlias = int | Integers
"""One action, or an array of actions."""

OTHER_SIDE = -1
"""The default of `reward_if_switched`: of two actions, the one that was not played."""


@compiled
class Outcome(NamedTuple):
    """A round of the two-sided game."""

    state: State
    next_state: State
    winner: int
    attendance: int
    """The number of agents who chose side 1."""
    capacity: int
    next_capacity: int
    payoff: float
    """The reward for choosing side 1."""
    payoff_zero: float
    """The reward for choosing side 0."""
    points: float
    """`payoff` times `Game.points_per_reward`. It is an int, so that sums are exact, except in a
    market."""
    points_zero: float
    switched_to_one: float
    """The reward that an agent on side 0 would have got, had it alone chosen side 1."""
    switched_to_zero: float
    rewards: tuple[float, float]
    """The reward for each action."""
    price_return: float = 0.0
    """In a market, the round's return. The rewards there are those of a unit stake."""

    def reward(self, action: Action) -> Any:
        """Return the reward for an action, or for each of an array (Eq. 2 of Zhang et al.)."""
        _check_action(action, 2)
        return _select(action == 1, self.payoff, self.payoff_zero)

    def points_for(self, action: int) -> float:
        """Return one action's reward, in points."""
        _check_action(action, 2)
        return self.points if action == 1 else self.points_zero

    def reward_if_switched(self, action: Action, to: int = OTHER_SIDE) -> Any:
        """Return what an agent who played `action` would have got, had it alone played `to`.

        By default `to` is the other side.
        """
        _check_action(action, 2)
        if to == OTHER_SIDE:
            return _select(action == 0, self.switched_to_one, self.switched_to_zero)
        _check_action(to, 2)
        if to == 1:
            return _select(action == 1, self.payoff, self.switched_to_one)
        return _select(action == 0, self.payoff_zero, self.switched_to_zero)

    def of(self, agent: int) -> "Outcome":
        """Return the round as one of the cohort's agents saw it."""
        return self.in_states(lanes.at(self.state, agent), _item(self.next_state, agent))

    def in_states(self, state: State, next_state: State) -> "Outcome":
        """Return the same round for agents who have states of their own."""
        return Outcome(state, next_state, *self[2:])


class ResourceRule(Protocol):
    """What a `ResourceOutcome` knows of the payoff: a `ResourcePayoff`, or a market's rule."""

    @property
    def formula(self) -> int: ...
    @property
    def own_effect(self) -> int: ...
    @property
    def limited(self) -> bool: ...
    @property
    def capacities(self) -> NDArray[np.int64]: ...

    def reward_after_move(
        self, attendance: Integers, players: Count, size: Count, reward: float, action: int, to: int
    ) -> float:
        """Return what the resource `to`, which paid `reward`, would have paid to one more agent.

        That agent played `action`, which is another resource or abstaining.
        """


@compiled
class ResourceOutcome(NamedTuple):
    """A round with resources or on a graph. A compiled cohort must copy an array to keep it.

    On a graph every number and array gains a last axis for the cohort's agents, and tells of each
    agent's own neighbourhood.
    """

    state: State
    next_state: State
    winner: Count
    attendance: Integers
    """(resources,): the number of agents who chose each resource."""
    players: Count
    """The number of agents who did not abstain."""
    rewards: Floats
    """(actions,): the reward for each action. Abstaining, if allowed, comes last and pays 0."""
    points: Floats
    """`rewards` times `Game.points_per_reward`. They are whole under "sign", "linear" and
    "majority"."""
    size: Count
    """The number of agents in the game or the neighbourhood."""
    rule: ResourceRule
    price_return: float = 0.0
    """In a market, the round's return. The rewards there are those of a unit stake."""

    def reward(self, action: Action) -> Any:
        """Return the reward for an action, or for each of an array: on a graph, each agent's."""
        _check_action(action, len(self.rewards))
        return _look_up(self.rewards, action)

    def points_for(self, action: int) -> Any:
        """Return one action's reward, in points."""
        _check_action(action, len(self.points))
        return _look_up(self.points, action)

    def reward_if_switched(self, action: int, to: int = OTHER_SIDE) -> float:
        """Return what an agent who played `action` could have expected, had it alone played `to`.

        Of two actions, `to` is the other by default. On a graph, ask `outcome.of(agent)`.
        """
        _check_action(action, len(self.rewards))
        if to == OTHER_SIDE and len(self.rewards) == 2:
            to = 1 - action
        reward = float(self.reward(to))
        abstaining = len(self.attendance)
        joins_a_resource = to != action and to != abstaining
        if not joins_a_resource or self.rule.own_effect == 0:
            return reward
        return self.rule.reward_after_move(
            self.attendance,
            self.players,
            self.size,
            reward,
            action,
            to,
        )

    def of(self, agent: int) -> "ResourceOutcome":
        """Return the round as one of the cohort's agents saw it."""
        return ResourceOutcome(
            lanes.at(self.state, agent),
            _item(self.next_state, agent),
            lanes.at(self.winner, agent),
            _column(self.attendance, agent),
            _item(self.players, agent),
            _column(self.rewards, agent),
            _column(self.points, agent),
            _item(self.size, agent),
            self.rule,
            self.price_return,
        )

    def in_states(self, state: State, next_state: State) -> "ResourceOutcome":
        """Return the same round for agents who have states of their own."""
        return ResourceOutcome(state, next_state, *self[2:])


AnyOutcome: TypeAlias = Outcome | ResourceOutcome

# Each function below is given the number of axes of each argument, and returns the function that
# handles such arguments. So one method serves for a number and for an array.


@by_dimensions
def _check_action(action_axes: int, _: int) -> Callable[..., None]:
    return _check_each_action if action_axes else _check_one_action


@compiled
def _check_one_action(action: float, actions: int) -> None:
    if not (0 <= action < actions and action == int(action)):
        raise IndexError("an outcome was asked about an action that the game does not have")


def _check_each_action(action: NDArray[np.number], actions: int) -> None:
    legal = (action >= 0) & (action < actions) & (np.floor(action) == action)
    if np.count_nonzero(legal) != legal.size:
        raise IndexError("an outcome was asked about an action that the game does not have")


@by_dimensions
def _select(condition_axes: int, *_: int) -> Callable[..., Any]:
    if condition_axes:
        return lambda condition, chosen, otherwise: np.where(condition, chosen, otherwise)
    return lambda condition, chosen, otherwise: chosen if condition else otherwise


@by_dimensions
def _look_up(value_axes: int, action_axes: int) -> Callable[..., Any]:
    if value_axes == 1:
        return lambda values, action: values[action]
    if action_axes == 0:
        return lambda values, action: np.ascontiguousarray(values[action])
    return _look_up_each_agents


def _look_up_each_agents(values: Floats, action: Integers) -> Floats:
    if len(action) != values.shape[1]:
        raise ValueError("on a graph, reward takes one action, or one for each agent of the cohort")
    own: Floats = np.take_along_axis(values, np.expand_dims(action, 0), 0)[0]
    return own


@by_dimensions
def _item(value_axes: int, _: int) -> Callable[..., Any]:
    """Do as `lanes.at` does, for an index that has been checked already."""
    if value_axes:
        return lambda values, agent: values[agent]
    return lambda values, agent: values


@by_dimensions
def _column(value_axes: int, _: int) -> Callable[..., Any]:
    if value_axes == 1:
        return lambda values, agent: values
    return lambda values, agent: values[:, agent]
