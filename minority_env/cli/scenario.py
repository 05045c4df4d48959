"""Turns flat, named settings into a simulation.

Flat settings are what flags give and what a sweep varies. One named like a policy's setting, such
as `alpha`, goes to every cohort that has it. With a cohort's label in front, as in
`q_learning_alpha`, it goes to that cohort alone.
"""

import functools
import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

from minority_env import checks
from minority_env.cli import settling
from minority_env.engine.simulation import Simulation
from minority_env.game.policy import Policy
from minority_env.game.rules import GameSettings
from minority_env.game.statistics import Statistics
from minority_env.registry import policy_class

PAPERS_COHORTS = "classical", "q-learning"
PAPERS_N = 301
SIZES = "n", "share"
GAME_SETTINGS: Mapping[str, Any] = GameSettings.__annotations__
RESERVED = frozenset({"cohorts", "n", "f_c", "burn_in", "rounds", *GAME_SETTINGS})
"""Settings of the game and the run. A policy's setting of the same name needs its label."""
MEASURES = frozenset({*Statistics.DIMENSIONS, "drifting", "frozen"})

_policy_class = functools.cache(policy_class)  # reading entry points takes longer than a short run


@functools.cache
def policy_settings(policy: str) -> Mapping[str, Any]:
    """The settings of a registered policy, other than its size, with their annotations."""
    parameters = inspect.signature(_policy_class(policy)).parameters
    return {name: parameter.annotation for name, parameter in parameters.items() if name != "n"}


def labels(cohorts: Sequence[str]) -> list[str]:
    """An identifier for each cohort: its policy's name, numbered if another cohort has it too."""
    return [
        re.sub(r"\W", "_", name) + (f"_{place}" if cohorts.count(name) > 1 else "")
        for place, name in enumerate(cohorts, 1)
    ]


def total(settings: Mapping[str, Any]) -> Any:
    """The number of agents: as given, or the cohorts' total if each has a size, or the paper's."""
    if settings.get("n") is not None:
        return settings["n"]
    sizes = [f"{label}_n" for label in labels(settings["cohorts"])]
    return sum(settings[size] for size in sizes) if settings.keys() >= {*sizes} else PAPERS_N


def _sizes(settings: Mapping[str, Any]) -> list[int]:
    cohorts = labels(settings["cohorts"])
    for label in cohorts:
        checks.whole(f"the size of {label}", settings.get(f"{label}_n", 0))
    n = checks.whole("n", total(settings), 1, checks.MAX_AGENTS)
    sizes, unsized = [], []
    for place, label in enumerate(cohorts):
        share = "f_c" if place == 0 and "f_c" in settings else f"{label}_share"
        if f"{label}_n" in settings:
            sizes.append(settings[f"{label}_n"])
        elif share in settings:
            sizes.append(checks.share(share, settings[share], n))
        else:
            sizes.append(0)
            unsized.append(place)
    if len(unsized) > 1:
        raise ValueError("only one cohort can take the seats left over: give the others a size")
    if unsized:
        sizes[unsized[0]] = max(n - sum(sizes), 0)
    if sum(sizes) != n:
        raise ValueError(
            f"the cohorts have {sum(sizes)} agents but n is {n}: "
            "change --n, or leave one cohort without a size to take the seats left over"
        )
    return sizes


def _population(settings: Mapping[str, Any]) -> list[Policy]:
    cohorts, population = settings["cohorts"], []
    for policy, label, size in zip(cohorts, labels(cohorts), _sizes(settings), strict=True):
        own = {
            name: settings[key]
            for name in policy_settings(policy)
            for key in (name, f"{label}_{name}")
            if key in settings and key not in RESERVED
        }
        try:
            population.append(_policy_class(policy)(size, **own))
        except (ValueError, TypeError) as error:  # other cohorts may have a setting of that name
            raise ValueError(f"--cohort {policy}: {error}") from error
    return population


def game_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: settings[name] for name in GAME_SETTINGS if name in settings}


def simulation(seed: int, settings: Mapping[str, Any]) -> Simulation:
    """Check all of `settings`, and set up the game that they describe."""
    checks.whole("burn-in", settings["burn_in"])
    checks.whole("rounds", settings["rounds"], 1)
    return Simulation(_population(settings), seed=seed, **game_settings(settings))


def play(*, seed: int, **settings: Any) -> settling.Measurement:
    """The experiment that `minority-env sweep` sweeps."""
    return settling.measure(simulation(seed, settings), settings["burn_in"], settings["rounds"])
