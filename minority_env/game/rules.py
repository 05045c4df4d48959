"""The settings of a game, checked."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._support.fixed import FixedArray
from minority_env.game.graphs import Graph, checked_graphs
from minority_env.game.payoffs import (
    PAYOFFS,
    Payoff,
    PayoffFunction,
    confirm_table,
    two_sided_payoff,
)
from minority_env.game.resources import CUSTOM, LINEAR, MAJORITY, MAX_RESOURCES, ResourcePayoff
from minority_env.game.schedule import Schedule

MAX_MEMORY = 20
MAX_STATES = 2**MAX_MEMORY
MAX_DELAY = 100_000
HISTORIES = "real", "random"


class GameSettings(TypedDict, total=False):
    """The keywords that every simulation and environment takes. See `Game`."""

    memory: int | None
    capacity: int | Schedule | None
    payoff: Literal["sign", "linear", "majority", "share"] | PayoffFunction
    history: Literal["real", "random"] | Schedule
    delay: int
    state: ArrayLike | None
    resources: int | Sequence[int] | None
    abstain: bool
    states: int | None
    graph: Any
    watch: Any


@dataclass(frozen=True, init=False)
class Game:
    """`n` agents choose side 0 or 1. Side 1 wins if at most `capacity` of them choose it.

    Attributes:
        n: The number of agents. With two sides it must be odd, unless a capacity is given.
        memory: The state is the last `memory` winners as a number, the newest in the lowest digit.
            It is 3 unless `states` or `watch` sets the number of digits.
        capacity: `n // 2` by default, so that the minority wins. Others make an El Farol bar, and
            a `Schedule` makes one whose capacity moves.
        payoff: Winners gain and losers lose 1 under "sign", and |A| / n under "linear", where
            A = 2 (attendance - capacity - 1/2). "majority" is "linear" reversed, and "share" pays
            1 / the number on one's side. A function takes the attendance and returns each side's
            reward, and the side that it pays more wins.
        history: Under "random" the state is drawn uniformly each round. A `Schedule` gives it.
        delay: An action is paid by the attendance of this many rounds later.
        state: The state of the first round, or in a `local` game each agent's. None draws it.
        resources: A number of resources to choose from in place of two sides, of which the least
            attended wins. Given their capacities instead, each wins that is within its own.
        abstain: Whether there is one more action, after the resources, which pays nothing.
        states: The number of states. It may be any number if they are random or scheduled.
        graph: Each agent plays in its own neighbourhood, itself included, and remembers that
            neighbourhood's winners. A fair draw decides a tie. See `Graph` for what it may be.
        watch: A graph too. An agent's state is the last actions of its neighbours in it, the first
            of them in the highest digit.
        seats: In the game that a policy is spawned for, the seats of its agents if it is `local`.
    """

    n: int
    memory: int
    capacity: Any
    payoff: str | PayoffFunction
    history: str | Schedule
    delay: int
    state: Any
    resources: int | tuple[int, ...] | None
    abstain: bool
    states: int = field(repr=False)
    graph: Graph | None
    watch: Graph | None

    def __init__(
        self,
        n: int,
        memory: int | None = None,
        capacity: int | Schedule | None = None,
        payoff: str | PayoffFunction = "sign",
        history: str | Schedule = "real",
        delay: int = 0,
        state: ArrayLike | None = None,
        resources: int | Sequence[int] | None = None,
        abstain: bool = False,
        states: int | None = None,
        graph: Any = None,
        watch: Any = None,
    ) -> None:
        n = checks.whole("n, the number of agents,", n, 1, checks.MAX_AGENTS)
        abstain = checks.flag("abstain", abstain)
        resources = _checked_resources(2 if abstain and resources is None else resources, capacity)
        graph, watch = checked_graphs(graph, watch, n)
        if graph is not None and capacity is not None:
            raise ValueError(
                "on a graph each neighbourhood's minority wins: leave capacity out, or give the "
                "capacities that hold in every neighbourhood, as in resources=[3, 1]"
            )
        has_capacity = resources is None and graph is None
        vars(self).update(
            n=n,
            capacity=_checked_capacity(capacity, n) if has_capacity else None,
            delay=checks.whole("delay", delay, 0, MAX_DELAY),
            resources=resources,
            abstain=abstain,
            graph=graph,
            watch=watch,
        )
        self._set_history(history)
        self._set_states(memory, states)
        self._set_state(state)
        self._set_payoff(payoff)

    def _set_history(self, history: str | Schedule) -> None:
        if not isinstance(history, Schedule):
            checks.one_of("history, if not a Schedule,", history, HISTORIES)
        if self.local and history != "real":
            raise ValueError("graph and watch give each agent its own state: leave history out")
        vars(self).update(history=history)

    def _set_states(self, memory: int | None, states: int | None) -> None:
        """The first of `watch`, `states` and `memory` decides. The others may only agree."""
        states = None if states is None else checks.whole("states", states, 1, MAX_STATES)
        memory = None if memory is None else checks.whole("memory", memory, 1, MAX_MEMORY)
        if self.watch is not None:
            digits = max(int(self.watch.degrees.max()), 1)
            count = _states_of(digits, self.actions, "watch at most {} agents")
        elif states is not None and self.history != "real":
            digits, count = _digits_of(states, self.sides), states
        else:
            digits = memory or 3
            count = _states_of(digits, self.sides, "use a memory of at most {}")
        if memory not in (None, digits) or states not in (None, count):
            raise ValueError(
                f"this game has {count:,} states, of {digits} digits: give either a memory, or "
                "states with history='random' or a Schedule, or watch"
            )
        vars(self).update(memory=digits, states=count)

    def _set_state(self, state: Any) -> None:
        name, history = f"at memory {self.memory}, a state", self.history
        if self.local and state is not None:
            state = _checked_states(state, self.states_by_agent)
        elif state is not None:
            state = checks.whole(name, state, 0, self.states - 1)
        if isinstance(history, Schedule):
            for extreme in history.values.min(), history.values.max():
                checks.whole(name, extreme, 0, self.states - 1)
            if state not in (None, history.at(0)):
                raise ValueError(
                    f"the history's Schedule starts in state {history.at(0)}, not {state}: "
                    "leave state out"
                )
        vars(self).update(state=state)

    def _set_payoff(self, payoff: str | PayoffFunction) -> None:
        if not callable(payoff):
            checks.one_of("payoff, if not a function,", payoff, PAYOFFS)
        elif self.graph is not None:
            raise ValueError(
                "a payoff function is asked about the whole game's attendance, and a graph has "
                f"one for each agent: use {', '.join(map(repr, PAYOFFS))}"
            )
        if self.capacity is not None:
            rule: Any = two_sided_payoff(payoff, self.n, self.capacities, self.delay)
        else:
            limited = isinstance(self.resources, tuple)
            rule = ResourcePayoff(
                kind=CUSTOM if callable(payoff) else PAYOFFS.index(payoff),
                impact=int(self.delay == 0),
                limited=limited,
                capacities=np.array(self.resources if limited else [0] * self.sides, np.int64),
            )
        vars(self).update(payoff=payoff, _payoff_rule=rule)

    def _changed(self, **settings: Any) -> Self:
        game = copy.copy(self)
        vars(game).update(settings)
        for derived in "capacities", "reward_range":
            vars(game).pop(derived, None)
        return game

    def with_payoff(self, payoff: str | PayoffFunction) -> Self:
        """This game for agents who have a payoff of their own."""
        game = self._changed()
        if payoff != self.payoff:
            game._set_payoff(payoff)
        return game

    def with_memory(self, memory: int) -> Self:
        """This game for agents whose state is the last `memory` winners."""
        game = self._changed(history="real", state=None)
        game._set_states(memory, None)
        return game

    def with_states(self, states: int) -> Self:
        """This game for agents who have this many states of their own."""
        memory = _digits_of(states, self.sides)
        return self._changed(states=states, memory=memory, history="own", state=None)

    def for_seats(self, first: int, count: int) -> Self:
        """This game for a cohort of `count` agents, seated from `first` on."""
        return self._changed(_seats=slice(first, first + count)) if self.local else self

    def from_round(self, round: int) -> Self:
        """This game for agents who join it in a later round, which is their round 0."""
        if len(self.capacities) == 1:
            return self
        return self._changed(capacity=Schedule(np.roll(self.capacities, -round)))

    def has_rules_of(self, other: "Game") -> bool:
        """Whether two games differ at most in the state that they start in."""
        same = self._changed(state=other.state) == other
        return same and self.seats == other.seats

    def tells_states_of(self, other: "Game") -> bool:
        """Whether this game's state tells the state of `other`, which a wrapper has made of it."""
        shorter = self.history == "real" and other.states < self.states
        return other.history == self.history and (other.states == self.states or shorter)

    def confirm_payoff(self) -> None:
        """Refuse a two-sided payoff function that has changed since the game was made."""
        if callable(self.payoff) and isinstance(self.payoff_rule, Payoff):
            confirm_table(self.payoff, self.payoff_rule, self.capacities)

    @property
    def local(self) -> bool:
        """Whether each agent has a state of its own, by `graph` or `watch`."""
        return self.graph is not None or self.watch is not None

    @property
    def packable(self) -> bool:
        """Whether it has two sides and one state for all, so that a bit can hold an action."""
        return self.resources is None and not self.local

    @property
    def seats(self) -> slice:
        seats: slice = vars(self).get("_seats", slice(0, self.n))
        return seats

    @property
    def group_sizes(self) -> Any:
        """Among how many each agent of `seats` plays: one number, or an array if they differ."""
        if self.graph is None:
            return self.n
        sizes = self.graph.degrees + 1
        return sizes[self.seats] if np.ptp(sizes) else int(sizes[0])

    @property
    def shared_states(self) -> int:
        """The number of states that statistics tell apart."""
        return 1 if self.local else self.states

    @property
    def states_by_agent(self) -> NDArray[np.int64]:
        """(n,): the number of states that each can be in. It is less for one who watches fewer."""
        if self.watch is None:
            return np.full(self.n, self.states)
        return self.actions**self.watch.degrees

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
    def points_per_reward(self) -> Any:
        """How many of an outcome's `points` make a reward of 1.

        Where neighbourhoods differ in size it may be an array over `seats`.
        """
        if isinstance(rule := self.payoff_rule, Payoff):
            return rule.points_per_reward
        return rule.points_per_reward(self.group_sizes if rule.kind in (LINEAR, MAJORITY) else 1)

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
            sizes = np.unique(n if self.graph is None else self.graph.degrees + 1)
            extremes = [
                rule.points(end, crowd, sizes, crowd == 0) / rule.points_per_reward(sizes)
                for crowd in (0 * sizes, sizes)
                for end in (rule.capacities.argmin(), rule.capacities.argmax())
            ]
            rewards = np.append(extremes, [0.0] * self.abstain)
        return float(rewards.min()), float(rewards.max())


def _states_of(digits: int, base: int, mend: str) -> int:
    if digits > (most := _digits_of(MAX_STATES + 1, base) - 1):
        raise ValueError(
            f"this game would have {base:,} to the power of {digits} states, and the limit is "
            f"{MAX_STATES:,}: {mend.format(most)}"
        )
    return int(base**digits)


def _digits_of(states: int, base: int) -> int:
    return math.ceil(math.log(max(states, 2) - 0.5, base))


def _checked_states(given: Any, counts: NDArray[np.int64]) -> FixedArray:
    states = np.asarray(given)
    if states.dtype.kind not in "iu" or states.shape not in ((), counts.shape):
        raise ValueError(
            f"state must be one integer, or one for each of the {len(counts)} agents as in "
            f"sim.state, not {given!r:.80}"
        )
    states = np.broadcast_to(states, counts.shape)
    for agent in np.flatnonzero((states < 0) | (states >= counts))[:1]:
        checks.whole(f"agent {agent}'s state", states[agent], 0, counts[agent] - 1)
    return FixedArray(states.astype(np.int64))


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
