"""The v1 suite scores a few seats by their reward, between a blind script and an expert.

Each `scale` is the floor and the reference, as examples/rl/yardsticks.py measures them.
"""

from collections.abc import Callable
from hashlib import sha256
from itertools import combinations
from typing import Unpack

import numpy as np

from minority_env.benchmark.released.definitions import (
    STANDARD_RULES,
    CrowdCohort,
    Definition,
    biased,
    classical,
    coin_flipping,
    stubborn,
)
from minority_env.game.graphs import Graph
from minority_env.game.rules import GameSettings
from minority_env.game.schedule import Schedule


def _scenario(
    seats: int,
    *crowd: CrowdCohort,
    scale: tuple[float, float],
    burn_in: int = 0,
    **changed_rules: Unpack[GameSettings],
) -> Definition:
    rules = STANDARD_RULES | changed_rules
    return Definition(
        seats,
        crowd,
        burn_in,
        warm_up=0,
        rounds=1000,
        observe=_features(rules),
        held_out=True,
        scored_by="reward",
        scale=scale,
        rules=rules,
    )


def _features(rules: GameSettings) -> tuple[str, ...]:
    """List what the seats may observe in a game with these rules."""
    # Only a real history goes back further than the game's memory.
    features = ["history:8" if rules["history"] == "real" else "history", "attendance"]
    if rules["resources"] is None and rules["graph"] is None:
        features.append("capacity")
    features += ["last_action", "last_reward"]
    features.append("agent_id" if rules["graph"] is None else "one_hot_id")
    return tuple(features)


def _graph(n: int, chance: Callable[[int, int], int]) -> Graph:
    """Link each pair of agents i < j with a chance of `chance(i, j)` in 256.

    A hash draws the links, since a random generator might draw others after an upgrade.
    """
    pairs = combinations(range(n), 2)
    edges = [(i, j) for i, j in pairs if sha256(f"{i} {j}".encode()).digest()[0] < chance(i, j)]
    return Graph.from_edges(edges, n)


def _village_chance(i: int, j: int) -> int:
    """The learner's 12 seats are linked most with each other, and the crowd's agents least."""
    if j < 12:
        return 56
    if i < 12:
        return 40
    return 12


def _hubs_chance(i: int, j: int) -> int:
    """The learner's 6 seats have the most links, and the first of them most of all."""
    if i < 6:
        return 1200 // (3 * i + j + 4)
    return 12


# The capacity rises from 26 to 34 and falls again, with three rounds at each level.
_TIDE = Schedule(np.repeat([*range(26, 34), *range(34, 26, -1)], 3))
_VILLAGE = _graph(36, _village_chance)
_HUBS = _graph(60, _hubs_chance)

SCENARIOS = {
    "herd-v1": _scenario(3, classical(98), scale=(0.0, 0.685), memory=2, burn_in=1000),
    "hidden-bias-v1": _scenario(8, biased(93), scale=(0.0, 0.609)),
    "fill-v1": _scenario(16, biased(45), scale=(0.0, 0.264), history="random"),
    "delay-v1": _scenario(
        2, biased(79), coin_flipping(20), scale=(0.143, 0.557), memory=4, delay=2
    ),
    "capacity-v1": _scenario(8, biased(53), scale=(0.044, 0.596), memory=2, capacity=_TIDE),
    "resources-v1": _scenario(9, biased(51), scale=(-0.1, 0.632), memory=1, resources=(19, 19, 19)),
    "village-v1": _scenario(12, stubborn(24), scale=(0.19, 0.62), memory=1, graph=_VILLAGE),
    "hubs-v1": _scenario(6, biased(54), scale=(0.192, 0.371), memory=2, graph=_HUBS),
}

EXPERT_SETTINGS = {"herd-v1": {"tally": True}}
"""`Expert` earns the reference with these settings, and in other scenarios with its defaults."""
