"""What a controlled seat sees."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from minority_env import checks, lanes
from minority_env._jit.compilation import compiled, kernel
from minority_env._jit.overloads import compiles_as
from minority_env.game.graphs import Graph
from minority_env.game.outcomes import Outcome
from minority_env.game.payoffs import MAX_REWARD
from minority_env.game.rules import Game

Observe: TypeAlias = str | Iterable[str]
Observations: TypeAlias = NDArray[np.float32]
Plan: TypeAlias = NDArray[np.int64]
"""Each feature's first column, or -1 if it is not observed, and then some sizes."""

FEATURES = (
    "history",
    "attendance",
    "capacity",
    "last_action",
    "last_reward",
    "agent_id",
    "one_hot_id",
    "neighbors",
)
MAX_HISTORY = 100_000
NO_ACTION = -1

_HISTORY, _ATTENDANCE, _CAPACITY, _LAST_ACTION, _LAST_REWARD, _AGENT_ID, _ONE_HOT_ID = range(7)
_NEIGHBORS, _WIDTH, _LENGTH, _MEMORY, _SIDE_COLUMNS, _ACTION_COLUMNS, _DIGIT_COLUMNS = range(7, 14)
_FEW_NUMBERS = 2**15  # which stay in the processor's cache
_FEW_ROWS = 16  # up to which writing each number is quicker than copying rows


def as_features(observe: Observe) -> tuple[str, ...]:
    """One feature or several, as a checked tuple."""
    if isinstance(observe, set | frozenset) or not isinstance(observe, Iterable):
        raise TypeError(f"observe must list features in order, such as {FEATURES}, not {observe!r}")
    features = (observe,) if isinstance(observe, str) else tuple(observe)
    names = [_parse(feature)[0] for feature in features]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"observe must name at least one feature, each once, not {observe!r}")
    return features


def _parse(feature: str) -> tuple[str, int | None]:
    """A feature's name, and the length that it was given."""
    if isinstance(feature, str) and (found := re.fullmatch(r"history:(\d+)", feature)):
        return "history", checks.whole("the length of a history", int(found[1]), 1, MAX_HISTORY)
    checks.one_of("a feature to observe, unless a history such as 'history:10',", feature, FEATURES)
    return feature, None


def exceeds_state(game: Game, observe: Observe) -> bool:
    """Whether these features tell more of the others' play than the game's state does."""
    lengths = dict(map(_parse, as_features(observe)))
    more = "attendance" in lengths or ("neighbors" in lengths and game.graph is not None)
    return more or (lengths.get("history") or 0) > game.memory


def columns_for(game: Game) -> tuple[int, int, int]:
    """The columns that show a winner, an action, and a digit of the state."""
    side, action = (1, 1) if game.resources is None else (game.sides, game.actions)
    return side, action, side if game.watch is None else action


def digits_of(game: Game) -> NDArray[np.int64]:
    """How many digits the game's one state has, or each agent's."""
    if game.watch is not None:
        return game.watch.degrees
    return np.full(game.n if game.local else 1, game.memory)


def coming_capacities(game: Game, rounds: list[int]) -> list[float]:
    """The feature "capacity" before each of these rounds."""
    return [scaled(game.capacity_at(round) + 0.5, game.n) for round in rounds]


