"""The coordination suite scores games of 301 agents by their waste. No seat observes an id.

Each floor is the waste when the seats flip coins. Without a crowd it has a closed form. With one it
is the geometric mean that examples/rl/yardsticks.py measures, so that coin flipping scores 0.
"""

from typing import Unpack

import numpy as np

from minority_env.benchmark.released.definitions import (
    STANDARD_RULES,
    CrowdCohort,
    Definition,
    classical,
    q_learning,
    win_stay_lose_shift,
)
from minority_env.game.rules import GameSettings
from minority_env.game.schedule import Schedule

_AGENTS = 301
# An attendance is a whole number, so it misses its target of capacity + 1/2 by 1/2 or more.
_LEAST_WASTE = 1 / (4 * _AGENTS)


def _scenario(
    *crowd: CrowdCohort, floor: float, **changed_rules: Unpack[GameSettings]
) -> Definition:
    return Definition(
        _AGENTS - sum(cohort.n for cohort in crowd),
        crowd,
        burn_in=0,
        warm_up=2**18,
        rounds=2000,
        observe=("history:8", "attendance", "capacity", "last_action", "last_reward"),
        held_out=True,
        scored_by="waste",
        scale=(floor, _LEAST_WASTE),
        rules=STANDARD_RULES | changed_rules,
    )


def _waste_of_biased_coins(capacities: Schedule) -> float:
    """If all take side 1 with the chance p that meets the target on average, it is p (1 - p)."""
    chances = (capacities.values + 0.5) / _AGENTS
    return float(np.mean(chances * (1 - chances)))


# Rounding keeps the last bit of a sine from moving a whole number down by one.
_TIDE = Schedule(np.floor((150 + 30 * np.sin(2 * np.pi * np.arange(200) / 200)).round(9)))

SCENARIOS = {
    "everyone-v1": _scenario(floor=0.25),
    "tide-v1": _scenario(floor=_waste_of_biased_coins(_TIDE), capacity=_TIDE),
    "paper-mix-v1": _scenario(classical(210), floor=1.314),
    "past-transition-v1": _scenario(classical(256), floor=1.827),
    "strangers-v1": _scenario(
        classical(67), q_learning(67), win_stay_lose_shift(67, shift=0.05), floor=0.1226
    ),
}
