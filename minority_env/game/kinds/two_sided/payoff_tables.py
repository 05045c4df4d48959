"""Turns a payoff function for two sides into a table, so that any Python plays at full speed."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._support.arrays import Floats
from minority_env.game.kinds.two_sided.payoff import Payoff
from minority_env.game.payoffs import MAX_REWARD, PayoffFunction, name_of, wanted_parameters

MAX_TABLE = 30_000_000

_LARGEST_DENOMINATOR = 2**30
_CALLS_PER_CHECK = 1024


def tabulate(function: PayoffFunction, n: int, capacities: NDArray[np.int64]) -> Floats:
    """Return the function's rewards at every attendance and capacity, as `Payoff.table`."""
    arguments = _arguments_by_capacity(function, n, capacities)
    lowest = min(arguments)
    rows = max(arguments) - lowest + 1
    if rows * (n + 1) > MAX_TABLE:
        raise ValueError(
            f"{name_of(function)} would be asked about {rows * (n + 1):,} attendances and "
            f"capacities, and the limit is {MAX_TABLE:,}: use fewer agents or a built-in payoff"
        )
    with checks.allocating(16 * rows * (n + 1), "the payoff's table", "use fewer agents"):
        table = np.empty((rows, n + 1, 2))
    for row in range(rows):
        if lowest + row not in arguments:
            # No round has this capacity, so the function need not have an answer for it.
            table[row] = table[row - 1]
            continue
        keywords = arguments[lowest + row]
        for attendance in range(n + 1):
            table[row, attendance] = _ask(function, attendance, keywords)
    return table


def confirm_table(
    function: PayoffFunction, payoff: Payoff, capacities: NDArray[np.int64], repeats: int
) -> None:
    """Refuse a function that does not give the answers in its table again.

    A large table is checked at evenly spread attendances. Those next to the capacity, where a
    function might break a tie by lot, are checked `repeats` times.
    """
    n = payoff.table.shape[1] - 1
    arguments = _arguments_by_capacity(function, n, capacities)
    calls_per_row = max(_CALLS_PER_CHECK // len(arguments), 4)
    spread = list(range(0, n + 1, 1 + n // calls_per_row))
    spread_repeats = min(repeats, 1 + calls_per_row // len(spread))
    for capacity, keywords in arguments.items():
        near = list(range(max(capacity - 1, 0), min(capacity + 2, n) + 1))
        attendances = near * repeats + spread * spread_repeats
        known = payoff.table[capacity - payoff.lowest_capacity, attendances].tolist()
        for attendance, rewards in zip(attendances, known, strict=True):
            if tuple(rewards) != _ask(function, attendance, keywords):
                raise ValueError(
                    f"{name_of(function)} gave two answers for an attendance of {attendance}: it "
                    "must depend on its arguments alone. Add noise in the learner, and after a "
                    "change make a new game, as from sim.population()"
                )


def points_per_reward(table: Floats) -> float:
    """Return the rewards' common denominator, so that scores tie just where their fractions would.

    Rewards that have none get the finest power of two that keeps their points within an int64.
    """
    largest = float(abs(table).max())
    denominator = 1
    while denominator * max(largest, 1) <= _LARGEST_DENOMINATOR:
        points = table * denominator
        fractional = points[abs(points - np.rint(points)) > 1e-14 * largest * denominator]
        if not fractional.size:
            return float(denominator)
        factor = Fraction(fractional[0]).limit_denominator(2**20).denominator
        if factor == 1:
            break
        denominator *= factor
    return 2.0 ** min(62 - math.frexp(largest)[1], 500)


def _arguments_by_capacity(
    function: PayoffFunction, n: int, capacities: NDArray[np.int64]
) -> dict[int, dict[str, int]]:
    """Return the keywords to call the function with, for each capacity that has a row."""
    wanted = wanted_parameters(function)
    distinct = np.unique(capacities).tolist()
    if "capacity" not in wanted:
        distinct = distinct[:1]
    arguments = {}
    for capacity in distinct:
        offered = {"n": n, "capacity": capacity}
        arguments[capacity] = {name: offered[name] for name in wanted}
    return arguments


def _ask(
    function: PayoffFunction, attendance: int, keywords: dict[str, int]
) -> tuple[float, float]:
    try:
        zero, one = map(float, function(attendance, **keywords))
        if abs(zero) <= MAX_REWARD and abs(one) <= MAX_REWARD:
            return zero, one
        raise ValueError(f"it gave {zero} and {one}")
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"{name_of(function)} failed at an attendance of {attendance} ({error}): for each "
            "attendance from 0 to n it must return side 0's reward and side 1's, "
            f"neither NaN nor beyond {MAX_REWARD:g}"
        ) from error
