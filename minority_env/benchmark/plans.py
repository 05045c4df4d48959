"""A plan has an action for each of a learner's seats. Scripts and the expert pick among them."""

from collections.abc import Iterator
from itertools import combinations_with_replacement, islice, product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env.checks import CannotPlay
from minority_env.game.rules import Game

Integers: TypeAlias = NDArray[np.int64]

MAX_PLANS = 100_000


def all_plans(game: Game, seats: range) -> Integers:
    """Return every plan for these seats that the game can tell apart, as (plans, seats).

    Without a graph it matters only how many seats take each action, and not which.
    """
    actions = range(game.actions)
    plans: Iterator[tuple[int, ...]]
    if not game.kind.has_group_per_agent:
        plans = combinations_with_replacement(actions, len(seats))
    else:
        plans = product(actions, repeat=len(seats))
    listed = list(islice(plans, MAX_PLANS + 1))
    if len(listed) > MAX_PLANS:
        raise CannotPlay(f"{len(seats)} seats have over {MAX_PLANS:,} joint actions: use fewer")
    return np.array(listed, np.int64)


def group_members(game: Game, seats: range) -> Integers:
    """Return (groups, seats), with 1 where a seat counts in a group's attendance.

    The whole game is one group. On a graph each of the seats has its own, its neighbourhood.
    """
    if game.graph is None:
        return np.ones((1, len(seats)), np.int64)
    rows = [np.isin(seats, [seat, *game.graph.neighbors(seat)]) for seat in seats]
    return np.array(rows, np.int64)


def count_alike(plans: Integers, members: Integers) -> Integers:
    """Return (plans, seats): how many members of each seat's group take the same action as it."""
    same_action = plans[:, :, None] == plans[:, None, :]
    counts: Integers = np.where(same_action, members, 0).sum(axis=2)
    return counts
