"""What a controlled seat sees."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from minority_env import checks, lanes
from minority_env._jit.compilation import compiled, kernel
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
)
MAX_HISTORY = 100_000
NO_ACTION = -1

_HISTORY, _ATTENDANCE, _CAPACITY, _LAST_ACTION, _LAST_REWARD, _AGENT_ID, _ONE_HOT_ID = range(7)
_LENGTH, _MEMORY, _AGENTS, _SIDE_COLUMNS, _ACTION_COLUMNS = range(7, 12)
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


def columns_for(game: Game) -> tuple[int, int]:
    """The columns that show a winner, and those that show an action."""
    return (1, 1) if game.resources is None else (game.sides, game.actions)


def coming_capacities(game: Game, rounds: list[int]) -> list[float]:
    """The feature "capacity" before each of these rounds."""
    return [scaled(game.capacity_at(round) + 0.5, game.n) for round in rounds]


class Observer:
    """Builds the observations of `seats` seats of a game: a row each, the features side by side.

    Two sides are shown as -1 and +1 in one column, and resources as one-hot columns. A column is 0
    until there is something to show in it. What a game's seats have all seen is kept in its
    *public row*.

    Features:
        "history": The last `memory` winners, the newest last.
        "history:10": The last 10, or any other number, whatever the game's memory.
        "attendance": Side 1's or each resource's last, from -1 for nobody to +1 for everybody.
        "capacity": The coming round's capacity + 1/2, on the same scale.
        "last_action": The seat's own.
        "last_reward": What the seat itself was paid in the last round.
        "agent_id": From -1 for the first seat to +1 for the last.
        "one_hot_id": A column for each seat, with 1 in the seat's own.

    Attributes:
        width: The number of columns.
    """

    def __init__(self, game: Game, observe: Observe, seats: int) -> None:
        self.game, self.features, self.seats = game, as_features(observe), seats
        lengths = dict(map(_parse, self.features))
        length, (side, action) = lengths.get("history") or game.memory, columns_for(game)
        if length > game.memory and game.history != "real":
            raise ValueError(
                f"only a real history goes back further than the memory of {game.memory}: "
                "observe 'history', or raise the memory"
            )
        if "capacity" in lengths and game.resources is not None:
            raise ValueError("the capacities of resources never move: do not observe 'capacity'")
        widths = {
            "history": length * side,
            "attendance": side,
            "last_action": action,
            "one_hot_id": seats,
        }
        self.plan = np.array([-1] * len(FEATURES) + [length, game.memory, game.n, side, action])
        self._takes_notes = length > game.memory or bool({"attendance", "capacity"} & set(lengths))
        self.width = 0
        for name in lengths:
            self.plan[FEATURES.index(name)] = self.width
            self.width += widths.get(name, 1)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, plan=state["plan"].copy())  # it may be unpickled as read-only

    def space(self) -> "Box[np.float32]":  # quoted, as Gymnasium 1.2 has no generic Box
        """The space of one row. Its `features` stay with a model that is trained on it."""
        bound = np.ones(self.width, np.float32)
        if (column := self.plan[_LAST_REWARD]) >= 0:
            bound[column] = min(max(map(abs, self.game.reward_range)), MAX_REWARD) or 1
        space: Box[np.float32] = Box(-bound, bound)
        vars(space)["features"] = self.features
        return space

    def public_rows(self, rounds: list[int], earlier: Observations | None = None) -> Observations:
        """(games, width): for games about to play these rounds, with what an `earlier` row saw."""
        rows = np.zeros((len(rounds), self.width), np.float32)
        if earlier is not None:
            rows[:] = earlier
        if (column := self.plan[_CAPACITY]) >= 0:
            rows[:, column] = coming_capacities(self.game, rounds)
        return rows

    def openings(self, public: Observations, states: list[int]) -> Observations:
        """(games * seats, width): what the seats of several games see before they have played."""
        write, rows = _write(), np.empty((len(states), self.seats * self.width), np.float32)
        actions, rewards = np.full(self.seats, NO_ACTION), np.zeros(self.seats)
        for shared, state, flat in zip(public, states, rows, strict=True):
            write(self.plan, shared, state, actions, rewards, flat)
        return rows.reshape(-1, self.width)

    def note(self, public: Observations, outcome: Any) -> None:
        """Take a round into a game's public row."""
        if not self._takes_notes:
            return
        if self.game.resources is None:
            _note_two_sided()(self.plan, public, outcome.attendance, outcome.next_capacity)
        else:
            _note_resources()(self.plan, public, outcome.attendance)

    def rows(
        self,
        public: Observations,
        state: int,
        actions: NDArray[np.int64],
        rewards: NDArray[np.float64],
    ) -> Observations:
        """(seats, width): what a game's seats see in `state`, after these actions and rewards.

        The action of a seat that has yet to play is -1.
        """
        if not len(actions) == len(rewards) == self.seats or len(public) != self.width:
            raise ValueError(f"rows needs a public row, and {self.seats} actions and rewards")
        rows = np.empty((self.seats, self.width), np.float32)
        _write()(self.plan, public, state, actions, rewards, rows.ravel())
        return rows