class Observer:
    """Builds the observations of `seats` seats of a game: a row each, the features side by side.

    Two sides are shown as -1 and +1 in one column, and resources as one-hot columns. A column is 0
    until there is something to show in it. What a game's seats have all seen is kept in its
    *public row*, which in a local game is a row for each seat, end to end.

    Features:
        "history": The last `memory` winners, the newest last. Under `watch`, the last actions of
            those watched.
        "history:10": The last 10, or any other number, whatever the game's memory.
        "attendance": Side 1's or each resource's last, from -1 for nobody to +1 for everybody.
            On a graph it is the neighbourhood's.
        "capacity": The coming round's capacity + 1/2, on the same scale.
        "last_action": The seat's own.
        "last_reward": What the seat itself was paid in the last round.
        "agent_id": From -1 for the first seat to +1 for the last.
        "one_hot_id": A column for each seat, with 1 in the seat's own.
        "neighbors": The last action of each neighbour in `graph`, or else in `watch`, in their
            order. Seats with fewer than the most have zeros at the end.

    Attributes:
        width: The number of columns.
    """

    def __init__(self, game: Game, observe: Observe, seats: int) -> None:
        self.game, self.features, self.seats = game, as_features(observe), seats
        lengths = dict(map(_parse, self.features))
        length, columns = lengths.get("history") or game.memory, columns_for(game)
        if length > game.memory and (game.history != "real" or game.watch):
            raise checks.CannotPlay(
                f"only a real history goes back further than the memory of {game.memory}: "
                "observe 'history', or raise the memory"
            )
        if "capacity" in lengths and game.capacity is None:
            raise checks.CannotPlay(
                "only side 1's capacity in one game can move: do not observe 'capacity'"
            )
        own = slice(game.seats.start, game.seats.start + (seats if game.local else 1))
        self.digits = digits_of(game)[own].copy()
        graph = game.graph or game.watch
        widths = {
            "history": length * columns[2],
            "attendance": columns[0],
            "last_action": columns[1],
            "one_hot_id": seats,
            "neighbors": max(int(graph.degrees.max()), 1) * columns[1] if graph else 0,
        }
        self.plan = np.array([-1] * len(FEATURES) + [0, length, game.memory, *columns])
        for name in lengths:
            self.plan[FEATURES.index(name)] = self.plan[_WIDTH]
            self.plan[_WIDTH] += widths.get(name, 1)
        self.width = int(self.plan[_WIDTH])
        self.neighbors = (
            self._places(graph, own) if "neighbors" in lengths else np.zeros((2, 0), int)
        )
        self._takes_notes = length > game.memory or bool({"attendance", "capacity"} & set(lengths))

    def _places(self, graph: Graph | None, own: slice) -> NDArray[np.int64]:
        """(2, edges): each neighbour of the seats, and where the public row shows its action."""
        if graph is None:
            raise checks.CannotPlay("only a game with graph or watch has 'neighbors' to observe")
        edges = np.arange(graph.starts[own.start], graph.starts[own.stop])
        seat = np.repeat(np.arange(self.seats), graph.degrees[own])
        column = (edges - graph.starts[own][seat]) * self.plan[_ACTION_COLUMNS]
        return np.stack([graph.targets[edges], seat * self.width + self.plan[_NEIGHBORS] + column])

    def __setstate__(self, state: dict[str, Any]) -> None:
        arrays = {name: state[name].copy() for name in ("plan", "digits", "neighbors")}
        vars(self).update(state | arrays)  # they may be unpickled as read-only

    def space(self) -> "Box[np.float32]":  # quoted, as Gymnasium 1.2 has no generic Box
        """The space of one row. Its `features` stay with a model that is trained on it."""
        bound = np.ones(self.width, np.float32)
        if (column := self.plan[_LAST_REWARD]) >= 0:
            bound[column] = min(max(map(abs, self.game.reward_range)), MAX_REWARD) or 1
        space: Box[np.float32] = Box(-bound, bound)
        vars(space)["features"] = self.features
        return space

    def public_rows(self, rounds: list[int], earlier: Observations | None = None) -> Observations:
        """One for each game about to play these rounds, with what an `earlier` one saw."""
        rows = np.zeros((len(rounds), len(self.digits) * self.width), np.float32)
        if earlier is not None:
            rows[:] = earlier
        if (column := self.plan[_CAPACITY]) >= 0:
            rows[:, column :: self.width].T[:] = coming_capacities(self.game, rounds)
        return rows

    def openings(self, public: Observations, states: list[Any]) -> Observations:
        """(games * seats, width): what the seats of several games see before they have played."""
        write, rows = _write(), np.empty((len(states), self.seats * self.width), np.float32)
        actions, rewards = np.full(self.seats, NO_ACTION), np.zeros(self.seats)
        by_game = np.array(states, np.int64).reshape(len(states), -1)
        for shared, state, flat in zip(public, by_game, rows, strict=True):
            write(self.plan, self.digits, shared, state, actions, rewards, flat)
        return rows.reshape(-1, self.width)

    def by_state(self) -> Observations:
        """A game's opening rows in each state, if those are few and tell all that is public."""
        few = self.game.states * self.seats * self.width <= _FEW_NUMBERS
        if not few or self._takes_notes or self.game.local:
            return np.zeros((0, 0), np.float32)
        states = list(range(self.game.states))
        return self.openings(self.public_rows(states), states).reshape(len(states), -1)

    def note(self, public: Observations, outcome: Any, everyone: Any = None) -> None:
        """Take a round into a game's public row. "neighbors" needs all the seats' actions."""
        if self._takes_notes:
            attendance, size, capacity = facts_of(outcome, self.game.n)
            crowds = np.empty((len(attendance), len(self.digits)), np.int64)
            crowds.T[:] = np.transpose(attendance)
            _note()(self.plan, public, crowds, np.full(len(self.digits), size, np.int64), capacity)
        if self.neighbors.size:
            _note_neighbors()(self.plan, self.neighbors, public, everyone.astype(np.int16))

    def rows(
        self,
        public: Observations,
        state: Any,
        actions: NDArray[np.int64],
        rewards: NDArray[np.float64],
    ) -> Observations:
        """(seats, width): what a game's seats see in `state`, after these actions and rewards.

        The action of a seat that has yet to play is -1.
        """
        states = np.array(state, np.int64, ndmin=1)
        fits = len(public) == len(states) * self.width and len(states) == len(self.digits)
        if not (fits and len(actions) == len(rewards) == self.seats):
            raise ValueError(f"rows needs a public row, and {self.seats} actions and rewards")
        rows = np.empty((self.seats, self.width), np.float32)
        _write()(self.plan, self.digits, public, states, actions, rewards, rows.ravel())
        return rows


