"""The benchmark scores any policy in named scenarios, so that results can be compared."""

from minority_env.benchmark.aggregates import Aggregate, aggregate
from minority_env.benchmark.blind import Script, blind_scripts
from minority_env.benchmark.catalog import find_scenario, scenario_names, suite
from minority_env.benchmark.evaluation import evaluate
from minority_env.benchmark.expert import Expert
from minority_env.benchmark.intervals import mean_and_margin
from minority_env.benchmark.protocol import can_play
from minority_env.benchmark.results import leaderboard
from minority_env.benchmark.runs import MEASURES
from minority_env.benchmark.scenarios import Scenario
from minority_env.benchmark.summaries import summary

__all__ = [
    "MEASURES",
    "Aggregate",
    "Expert",
    "Scenario",
    "Script",
    "aggregate",
    "blind_scripts",
    "can_play",
    "evaluate",
    "find_scenario",
    "leaderboard",
    "mean_and_margin",
    "scenario_names",
    "suite",
    "summary",
]
