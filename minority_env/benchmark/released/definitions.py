"""A released scenario is written down as plain data, in the forms that this module defines.

A crowd's policies are given by their registered names, since the game never imports an agent.
"""

from collections.abc import Mapping
from typing import NamedTuple

from minority_env.benchmark.scenarios import ScoredBy
from minority_env.game.rules import GameSettings


class CrowdCohort(NamedTuple):
    """A crowd has `n` agents of the policy that is registered as `policy`, with `settings`."""

    policy: str
    n: int
    settings: Mapping[str, object]


class Definition(NamedTuple):
    """These are the arguments of a `Scenario`, with the game's settings under `rules`."""

    seats: int
    crowd: tuple[CrowdCohort, ...]
    burn_in: int
    warm_up: int
    rounds: int
    observe: tuple[str, ...]
    held_out: bool
    scored_by: ScoredBy
    scale: tuple[float, float]
    rules: GameSettings


STANDARD_RULES: GameSettings = {
    "memory": 3,
    "capacity": None,
    "payoff": "sign",
    "history": "real",
    "delay": 0,
    "state": None,
    "resources": None,
    "abstain": False,
    "states": None,
    "graph": None,
    "watch": None,
    "market": None,
}

_TABLES = {"strategies": 2, "inverse_temperature": None, "impact": 0.0, "forgetting": 0.0}


def classical(n: int) -> CrowdCohort:
    return CrowdCohort("classical", n, _TABLES)


def biased(n: int) -> CrowdCohort:
    """With one table each, these agents lean their own way in each state, and never learn."""
    return CrowdCohort("classical", n, _TABLES | {"strategies": 1})


def q_learning(n: int) -> CrowdCohort:
    settings = {"alpha": 0.1, "gamma": 0.9, "epsilon": 0.01, "temperature": None, "target": "max"}
    return CrowdCohort("q-learning", n, settings)


def coin_flipping(n: int) -> CrowdCohort:
    return CrowdCohort("coin-flip", n, {})


def win_stay_lose_shift(n: int, shift: float) -> CrowdCohort:
    return CrowdCohort("win-stay-lose-shift", n, {"shift": shift, "per_state": False})


def stubborn(n: int) -> CrowdCohort:
    """These agents draw a side, and never leave it."""
    return win_stay_lose_shift(n, shift=0.0)