def facts_of(outcome: Any, n: int) -> tuple[Any, Any, int]:
    """For `note`: attendances of which the last are shown, out of how many, and a capacity."""
    facts: tuple[Any, Any, int] = _facts_of(type(outcome))(outcome, n)
    return facts


def _facts_of(cls: Any) -> Any:
    if cls is Outcome:
        return lambda outcome, n: ((outcome.attendance,), n, outcome.next_capacity)
    return lambda outcome, n: (outcome.attendance, outcome.size, 0)


compiles_as(facts_of, _facts_of)


@compiled
def scaled(agents: float, n: int) -> float:
    """A number of agents, from -1 for none to +1 for all `n`."""
    return (2 * agents - n) / n


@compiled
def note(plan: Plan, public: Observations, attendance: Any, size: Any, next_capacity: int) -> None:
    """The winners that are older than the state move up. The others are written from it."""
    side, width = plan[_SIDE_COLUMNS], plan[_WIDTH]
    older = (plan[_LENGTH] - plan[_MEMORY]) * side if plan[_HISTORY] >= 0 else 0
    if older <= 0 and plan[_ATTENDANCE] < 0 and plan[_CAPACITY] < 0:
        return
    for index in range(len(public) // width):
        first = index * width
        to, source = public[first + plan[_HISTORY] :], public[first + plan[_HISTORY] + side :]
        for column in range(older):
            to[column] = source[column]
        agents = lanes.at(size, index)
        for column in range(side if plan[_ATTENDANCE] >= 0 else 0):
            crowd = lanes.at(attendance[len(attendance) - side + column], index)
            public[first + plan[_ATTENDANCE] + column] = scaled(crowd, agents)
        if plan[_CAPACITY] >= 0:
            public[first + plan[_CAPACITY]] = scaled(next_capacity + 0.5, agents)


@compiled
def note_neighbors(plan: Plan, neighbors: Any, public: Observations, everyone: Any) -> None:
    columns = np.uint64(plan[_ACTION_COLUMNS])
    for edge in range(neighbors.shape[1]):
        action, place = everyone[np.uint64(neighbors[0, edge])], np.uint64(neighbors[1, edge])
        if columns == 1:
            public[place] = 2 * action - 1
            continue
        for column in range(columns):
            lanes.short_loop()
            public[place + column] = 0
        public[place + np.uint64(action)] = 1


@compiled
def write_histories(
    rows: Observations, width: int, stop: int, length: int, columns: int, digits: Any, state: Any
) -> None:
    """Spell out the newest `length` digits of each row's state, ending before column `stop`."""
    if columns == 1:
        for age in range(length):
            for row in range(len(digits)):
                lanes.short_loop()
                sign = 2 * (lanes.at(state, row) >> age & 1) - 1
                rows[np.uint64(row * width + stop - 1 - age)] = sign * (age < digits[row])
        return
    for row in range(len(digits)):
        rest, end = np.uint32(lanes.at(state, row)), row * width + stop
        rows[end - length * columns : end] = 0
        for age in range(min(length, digits[row])):
            rest, digit = divmod(rest, np.uint32(columns))
            rows[np.uint64(end - (age + 1) * columns + digit)] = 1


@compiled
def write_public(
    plan: Plan, digits: NDArray[np.int64], public: Observations, state: Any, flat: Observations
) -> None:
    """Fill the rows of one game, laid end to end, with its public row in this state."""
    if plan[_HISTORY] >= 0:
        length, columns = min(plan[_LENGTH], plan[_MEMORY]), plan[_DIGIT_COLUMNS]
        stop = plan[_HISTORY] + plan[_LENGTH] * columns
        write_histories(public, plan[_WIDTH], stop, length, columns, digits, state)
    if len(digits) > 1:
        copy_into(flat, public)
        return
    width = np.uint64(len(public))  # unsigned indices need no test for wrapping around
    written = np.uint64(_FEW_ROWS if width <= _FEW_ROWS else 1)
    written = written if written * width <= len(flat) else np.uint64(len(flat)) // width
    for column in range(width):
        value = public[column]
        for seat in range(written):
            lanes.short_loop()
            flat[seat * width + column] = value
    filled = np.int64(written * width)
    while 0 < filled < len(flat):  # doubling makes long copies, which vectorise at any width
        copy_into(flat[filled : 2 * filled], flat)
        filled *= 2


@compiled
def copy_into(target: Observations, source: Observations) -> None:
    """Far quicker than numba's assignment of a slice."""
    for index in range(len(target)):
        target[index] = source[index]


@compiled
def write_own(plan: Plan, actions: Any, rewards: NDArray[np.float64], flat: Observations) -> None:
    """Add to those rows what only each seat sees."""
    width, seats = np.uint64(plan[_WIDTH]), np.uint64(len(actions))
    first = np.uint64(plan[_LAST_ACTION])
    if plan[_LAST_ACTION] >= 0 and plan[_SIDE_COLUMNS] == 1:
        for seat in range(seats):
            flat[seat * width + first] = np.int64(actions[seat] == 1) - (actions[seat] == 0)
    elif plan[_LAST_ACTION] >= 0:
        for seat in range(seats):
            if NO_ACTION < actions[seat] < plan[_ACTION_COLUMNS]:
                flat[seat * width + first + np.uint64(actions[seat])] = 1
    if plan[_LAST_REWARD] >= 0:
        first = np.uint64(plan[_LAST_REWARD])
        for seat in range(seats):
            flat[seat * width + first] = rewards[seat]
    if plan[_AGENT_ID] >= 0:
        first, last = np.uint64(plan[_AGENT_ID]), len(actions) - 1
        scale = 1 / max(last, 1)
        for seat in range(seats):
            flat[seat * width + first] = (2 * np.int64(seat) - last) * scale
    if plan[_ONE_HOT_ID] >= 0:
        first = np.uint64(plan[_ONE_HOT_ID])
        for seat in range(seats):
            flat[seat * width + first + seat] = 1


@kernel("void(i8[::1], i8[::1], f4[::1], i8[::1], i8[::1], f8[::1], f4[::1])")
def _write(
    plan: Plan, digits: Any, public: Any, state: Any, actions: Any, rewards: Any, flat: Any
) -> None:
    write_public(plan, digits, public, state, flat)
    write_own(plan, actions, rewards, flat)


_note = kernel("void(i8[::1], f4[::1], i8[:, ::1], i8[::1], i8)")(note)
_note_neighbors = kernel("void(i8[::1], i8[:, ::1], f4[::1], i2[::1])")(note_neighbors)
