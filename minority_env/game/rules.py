"""The settings of a game, checked."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self, TypedDict

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.game.payoffs import CUSTOM, PAYOFFS, Payoff, PayoffFunction, two_sided_payoff
from minority_env.game.resources import MAX_RESOURCES, ResourcePayoff
from minority_env.game.schedule import Schedule

MAX_MEMORY = 20
MAX_STATES = 2**MAX_MEMORY
MAX_DELAY = 100_000
HISTORIES = "real", "random"


class GameSettings(TypedDict, total=False):
    """The keywords that every simulation and environment takes. See `Game`."""

    memory: int
    capacity: int | Schedule | None
    payoff: Literal["sign", "linear", "majority", "share"] | PayoffFunction
    history: Literal["real", "random"] | Schedule
    delay: int
    state: int | None
    resources: int | Sequence[int] | None
    abstain: bool


@dataclass(frozen=True, init=False)
class Game:
    """`n` agents choose side 0 or 1. Side 1 wins if at most `capacity` of them choose it.

    Attributes:
        n: The number of agents. With two sides it must be odd, unless a capacity is given.
        memory: The state is the last `memory` winners as a number, the newest in the lowest digit.
        capacity: `n // 2` by default, so that the minority wins. Others make an El Farol bar, and
            a `Schedule` makes one whose capacity moves.
        payoff: Winners gain and losers lose 1 under "sign", and |A| / n under "linear", where
            A = 2 (attendance - capacity - 1/2). "majority" is "linear" reversed, and "share" pays
            1 / the number on one's side. A function takes the attendance and returns each side's
            reward, and the side that it pays more wins.
        history: Under "random" the state is drawn uniformly each round. A `Schedule` gives it.
        delay: An action is paid by the attendance of this many rounds later.
        state: The state of the first round. None draws it.
        resources: A number of resources to choose from in place of two sides, of which the least
            attended wins. Given their capacities instead, each wins that is within its own.
        abstain: Whether there is one more action, after the resources, which pays nothing.
        states: The number of states.
    """

    n: int
    memory: int
    capacity: Any
    payoff: str | PayoffFunction
    history: str | Schedule
    delay: int
    state: int | None
    resources: int | tuple[int, ...] | None
    abstain: bool
    states: int = field(repr=False)  # it follows from the others

    def __init__(
        self,
        n: int,
        memory: int = 3,
        capacity: int | Schedule | None = None,
        payoff: str | PayoffFunction = "sign",
        history: str | Schedule = "real",
        delay: int = 0,
        state: int | None = None,
        resources: int | Sequence[int] | None = None,
        abstain: bool = False,
    ) -> None:
        n = checks.whole("n, the number of agents,", n, 1, checks.MAX_AGENTS)
        abstain = checks.flag("abstain", abstain)
        resources = _checked_resources(2 if abstain and resources is None else resources, capacity)
        vars(self).update(
            n=n,
            capacity=_checked_capacity(capacity, n) if resources is None else None,
            delay=checks.whole("delay", delay, 0, MAX_DELAY),
            resources=resources,
            abstain=abstain,
        )
        self._set_memory(memory)
        self._set_history(history, state)
        self._set_payoff(payoff)

    def _set_memory(self, memory: int) -> None:
        memory = checks.whole("memory", memory, 1, MAX_MEMORY)
        if (states := self.sides**memory) > MAX_STATES:
            raise ValueError(
                f"{self.sides:,} resources with memory {memory} make {states:,} states, and the "
                f"limit is {MAX_STATES:,}: use a memory of at most "
                f"{int(math.log(MAX_STATES + 0.5, self.sides))}"
            )
        vars(self).update(memory=memory, states=states)

    def _set_history(self, history: str | Schedule, state: int | None) -> None:
        name = f"at memory {self.memory}, a state"
        state = None if state is None else checks.whole(name, state, 0, self.states - 1)
        if not isinstance(history, Schedule):
            checks.one_of("history, if not a Schedule,", history, HISTORIES)
        else:
            for extreme in history.values.min(), history.values.max():
                checks.whole(name, extreme, 0, self.states - 1)
            if state not in (None, history.at(0)):
                raise ValueError(
                    f"the history's Schedule starts in state {history.at(0)}, not {state}: "
                    "leave state out"
                )
        vars(self).update(history=history, state=state)

    def _set_payoff(self, payoff: str | PayoffFunction) -> None:
        if not callable(payoff):
            checks.one_of("payoff, if not a function,", payoff, PAYOFFS)
        if self.resources is None:
            rule: Any = two_sided_payoff(payoff, self.n, self.capacities, self.delay)
        else:
            limited = isinstance(self.resources, tuple)
            linear = payoff in ("linear", "majority")
            rule = ResourcePayoff(
                kind=CUSTOM if callable(payoff) else PAYOFFS.index(payoff),
                points_per_reward=float(self.n * (1 if limited else self.sides)) if linear else 1.0,
                impact=int(self.delay == 0),
                limited=limited,
                capacities=np.array(self.resources if limited else [0] * self.sides, np.int64),
            )
        vars(self).update(payoff=payoff, _payoff_rule=rule)
        vars(self).pop("reward_range", None)

    def with_payoff(self, payoff: str | PayoffFunction) -> Self:
        """This game for agents who have a payoff of their own."""
        game = copy.copy(self)
        if payoff != self.payoff:
            game._set_payoff(payoff)
        return game

    def with_memory(self, memory: int) -> Self:
        """This game for agents whose state is the last `memory` winners."""
        game = copy.copy(self)
        game._set_memory(memory)
        vars(game).update(history="real", state=None)
        return game

    def with_states(self, states: int) -> Self:
        """This game for agents who have this many states of their own."""
        game, memory = copy.copy(self), math.ceil(math.log(max(states, 2) - 0.5, self.sides))
        vars(game).update(states=states, memory=memory, history="own", state=None)
        return game

    @property
    def sides(self) -> int:
        """The number of sides or resources."""
        if isinstance(self.resources, tuple):
            return len(self.resources)
        return self.resources or 2

    @property
    def actions(self) -> int:
        """The number of actions: one for each side or resource, and one to abstain if allowed."""
        return self.sides + self.abstain

    @cached_property
    def capacities(self) -> NDArray[np.int64]:
        """Side 1's capacity in each round until they repeat."""
        return np.array(self.capacity or 0, np.int64, ndmin=1)

    def capacity_at(self, round: int) -> int:
        """Side 1's capacity in a round. The first is round 0."""
        return int(self.capacities[round % len(self.capacities)])

    @property
    def threshold(self) -> float:
        """The attendance at which A would be 0, averaged over a schedule: the capacity + 1/2."""
        return float(self.capacities.mean()) + 0.5

    @property
    def order_parameter(self) -> str:
        """The measure that is 0 in the unpredictable phase: that of what the agents are paid by."""
        return "winner_predictability" if self.payoff == "sign" else "predictability"

    @property
    def payoff_rule(self) -> Any:
        """The payoff as compiled code reads it: a `Payoff`, or a `ResourcePayoff`."""
        return vars(self)["_payoff_rule"]

    @property
    def points_per_reward(self) -> float:
        """How many of an outcome's `points` make a reward of 1."""
        return float(self.payoff_rule.points_per_reward)

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        """The least and the most that an action can pay. A user's payoff for resources has none."""
        rule, n = self.payoff_rule, self.n
        if isinstance(rule, Payoff):
            ends = int(self.capacities.min()), int(self.capacities.max())
            herds = [rule.rewards(attendance, end) for attendance in (0, n) for end in ends]
            rewards = rule.table if rule.kind == CUSTOM else np.array(herds)
        elif rule.kind == CUSTOM:
            return -math.inf, math.inf
        else:
            ends = int(rule.capacities.argmin()), int(rule.capacities.argmax())
            points = [rule.points(end, crowd, n, crowd == 0) for crowd in (0, n) for end in ends]
            rewards = np.array(points + [0.0] * self.abstain) / rule.points_per_reward
        return float(rewards.min()), float(rewards.max())


