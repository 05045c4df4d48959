"""This module loads the leaderboard's results, and brings any results into one shape."""

from collections.abc import Sequence
from importlib.resources import as_file, files
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from minority_env import checks
from minority_env.benchmark.released import DEFAULT_SUITE, SUITES

if TYPE_CHECKING:
    from xarray import Dataset

Scores: TypeAlias = "Dataset | Sequence[Dataset]"
"""Scores are a result of `evaluate`, a list with one for each training, or a listed learner's."""


def leaderboard(suite: str = DEFAULT_SUITE) -> "Dataset":
    """Load the measures of a suite's listed runs, over (`learner`, `scenario`, `training`, `run`).

    Each learner has the coordinates `learning` ("online", "frozen" or "none"), `decentralized` and
    `runs`, and its tuned `settings` in each scenario. A learner that was not trained has only
    training 0. What was not played is NaN.

    Args:
        suite: "v1" or "coordination".
    """
    import xarray

    checks.one_of("the suite", suite, list(SUITES))
    with as_file(files(__package__) / "leaderboards" / f"{suite}.nc") as path:
        return xarray.load_dataset(path, engine="h5netcdf")


def by_training(scores: Scores) -> "Dataset":
    """Return one learner's scores over (`scenario`, `training`, `run`).

    Scenarios and trainings in which it played no run are dropped.
    """
    import xarray

    results = _checked_results(scores)
    joined = xarray.concat(results, "training", "all", coords="minimal", compat="override")
    for axis in "training", "scenario":
        joined = joined.dropna(axis, how="all", subset=["reward"])
    return joined.transpose("scenario", "training", "run")


def _checked_results(scores: Scores) -> list["Dataset"]:
    import xarray

    results = []
    for result in scores if isinstance(scores, list | tuple) and scores else [scores]:
        if not isinstance(result, xarray.Dataset) or "seed" not in result:
            raise TypeError(
                f"scores must be a result of evaluate or a list of them, not {scores!r:.80}"
            )
        if "learner" in result.dims or "scenario" not in result.dims:
            raise ValueError(
                "take one learner and a list of scenarios: .sel(learner=a, scenario=[b])"
            )
        if "runs" in result.coords:  # A listed learner may have fewer runs than the others.
            result = result.isel(run=result["run"] < result["runs"])
        results.append(result)
    if not all(np.array_equal(each["seed"], results[0]["seed"]) for each in results):
        raise ValueError(
            "a list holds a result for each training seed, all with the same scenarios, runs and "
            "seed: evaluate a mapping from scenario to policy, or join the results of different "
            "scenarios by xarray.concat(results, 'scenario')"
        )
    return results


def paired_with(scores: "Dataset", baseline: Scores) -> "Dataset":
    """Return the baseline in just the scenarios and runs of `scores`, shaped by `by_training`."""
    other = by_training(baseline)
    if (runs := other.sizes["run"]) < scores.sizes["run"]:
        raise ValueError(
            f"the baseline has only {runs} run(s), so it did not meet the same crowds: compare it "
            f"with scores.isel(run=slice({runs}))"
        )
    paired = other.reindex(scenario=scores["scenario"], run=scores["run"])
    if not np.array_equal(paired["seed"], scores["seed"]):
        raise ValueError(
            "the baseline did not meet the same crowds: evaluate it with the same scenarios, "
            "runs and seed"
        )
    return paired


def is_fully_scored(scores: "Dataset") -> bool:
    """Tell whether every run has finished, in a scenario that gives it a score."""
    return "score" in scores and bool(scores["score"].notnull().all())
