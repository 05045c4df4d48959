"""The compiled code that writes observations.

What all the seats of a game have seen is kept in its *public row*. A local game has such a row for
each controlled seat, laid end to end. Indices are unsigned where that spares the test for a
negative one, which would keep a loop out of SIMD.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled, kernel
from minority_env._jit.native import borrow, type_of
from minority_env._jit.overloads import compiles_as
from minority_env._support.arrays import Floats, Integers
from minority_env.envs.features import FEATURES, Coding
from minority_env.game.outcomes import AnyOutcome, Count, Outcome, ResourceOutcome, State

Observations: TypeAlias = NDArray[np.float32]

NOT_OBSERVED = -1
NO_ACTION = -1

_FEW_COLUMNS = 16
"""Up to this width, writing each number of the first rows is quicker than copying rows."""

_FIRST_ROWS = 16


class FirstColumns(NamedTuple):
    """Each feature's first column, or `NOT_OBSERVED`, in the order of `FEATURES`."""

    history: int
    attendance: int
    capacity: int
    last_action: int
    last_reward: int
    agent_id: int
    one_hot_id: int
    neighbors: int
    price_return: int


class Plan(NamedTuple):
    """The layout of an observation."""

    first: FirstColumns
    width: int
    history_length: int
    memory: int
    coding: Coding
    digits: NDArray[np.int64]
    """For each public row, how many digits its state has."""
    neighbors: NDArray[np.int64]
    """Each neighbour of each controlled seat, if "neighbors" is observed."""
    neighbor_columns: NDArray[np.int64]
    """Where the public rows show the action of each of those neighbours."""


class News(NamedTuple):
    """What the features "attendance", "capacity" and "return" show of a round."""

    attendance: Integers | tuple[int]
    """Each resource's attendance. Of two sides, only side 1's is shown, and it comes last."""
    size: Count
    next_capacity: int
    price_return: float


_NUMBERS = np.zeros(1, np.int64)
EXAMPLE_PLAN = Plan(
    FirstColumns._make([0] * len(FEATURES)), 1, 1, 1, Coding(1, 1, 1), _NUMBERS, _NUMBERS, _NUMBERS
)
_PLAN_TYPE = type_of(EXAMPLE_PLAN)


def news_of(outcome: AnyOutcome, n: int) -> News:
    """Return what observations show of either class of outcome, in a game of `n` agents."""
    return _news_reader(type(outcome))(outcome, n)


def _news_reader(outcome_class: type) -> Callable[..., News]:
    return _news_of_two_sides if outcome_class is Outcome else _news_of_resources


def _news_of_two_sides(outcome: Outcome, n: int) -> News:
    return News((outcome.attendance,), n, outcome.next_capacity, outcome.price_return)


def _news_of_resources(outcome: ResourceOutcome, n: int) -> News:
    return News(outcome.attendance, outcome.size, 0, outcome.price_return)


compiles_as(news_of, _news_reader)


@compiled
def scaled(agents: float, n: int) -> float:
    """Return a number of agents on the scale from -1 for none to +1 for all `n`."""
    return (2 * agents - n) / n


@compiled
def note_round(plan: Plan, public: Observations, news: News) -> None:
    """Take into the public rows what a round tells beyond the next state."""
    first, side = plan.first, plan.coding.side
    if first.history != NOT_OBSERVED and plan.history_length > plan.memory:
        # The winners that are older than the state move up. The rest are written from the state.
        for row in range(len(plan.digits)):
            history = public[row * plan.width + first.history :]
            newer = history[side:]
            for column in range((plan.history_length - plan.memory) * side):
                history[column] = newer[column]
    if first.attendance != NOT_OBSERVED:
        first_shown = len(news.attendance) - 1 if side == 1 else 0
        for row in range(len(plan.digits)):
            size = lanes.at(news.size, row)
            for column in range(side):
                crowd = lanes.at(news.attendance[first_shown + column], row)
                public[row * plan.width + first.attendance + column] = scaled(crowd, size)
    if first.capacity != NOT_OBSERVED:
        for row in range(len(plan.digits)):
            capacity = scaled(news.next_capacity + 0.5, lanes.at(news.size, row))
            public[row * plan.width + first.capacity] = capacity
    if first.price_return != NOT_OBSERVED:
        public[first.price_return] = news.price_return


@compiled
def note_neighbors(plan: Plan, public: Observations, actions: Integers) -> None:
    """Take the neighbours' actions into the public rows, given the actions of all the seats."""
    columns = np.uint64(plan.coding.action)
    for edge in range(len(plan.neighbors)):
        action = actions[np.uint64(plan.neighbors[edge])]
        first = np.uint64(plan.neighbor_columns[edge])
        if columns == 1:
            public[first] = 2 * action - 1
            continue
        for column in range(columns):
            lanes.short_loop()
            public[first + column] = 0
        public[first + np.uint64(action)] = 1


