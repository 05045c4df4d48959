"""The Minority Game: environments for reinforcement learning, and a fast simulator."""

import importlib
from typing import Any

from minority_env import envs  # noqa: F401
from minority_env.core import checks, lanes
from minority_env.core.compilation import compiled
from minority_env.core.game import Game, Outcome
from minority_env.core.policy import Cohort, Policy
from minority_env.core.seating import CompilationError
from minority_env.core.statistics import Statistics
from minority_env.registry import policy_class, policy_names
from minority_env.simulation import Simulation, Trace

__all__ = [
    "Cohort",
    "CompilationError",
    "Game",
    "Outcome",
    "Policy",
    "Simulation",
    "Statistics",
    "Trace",
    "checks",
    "compiled",
    "lanes",
    "policy_class",
    "policy_names",
]


_HOMES = {
    "env": "envs",
    "parallel_env": "envs",
    "vector_env": "envs",
    "sweep": "sweeps",
    "load_sweep": "sweeps",
    "SweepError": "sweeps",
    "Attractor": "attractor",
    "find_attractor": "attractor",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in ("analysis", "plots", "sb3", "testing", "theory"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