@compiled
def scaled(agents: float, n: int) -> float:
    """A number of agents, from -1 for none to +1 for all `n`."""
    return (2 * agents - n) / n


@compiled
def _age_history(plan: Plan, public: Observations) -> None:
    """Move up the winners that are older than the state, from which the others are written."""
    if plan[_HISTORY] >= 0 and plan[_LENGTH] > plan[_MEMORY]:
        older, newer = public[plan[_HISTORY] :], public[plan[_HISTORY] + plan[_SIDE_COLUMNS] :]
        for column in range((plan[_LENGTH] - plan[_MEMORY]) * plan[_SIDE_COLUMNS]):
            older[column] = newer[column]


@compiled
def note_two_sided(plan: Plan, public: Observations, attendance: int, next_capacity: int) -> None:
    _age_history(plan, public)
    if plan[_ATTENDANCE] >= 0:
        public[plan[_ATTENDANCE]] = scaled(attendance, plan[_AGENTS])
    if plan[_CAPACITY] >= 0:
        public[plan[_CAPACITY]] = scaled(next_capacity + 0.5, plan[_AGENTS])


@compiled
def note_resources(plan: Plan, public: Observations, attendance: NDArray[np.int64]) -> None:
    _age_history(plan, public)
    for resource in range(plan[_SIDE_COLUMNS] if plan[_ATTENDANCE] >= 0 else 0):
        public[plan[_ATTENDANCE] + resource] = scaled(attendance[resource], plan[_AGENTS])


@compiled
def write_history(row: Observations, stop: int, length: int, side_columns: int, state: int) -> None:
    """Spell out the newest `length` winners of `state`, ending before column `stop`."""
    if side_columns == 1:
        for age in range(length):
            lanes.short_loop()
            row[np.uint64(stop - 1 - age)] = 2 * (state >> age & 1) - 1
        return
    row[stop - length * side_columns : stop] = 0
    for age in range(length):
        state, winner = divmod(state, side_columns)
        row[stop - (age + 1) * side_columns + winner] = 1


@compiled
def write_observations(
    plan: Plan,
    public: Observations,
    state: int,
    actions: NDArray[np.int64],
    rewards: NDArray[np.float64],
    flat: Observations,
) -> None:
    """Fill the rows of one game, laid end to end."""
    if plan[_HISTORY] >= 0:
        length, side = plan[_LENGTH], plan[_SIDE_COLUMNS]
        stop = plan[_HISTORY] + length * side
        write_history(public, stop, min(length, plan[_MEMORY]), side, state)
    # Unsigned indices need no test for wrapping around.
    width, seats = np.uint64(len(public)), np.uint64(len(actions))
    written = min(seats, np.uint64(_FEW_ROWS if len(public) <= _FEW_ROWS else 1))
    for column in range(width):
        value = public[column]
        for seat in range(written):
            lanes.short_loop()
            flat[seat * width + column] = value
    _repeat_start(flat, np.int64(written * width))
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


@compiled
def _repeat_start(flat: Observations, filled: np.int64) -> None:
    """Tile `flat` with its start. Doubling makes long copies, which vectorise at any width."""
    while 0 < filled < len(flat):
        rest = flat[filled : 2 * filled]
        for index in range(len(rest)):
            rest[index] = flat[index]
        filled *= 2


_note_two_sided = kernel("void(i8[::1], f4[::1], i8, i8)")(note_two_sided)
_note_resources = kernel("void(i8[::1], f4[::1], i8[::1])")(note_resources)
_write = kernel("void(i8[::1], f4[::1], i8, i8[::1], f8[::1], f4[::1])")(write_observations)