@compiled
def write_histories(
    rows: Observations,
    width: int,
    stop: int,
    length: int,
    columns: int,
    digits: NDArray[np.int64],
    state: State,
) -> None:
    """Write the newest `length` digits of each row's state, so that they end before column `stop`.

    `rows` holds a row of `width` numbers for each item of `digits`, and a digit takes `columns`.
    """
    if columns == 1:
        for age in range(length):
            for row in range(len(digits)):
                lanes.short_loop()
                bit = lanes.at(state, row) >> age & 1
                shown = 2 * bit - 1 if age < digits[row] else 0
                rows[np.uint64(row * width + stop - 1 - age)] = shown
        return
    for row in range(len(digits)):
        rest = np.uint32(lanes.at(state, row))
        end = row * width + stop
        rows[end - length * columns : end] = 0
        for age in range(min(length, digits[row])):
            rest, digit = divmod(rest, np.uint32(columns))
            rows[np.uint64(end - (age + 1) * columns + digit)] = 1


@compiled
def write_public(plan: Plan, public: Observations, state: State, rows: Observations) -> None:
    """Fill the rows of one game's seats, laid end to end, with what is public in this state."""
    if plan.first.history != NOT_OBSERVED:
        length = min(plan.history_length, plan.memory)
        stop = plan.first.history + plan.history_length * plan.coding.digit
        write_histories(public, plan.width, stop, length, plan.coding.digit, plan.digits, state)
    if len(plan.digits) > 1:
        copy_into(rows, public)
    else:
        _repeat_into(rows, public)


@compiled
def _repeat_into(rows: Observations, row: Observations) -> None:
    """Fill `rows` with copies of `row`. Doubling makes long copies, which are quick."""
    width = np.uint64(len(row))
    first_rows = np.uint64(1)
    if width <= _FEW_COLUMNS:
        first_rows = min(np.uint64(_FIRST_ROWS), np.uint64(len(rows)) // width)
    for column in range(width):
        value = row[column]
        for seat in range(first_rows):
            lanes.short_loop()
            rows[seat * width + column] = value
    filled = np.int64(first_rows * width)
    while 0 < filled < len(rows):
        copy_into(rows[filled : 2 * filled], rows)
        filled *= 2


@compiled
def copy_into(target: Observations, source: Observations) -> None:
    """Copy as many numbers as `target` takes, far more quickly than numba assigns a slice."""
    for index in range(len(target)):
        target[index] = source[index]


@compiled
def write_own(plan: Plan, actions: Integers, rewards: Floats, rows: Observations) -> None:
    """Add to the rows of one game what only each seat sees."""
    width = np.uint64(plan.width)
    seat_count = np.uint64(len(actions))
    if plan.first.last_action != NOT_OBSERVED:
        first = np.uint64(plan.first.last_action)
        if plan.coding.action == 1:
            for seat in range(seat_count):
                action = actions[seat]
                rows[seat * width + first] = 0 if action == NO_ACTION else 2 * action - 1
        else:
            for seat in range(seat_count):
                if NO_ACTION < actions[seat] < plan.coding.action:
                    rows[seat * width + first + np.uint64(actions[seat])] = 1
    if plan.first.last_reward != NOT_OBSERVED:
        first = np.uint64(plan.first.last_reward)
        for seat in range(seat_count):
            rows[seat * width + first] = rewards[seat]
    if plan.first.agent_id != NOT_OBSERVED:
        first = np.uint64(plan.first.agent_id)
        last_seat = len(actions) - 1
        scale = 1 / max(last_seat, 1)
        for seat in range(seat_count):
            rows[seat * width + first] = (2 * np.int64(seat) - last_seat) * scale
    if plan.first.one_hot_id != NOT_OBSERVED:
        first = np.uint64(plan.first.one_hot_id)
        for seat in range(seat_count):
            rows[seat * width + first + seat] = 1


# Python calls the functions above through these three. `plan` is the address of a `Plan`'s handle.


@kernel("void(i8, f4[::1], i8[::1], i8[::1], f8[::1], f4[::1])")
def write_rows_kernel(
    plan: int,
    public: Observations,
    states: Integers,
    actions: Integers,
    rewards: Floats,
    rows: Observations,
) -> None:
    write_public(borrow(plan, _PLAN_TYPE), public, states, rows)
    write_own(borrow(plan, _PLAN_TYPE), actions, rewards, rows)


@kernel("void(i8, f4[::1], i8[:, ::1], i8[::1], i8, f8)")
def note_round_kernel(
    plan: int,
    public: Observations,
    attendance: Integers,
    size: Integers,
    next_capacity: int,
    price_return: float,
) -> None:
    news = News(attendance, size, next_capacity, price_return)
    note_round(borrow(plan, _PLAN_TYPE), public, news)


@kernel("void(i8, f4[::1], i2[::1])")
def note_neighbors_kernel(plan: int, public: Observations, actions: Integers) -> None:
    note_neighbors(borrow(plan, _PLAN_TYPE), public, actions)
