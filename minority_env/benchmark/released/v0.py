"""The v0 scenarios have no score and belong to no suite. Their seats may observe anything."""

from typing import Unpack

from minority_env.benchmark.released.definitions import (
    STANDARD_RULES,
    CrowdCohort,
    Definition,
    classical,
    diverse,
    q_learning,
)
from minority_env.game.rules import GameSettings
from minority_env.game.schedule import Schedule


def _scenario(
    seats: int, *crowd: CrowdCohort, burn_in: int = 30_000, **rules: Unpack[GameSettings]
) -> Definition:
    return Definition(
        seats,
        crowd,
        burn_in,
        rounds=5000,
        observe=None,
        held_out=False,
        scale=None,
        rules=STANDARD_RULES | rules,
    )


SCENARIOS = {
    "one-in-classical-v0": _scenario(1, classical(14), capacity=7),
    "one-in-q-learning-v0": _scenario(1, q_learning(30), capacity=15),
    "one-in-calm-mix-v0": _scenario(
        1, classical(150), q_learning(150), capacity=150, burn_in=300_000
    ),
    "one-in-herding-mix-v0": _scenario(
        1, classical(270), q_learning(30), capacity=150, burn_in=100_000
    ),
    "one-in-diverse-v0": _scenario(1, diverse(100), capacity=50),
    "few-in-classical-v0": _scenario(10, classical(91), capacity=50),
    "few-in-q-learning-v0": _scenario(10, q_learning(91), capacity=50),
    "few-in-calm-mix-v0": _scenario(
        15, classical(143), q_learning(143), capacity=150, burn_in=300_000
    ),
    "few-in-herding-mix-v0": _scenario(
        15, classical(257), q_learning(29), capacity=150, burn_in=100_000
    ),
    "few-in-diverse-v0": _scenario(10, diverse(91), capacity=50),
    "all-seats-v0": _scenario(101, capacity=50, burn_in=0),
    "moving-capacity-v0": _scenario(101, capacity=Schedule([40] * 50 + [60] * 50), burn_in=0),
    "delayed-reward-v0": _scenario(10, classical(91), capacity=50, delay=2),
    "three-resources-v0": _scenario(10, q_learning(91), resources=3, memory=2),
    "uneven-resources-v0": _scenario(100, resources=(50, 30, 20), memory=2, burn_in=0),
}
