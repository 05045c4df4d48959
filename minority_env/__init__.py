"""The Minority Game: environments for reinforcement learning, and a fast simulator."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from minority_env import benchmark, checks, lanes
from minority_env._jit.compilation import compiled
from minority_env._jit.diagnostics import CompilationError
from minority_env.benchmark import Scenario, evaluate
from minority_env.checks import CannotPlay
from minority_env.engine.attractor import Attractor, find_attractor
from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace
from minority_env.envs import Observer, env, parallel_env, vector_env
from minority_env.game import cohorts
from minority_env.game.cohorts import Cohort
from minority_env.game.graphs import Graph
from minority_env.game.kinds.market.settings import Market
from minority_env.game.outcomes import Outcome, ResourceOutcome
from minority_env.game.parts import Parts
from minority_env.game.policy import Deterministic, Policy, Wrapper
from minority_env.game.registry import policy_class, policy_names
from minority_env.game.rules import Game
from minority_env.game.schedule import Schedule
from minority_env.game.states import MAX_MEMORY, MAX_STATES
from minority_env.game.statistics import ResourceStatistics, Statistics
from minority_env.sweeps import SweepError, SweepInterrupted, load_sweep, sweep

__version__ = "0.4.0"

__all__ = [
    "MAX_MEMORY",
    "MAX_STATES",
    "Attractor",
    "CannotPlay",
    "Cohort",
    "CompilationError",
    "Deterministic",
    "Game",
    "Graph",
    "Market",
    "Observer",
    "Outcome",
    "Parts",
    "Policy",
    "ResourceOutcome",
    "ResourceStatistics",
    "Scenario",
    "Schedule",
    "Simulation",
    "Statistics",
    "SweepError",
    "SweepInterrupted",
    "Trace",
    "Wrapper",
    "benchmark",
    "checks",
    "cohorts",
    "compiled",
    "env",
    "evaluate",
    "find_attractor",
    "lanes",
    "load_sweep",
    "parallel_env",
    "policy_class",
    "policy_names",
    "sweep",
    "vector_env",
]

if TYPE_CHECKING:
    from minority_env import analysis as analysis
    from minority_env import plots as plots
    from minority_env import sb3 as sb3
    from minority_env import testing as testing
    from minority_env import theory as theory
    from minority_env import torchrl as torchrl
else:

    def __getattr__(name: str) -> ModuleType:
        """Import the modules that bring in heavy libraries when they are first used."""
        if name in ("analysis", "plots", "sb3", "testing", "theory", "torchrl"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
