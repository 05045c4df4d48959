"""Named scenarios, and any policy's scores in them."""

from minority_env.benchmark.evaluation import MEASURES, can_play, evaluate
from minority_env.benchmark.scenarios import Scenario, find_scenario, scenario_names
from minority_env.benchmark.summaries import mean_and_margin, summary

__all__ = [
    "MEASURES",
    "Scenario",
    "can_play",
    "evaluate",
    "find_scenario",
    "mean_and_margin",
    "scenario_names",
    "summary",
]
