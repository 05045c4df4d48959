"""Turns flat, named settings into a simulation.

Flat settings are what flags give and what a sweep varies. One named like a policy's setting, such
as `alpha`, goes to every cohort that has it. With a cohort's label in front, as in
`q_learning_alpha`, it goes to that cohort alone. So does a wrapper, as in `classical_memory`.
"""

import functools
import inspect
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from minority_env import checks
from minority_env.analysis import Drift, measure_drift
from minority_env.engine.simulation import Simulation
from minority_env.game.graphs import Graph
from minority_env.game.policy import Policy
from minority_env.game.registry import policy_class, wrapper_class
from minority_env.game.rules import GameSettings
from minority_env.game.schedule import Schedule

PAPERS_COHORTS = "classical", "q-learning"
PAPERS_N = 301
SIZES = "n", "share"
GAME_SETTINGS: Mapping[str, Any] = GameSettings.__annotations__
RESERVED = frozenset({"cohorts", "n", "f_c", "burn_in", "rounds", *GAME_SETTINGS})
"""Settings of the game and the run. A policy's setting of the same name needs its label."""
STATE_AXIS = "first_state"
"""The setting `state` when it is swept, since some measures have an axis called state."""

WRAPPERS = {"memory": int, "state": str, "payoff": str, "frozen": bool}
"""Settings that any cohort takes, unless its policy has one of the name, with their types."""

GRAPHS: Mapping[str, Mapping[str, type]] = {
    "ring": {"reach": int},
    "torus": {"rows": int},
    "random": {"degree": float, "seed": int, "directed": bool},
}
"""The kinds of `graph` and `watch`, with their own settings, which are named as `graph_reach`."""

_policy_class = functools.cache(policy_class)  # reading entry points takes longer than a short run


@functools.cache
def policy_settings(policy: str) -> Mapping[str, inspect.Parameter]:
    """The settings of a registered policy, other than its size."""
    parameters = inspect.signature(_policy_class(policy)).parameters
    return {name: parameter for name, parameter in parameters.items() if name != "n"}


def labels(cohorts: Sequence[str]) -> list[str]:
    """An identifier for each cohort: its policy's name, numbered if another cohort has it too."""
    return [
        re.sub(r"\W", "_", name) + (f"_{place}" if cohorts.count(name) > 1 else "")
        for place, name in enumerate(cohorts, 1)
    ]


def total(settings: Mapping[str, Any]) -> Any:
    """The number of agents: as given, or a graph's, or the cohorts' total, or the paper's."""
    if settings.get("n") is not None:
        return settings["n"]
    for given in settings.values():
        if isinstance(given, Graph):
            return given.n
    sizes = [f"{label}_n" for label in labels(settings["cohorts"])]
    return sum(settings[size] for size in sizes) if settings.keys() >= {*sizes} else PAPERS_N


def _sizes(settings: Mapping[str, Any]) -> list[int]:
    names = labels(settings["cohorts"])
    for label in names:
        checks.whole(f"the size of {label}", settings.get(f"{label}_n", 0))
    n = checks.whole("n", total(settings), 1, checks.MAX_AGENTS)
    sizes, unsized = [], []
    for place, label in enumerate(names):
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


class Seats(NamedTuple):
    name: str
    policy: Policy
    wrappers: dict[str, Any]
    wrapped: Policy


def cohorts(settings: Mapping[str, Any]) -> list[Seats]:
    names = settings["cohorts"]
    return [
        _cohort(*each, settings)
        for each in zip(names, labels(names), _sizes(settings), strict=True)
    ]


def _cohort(name: str, label: str, size: int, settings: Mapping[str, Any]) -> Seats:
    own = {
        field: settings[key]
        for field in policy_settings(name)
        for key in (field, f"{label}_{field}")
        if key in settings and key not in RESERVED
    }
    wrappers = {
        kind: value
        for kind in WRAPPERS
        if kind not in policy_settings(name)
        and (value := settings.get(f"{label}_{kind}")) is not None
    }
    try:
        policy = wrapped = _policy_class(name)(size, **own)
        for kind, value in wrappers.items():
            if WRAPPERS[kind] is not bool:
                wrapped = wrapper_class(kind)(wrapped, value)
            elif checks.flag(kind, value):
                wrapped = wrapper_class(kind)(wrapped)
    except (ValueError, TypeError) as error:  # other cohorts may have a setting of that name
        raise ValueError(f"--cohort {name}: {error}") from error
    return Seats(name, policy, wrappers, wrapped)


def game_settings(settings: Mapping[str, Any], seed: int = 0) -> dict[str, Any]:
    """The keywords of `Game`. An array stands for a `Schedule`, where the setting takes one."""
    game = {name: settings[name] for name in GAME_SETTINGS if name in settings}
    if STATE_AXIS in settings:
        game["state"] = settings[STATE_AXIS]
    for name, value in game.items():
        if isinstance(value, list | np.ndarray) and Schedule in get_args(GAME_SETTINGS[name]):
            game[name] = Schedule(value)
    for offset, name in enumerate(("graph", "watch"), 1):  # so that two random ones differ
        if isinstance(kind := game.get(name), str):
            checks.one_of(name, kind, GRAPHS)
            own = {key: settings[at] for key in GRAPHS[kind] if (at := f"{name}_{key}") in settings}
            game[name] = _graph(kind, total(settings), **{"seed": seed + offset} | own)
    return game


def _graph(kind: str, n: int, seed: int, **own: Any) -> Graph:
    if kind == "ring":
        return Graph.ring(n, **own)
    if kind == "random":
        if "degree" not in own:
            raise ValueError("a random graph needs its mean degree, as in: random degree=4")
        return Graph.random(n, seed=seed, **own)
    rows = checks.whole("a torus's rows", own.get("rows", math.isqrt(n)), 1)
    if n % rows or ("rows" not in own and rows**2 != n):
        raise ValueError(f"a torus of {n} agents needs rows=N that divides it, or a square --n")
    return Graph.torus(rows, n // rows)


def simulation(seed: int, settings: Mapping[str, Any]) -> Simulation:
    """Check all of `settings`, and set up the game that they describe."""
    checks.whole("burn-in", settings["burn_in"])
    checks.whole("rounds", settings["rounds"], 1)
    population = [cohort.wrapped for cohort in cohorts(settings)]
    return Simulation(population, seed=seed, **game_settings(settings, seed))


def play(*, seed: int, **settings: Any) -> Drift:
    """The experiment that `minority-env sweep` sweeps."""
    return measure_drift(simulation(seed, settings), settings["burn_in"], settings["rounds"])
