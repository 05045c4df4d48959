"""These functions tell, from a sweep's dataset, which games were played in it."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from minority_env import checks
from minority_env.cli import population, scenario
from minority_env.cli.values import Settings
from minority_env.game.rules import HISTORIES, Game

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

STATES_PER_AGENT = "states_per_agent"

_CHANGES_THE_GAME = re.compile("|".join(["n", ".*_n", "(graph|watch)_.*", *scenario.GAME_SETTINGS]))
_CHANGES_STATES_PER_AGENT = re.compile("(.*_)?(n|memory)|resources|states")


def grid_axes(data: "Dataset") -> list[str]:
    """Return the names of the settings that were swept."""
    return [str(dim) for dim in data["seed"].dims if dim != "run"]


def fixed_settings(data: "Dataset") -> dict[str, object]:
    """Return the settings that all runs share, as the store describes them."""
    return dict(json.loads(data.attrs["settings"]))


def policy_names(data: "Dataset") -> list[str]:
    """Return each cohort's policy if the command played the sweep, and otherwise nothing."""
    if data.attrs["experiment"] != scenario.play.__name__:
        return []
    return population.policy_names_in(fixed_settings(data))


def was_played_by_the_command(data: "Dataset") -> bool:
    """Tell a sweep of `minority-env sweep` from one of a user's own experiment."""
    return bool(policy_names(data))


def has_setting(data: "Dataset", name: str) -> bool:
    """Tell whether a setting was swept, or was given a value."""
    return name in grid_axes(data) or fixed_settings(data).get(name) is not None


def with_cohort_names(data: "Dataset") -> "Dataset":
    """Name the cohorts after their policies, if the settings say which those are."""
    labels = population.cohort_labels(policy_names(data))
    dims = [dim for dim in ("cohort", "other_cohort") if data.sizes.get(dim) == len(labels)]
    return data.assign_coords(dict.fromkeys(dims, labels))


def _points_along(data: "Dataset", axes: list[str]) -> Iterator[Settings]:
    """Yield the settings at each point along `axes`. The other axes have their first values."""
    values = {axis: data[axis].to_numpy().tolist() for axis in grid_axes(data)}
    first_point = fixed_settings(data) | {axis: values[axis][0] for axis in values}
    if first_point.get("history") not in HISTORIES:
        # A store holds only a digest of a long schedule. Random states stand in for it.
        first_point["history"] = "random"
    # It may hold only a digest of an outside series too, which changes no state and no measure.
    first_point.pop("market_outside", None)
    for point in itertools.product(*(values[axis] for axis in axes)):
        yield first_point | dict(zip(axes, point, strict=True))


def _game(settings: Settings) -> Game:
    return Game(population.agent_count(settings), **scenario.game_settings(settings))


def games(data: "Dataset") -> list[Game]:
    """Return the games on the grid, or nothing if the settings do not say what they are."""
    if not was_played_by_the_command(data):
        return []
    axes = [axis for axis in grid_axes(data) if _CHANGES_THE_GAME.fullmatch(axis)]
    try:
        return [_game(point) for point in _points_along(data, axes)]
    except (ValueError, TypeError):  # A point is bad, or a list or a graph is only a digest.
        return []


def usual_measures(data: "Dataset") -> list[str]:
    """Choose what to show by default: the order parameters in play, and the fluctuations."""
    usual = list(dict.fromkeys(game.order_parameter for game in games(data)))
    if has_setting(data, "market") and "waste" in data:
        usual += ["waste", "kurtosis"]
    elif "utilization" in data:
        usual.append("waste")  # With resources, volatility has a value for each of them.
        if (data["utilization"] < 1).any():
            usual.append("utilization")
    elif has_setting(data, "graph") and "waste" in data:
        usual.append("waste")
    else:
        usual.append("volatility")
    usual.append("frozen_fraction")
    present = [name for name in usual if name in data]
    if present:
        return present
    return [str(name) for name in data.data_vars][:1]


def states_per_agent_axes(axes: Iterable[str]) -> list[str]:
    """Return the axes along which the states per agent change, and refuse a grid with none."""
    found = [axis for axis in axes if _CHANGES_STATES_PER_AGENT.fullmatch(axis)]
    if not found:
        raise ValueError(
            "--against states-per-agent needs a sweep over --memory, --n or --resources"
        )
    return found


def states_per_agent(data: "Dataset") -> "DataArray":
    """Return the literature's alpha: the number of states that the agents see, over n."""
    axes = states_per_agent_axes(grid_axes(data))
    points = _points_along(data, axes)
    if was_played_by_the_command(data):
        alphas = [_alpha_of_the_commands_point(point) for point in points]
    else:
        alphas = [_alpha_of_a_users_point(point, data) for point in points]
    other_dims = {dim: 0 for dim in data["seed"].dims if dim not in axes}
    template = data["seed"].isel(other_dims, drop=True).drop_vars("seed")
    return template.copy(data=np.reshape(alphas, template.shape))


def _alpha_of_the_commands_point(settings: Settings) -> float:
    if not settings.get("graph") and not settings.get("watch"):
        game = _game(settings)
        cohorts = population.plan_cohorts(settings)
        state_counts = {cohort.wrapped.seen_game(game).states for cohort in cohorts}
        if len(state_counts) == 1:
            return state_counts.pop() / game.n
    raise ValueError("--against states-per-agent needs agents who all see the same states")


def _alpha_of_a_users_point(settings: Settings, data: "Dataset") -> float:
    if "memory" not in settings or "n" not in settings:
        raise ValueError("--against states-per-agent needs a sweep that names its memory and n")
    sides = settings["resources"] if "resources" in data.dims else data.sizes.get("resource", 2)
    memory = checks.real("memory", settings["memory"], "[0, inf)")
    states = checks.real("resources", sides, "[1, inf)") ** memory
    return float(states / checks.real("n", settings["n"], "[1, inf)"))