def _checked_capacity(capacity: int | Schedule | None, n: int) -> int | Schedule:
    if isinstance(capacity, Schedule):
        for extreme in capacity.values.min(), capacity.values.max():
            checks.whole("each capacity", extreme, 0, n - 1)
        return capacity
    if isinstance(capacity, list | tuple | np.ndarray) and np.ndim(capacity):
        raise TypeError(
            "capacity must be an integer: pass Schedule(capacities) for one that moves, or "
            "resources=capacities for several resources"
        )
    if capacity is None and n % 2 == 0:
        raise ValueError(
            f"{n} agents can split evenly, leaving no minority: "
            f"use an odd number of agents, or set a capacity such as {n // 2}"
        )
    return n // 2 if capacity is None else checks.whole("capacity", capacity, 0, n - 1)


def _checked_resources(resources: Any, capacity: object) -> int | tuple[int, ...] | None:
    if resources is None:
        return None
    if capacity is not None:
        raise ValueError(
            "capacity is side 1's in the two-sided game: with resources or abstain, leave it out "
            "and give each resource a fixed one, as in resources=[50, 30, 20]"
        )
    if not isinstance(resources, list | tuple | range | np.ndarray):
        return checks.whole("resources", resources, 2, MAX_RESOURCES)
    checks.whole("the number of resources", len(resources), 2, MAX_RESOURCES)
    return tuple(
        checks.whole("a resource's capacity", each, 0, checks.MAX_AGENTS) for each in resources
    )
