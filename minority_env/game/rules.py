"""The settings of a game, checked."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._support.arrays import Floats, Integers
from minority_env._support.fixed import FixedArray
from minority_env.game.graphs import Graph, checked_graphs
from minority_env.game.kinds import kind_for
from minority_env.game.kinds.kind import Kind
from minority_env.game.kinds.market.settings import Market
from minority_env.game.kinds.two_sided.payoff import Payoff
from minority_env.game.payoffs import PAYOFFS, PayoffFunction
from minority_env.game.resource_payoff import MAX_RESOURCES, ResourcePayoff
from minority_env.game.schedule import Schedule, scheduled
from minority_env.game.states import (
    DEFAULT_MEMORY,
    MAX_MEMORY,
    MAX_STATES,
    checked_own_states,
    checked_shared_state,
    count_digits,
    count_states,
)

MAX_DELAY = 100_000
HISTORIES = "real", "random"
OWN_HISTORY = "own"
"""The history of a game as a cohort sees it, if the cohort works out states of its own."""

PayoffRule: TypeAlias = Payoff | ResourcePayoff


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
    graph: object
    watch: object
    market: Market | None


@dataclass(frozen=True, init=False)
class Game:
    """`n` agents choose side 0 or 1. By default side 1 wins if it is within its `capacity`.

    Attributes:
        n: The number of agents. With two sides it must be odd, unless a capacity is given.
        memory: The state is the last `memory` winners as a number, the newest in the lowest digit.
            It is 3 by default. Under `watch`, or given `states`, it is the number of digits.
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
            attended wins. Given their capacities instead, each that is within its own pays +1,
            and the one with most room enters the history.
        abstain: Whether there is one more action, after the resources, which pays nothing.
        states: The number of states. It can be set only if they are random or scheduled.
        graph: Each agent plays in its own neighbourhood, itself included, and remembers that
            neighbourhood's winners. A fair draw decides a tie. See `Graph` for what it may be.
        watch: A graph too. An agent's state is the last actions of its neighbours in it, the first
            of them in the highest digit.
        market: Each agent counts by its stake, and is paid by the return of a price. See `Market`.
    """

    n: int
    memory: int
    capacity: int | Schedule | None
    payoff: str | PayoffFunction
    history: str | Schedule
    delay: int
    state: int | FixedArray | None
    resources: int | tuple[int, ...] | None
    abstain: bool
    states: int = field(repr=False)
    graph: Graph | None
    watch: Graph | None
    market: Market | None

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
        graph: object = None,
        watch: object = None,
        market: Market | None = None,
    ) -> None:
        n = checks.whole("n, the number of agents,", n, 1, checks.MAX_AGENTS)
        abstain = checks.flag("abstain", abstain)
        if abstain and resources is None:
            resources = 2
        graph, watch = checked_graphs(graph, watch, n)
        if not isinstance(market, Market | None):
            raise TypeError(f"market must be a Market, such as Market(), not {market!r:.80}")
        self._store(
            n=n,
            delay=checks.whole("delay", delay, 0, MAX_DELAY),
            resources=_checked_resources(resources),
            abstain=abstain,
            graph=graph,
            watch=watch,
            market=market,
            _seats=slice(0, n),
        )
        self.kind.check_settings(self)
        self._store(capacity=self.kind.checked_capacity(capacity, n))
        self._set_history(history)
        self._set_states(memory, states)
        self._set_first_state(state)
        self._set_payoff(payoff)

    def _store(self, **settings: object) -> None:
        """Set attributes of a game that is still being made, which is otherwise frozen."""
        vars(self).update(settings)

    def _set_history(self, history: str | Schedule) -> None:
        if not isinstance(history, Schedule):
            checks.one_of("history, if not a Schedule,", history, HISTORIES)
        if self.local and history != "real":
            raise ValueError("graph and watch give each agent its own state: leave history out")
        self._store(history=history)

    def _set_states(self, memory: int | None, states: int | None) -> None:
        """Count the states by the first of `watch`, `states` and `memory`. The rest must agree."""
        if states is not None:
            states = checks.whole("states", states, 1, MAX_STATES)
        if memory is not None:
            memory = checks.whole("memory", memory, 1, MAX_MEMORY)
        if self.watch is not None:
            digits = max(int(self.watch.degrees.max()), 1)
            count = count_states(digits, self.actions, "watch at most {} agents")
        elif states is not None and self.history != "real":
            digits = count_digits(states, self.sides)
            count = states
        else:
            digits = memory or DEFAULT_MEMORY
            count = count_states(digits, self.sides, "use a memory of at most {}")
        if memory not in (None, digits) or states not in (None, count):
            raise ValueError(
                f"this game has {count:,} states, of {digits} digits: give either a memory, or "
                "states with history='random' or a Schedule, or watch"
            )
        self._store(memory=digits, states=count)

    def _set_first_state(self, state: ArrayLike | None) -> None:
        if self.local and state is not None:
            self._store(state=checked_own_states(state, self.states_by_agent))
        else:
            self._store(state=checked_shared_state(state, self.history, self.memory, self.states))

    def _set_payoff(self, payoff: str | PayoffFunction) -> None:
        if not callable(payoff):
            checks.one_of("payoff, if not a function,", payoff, PAYOFFS)
        self._store(payoff=payoff, _payoff_rule=self.kind.payoff_rule(self, payoff))

    # Other views of the same game

    def _changed(self, **settings: object) -> Self:
        """Return a copy with other settings, which are not checked."""
        game = copy.copy(self)
        game._store(**settings)
        for cached in "capacities", "reward_range":
            vars(game).pop(cached, None)
        return game

    def with_payoff(self, payoff: str | PayoffFunction) -> Self:
        """Return this game for agents who have a payoff of their own."""
        game = self._changed()
        if payoff != self.payoff:
            game._set_payoff(payoff)
        return game

    def with_memory(self, memory: int) -> Self:
        """Return this game for agents whose state is the last `memory` winners."""
        game = self._changed(history="real", state=None)
        game._set_states(memory, None)
        return game

    def with_states(self, states: int) -> Self:
        """Return this game for agents who have this many states of their own."""
        memory = count_digits(states, self.sides)
        return self._changed(states=states, memory=memory, history=OWN_HISTORY, state=None)

    def for_seats(self, seats: slice) -> Self:
        """Return this game for the cohort in `seats`. Only in a local game do seats differ."""
        return self._changed(_seats=seats) if self.local else self

    def from_round(self, round: int) -> Self:
        """Return this game for agents who join it in a later round, which is their round 0."""
        if not self.capacity_moves:
            return self
        return self._changed(capacity=Schedule(np.roll(self.capacities, -round)))

    def has_rules_of(self, other: "Game") -> bool:
        """Return whether two games differ at most in the state that they start in."""
        return self._changed(state=other.state) == other and self.seats == other.seats

    def determines_state_of(self, view: "Game") -> bool:
        """Return whether this game's state fixes that of `view`, which a wrapper has made of it."""
        if view.history != self.history:
            return False
        if self.history == "real":  # A shorter memory is the newest digits of a longer one.
            return view.states <= self.states
        return view.states == self.states

    # What kind of game it is

    @cached_property
    def kind(self) -> Kind:
        """How the agents are counted and paid.

        Its `name` is "two-sided", "resources", "graph" or "market".
        """
        return kind_for(resources=self.resources, graph=self.graph, market=self.market)

    @property
    def has_resources(self) -> bool:
        """Whether `resources` or `abstain` is set, so that measures have an axis for them."""
        return self.resources is not None

    @property
    def local(self) -> bool:
        """Whether each agent has a state of its own, by `graph` or `watch`."""
        return self.graph is not None or self.watch is not None

    @property
    def packable(self) -> bool:
        """Whether all share one state and a bit can hold an action, as packed cohorts need."""
        return self.kind.packs_actions(self) and not self.local

    # Agents, actions and states

    @property
    def seats(self) -> slice:
        """The seats of the cohort that a local game is given to, and otherwise all the seats."""
        seats: slice = vars(self)["_seats"]
        return seats

    @property
    def group_sizes(self) -> int | Integers:
        """The size of each group of `seats`: one number, or an array if they differ."""
        return self.kind.group_sizes(self)

    @property
    def sides(self) -> int:
        """The number of sides or resources."""
        if isinstance(self.resources, tuple):
            return len(self.resources)
        return self.resources or 2

    @property
    def actions(self) -> int:
        """The number of actions: one for each side or resource, and one to abstain if allowed."""
        return self.sides + 1 if self.abstain else self.sides

    @property
    def tallied_states(self) -> int:
        """The number of states that statistics tell apart."""
        return 1 if self.local else self.states

    @property
    def states_by_agent(self) -> NDArray[np.int64]:
        """(n,): the number of states that each can be in. It is less for one who watches fewer."""
        if self.watch is None:
            return np.full(self.n, self.states)
        return self.actions**self.watch.degrees

    # The capacity

    @cached_property
    def capacities(self) -> NDArray[np.int64]:
        """Side 1's capacity in each round until they repeat. Without one it is half the agents."""
        return np.array(self.n // 2 if self.capacity is None else self.capacity, np.int64, ndmin=1)

    @property
    def capacity_moves(self) -> bool:
        """Whether the capacity follows a schedule of more than one round."""
        return len(self.capacities) > 1

    def capacity_at(self, round: int) -> int:
        """Return side 1's capacity in a round. The first is round 0."""
        return scheduled(self.capacities, round)

    @property
    def threshold(self) -> float:
        """The attendance at which A would be 0, averaged over a schedule: the capacity + 1/2."""
        return float(self.capacities.mean()) + 0.5

    # The payoff

    @property
    def payoff_rule(self) -> PayoffRule:
        """The payoff as compiled code reads it."""
        rule: PayoffRule = vars(self)["_payoff_rule"]
        return rule

    @property
    def own_effect(self) -> int:
        """How far an agent's action moves the attendance that pays it: 1, or 0 under a delay."""
        return 0 if self.delay else 1

    @property
    def order_parameter(self) -> str:
        """The name of the measure that is 0 in the unpredictable phase, under this payoff."""
        return "winner_predictability" if self.payoff == "sign" else "predictability"

    @property
    def points_per_reward(self) -> float | Floats:
        """How many of an outcome's `points` make a reward of 1.

        Where neighbourhoods differ in size it may be an array over `seats`.
        """
        return self.kind.points_per_reward(self)

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        """The least and the most that an action can pay. They may be infinite."""
        return self.kind.reward_range(self)


def _checked_resources(resources: int | Sequence[int] | None) -> int | tuple[int, ...] | None:
    if resources is None:
        return None
    if not isinstance(resources, list | tuple | range | np.ndarray):
        return checks.whole("resources", resources, 2, MAX_RESOURCES)
    checks.whole("the number of resources", len(resources), 2, MAX_RESOURCES)
    return tuple(
        checks.whole("a resource's capacity", each, 0, checks.MAX_AGENTS) for each in resources
    )
