"""What a sweep's dataset says about the games behind it."""

import itertools
import json
from typing import TYPE_CHECKING, Any

from minority_env.cli import scenario
from minority_env.game.rules import Game

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

STATES_PER_AGENT = "states_per_agent"


def grid_axes(data: "Dataset") -> list[str]:
    return list(map(str, data["seed"].dims[:-1]))


def fixed_settings(data: "Dataset") -> dict[str, Any]:
    return dict(json.loads(data.attrs["settings"]))


def cohorts(data: "Dataset") -> list[str]:
    """The policies of a sweep that the command played, and none for any other."""
    policies = fixed_settings(data).get("cohorts")
    ours = data.attrs["experiment"] == scenario.play.__name__ and isinstance(policies, list)
    return list(map(str, policies or ())) if ours else []


def with_cohort_names(data: "Dataset") -> "Dataset":
    """Name the cohorts after their policies, if the settings say which those are."""
    names = scenario.labels(cohorts(data))
    dims = [dim for dim in ("cohort", "other_cohort") if data.sizes.get(dim) == len(names)]
    return data.assign_coords(dict.fromkeys(dims, names))


def games(data: "Dataset") -> list[Game]:
    """The games on the grid, or none if the settings do not say what they are."""
    if not (policies := cohorts(data)):
        return []
    rules = {"n", *scenario.GAME_SETTINGS, *(f"{label}_n" for label in scenario.labels(policies))}
    axes = {axis: data[axis].to_numpy().tolist() for axis in grid_axes(data) if axis in rules}
    fixed = fixed_settings(data)
    fixed.pop("history", None)  # a long schedule is stored as a digest, and changes no benchmark
    points = (fixed | dict(zip(axes, x, strict=True)) for x in itertools.product(*axes.values()))
    try:
        return [Game(scenario.total(point), **scenario.game_settings(point)) for point in points]
    except (ValueError, TypeError):  # a point is bad, or a long list is stored only as a digest
        return []


def usual_measures(data: "Dataset") -> list[str]:
    """Each order parameter in play and the fluctuations, or else the first result."""
    usual = list(dict.fromkeys(game.order_parameter for game in games(data)))
    if "utilization" not in data:
        usual.append("volatility")
    else:  # with resources, volatility has a value for each
        usual += ["waste", "utilization"] if (data["utilization"] < 1).any() else ["waste"]
    return [name for name in usual if name in data] or list(map(str, data.data_vars))[:1]


def states_per_agent(data: "Dataset") -> "DataArray":
    """The literature's alpha, the number of states over n, along the axes that change it."""
    settings = fixed_settings(data) | {axis: data[axis] for axis in grid_axes(data)}
    if "memory" not in settings or not ("n" in settings or cohorts(data)):
        raise ValueError("--against states-per-agent needs a sweep that names its memory and n")
    sides = data["resources"] if "resources" in data.dims else data.sizes.get("resource", 2)
    alpha = (1.0 * sides) ** settings["memory"] / scenario.total(settings)
    if isinstance(alpha, float):
        raise ValueError(
            "--against states-per-agent needs a sweep over --memory, --n or --resources"
        )
    return alpha  # type: ignore[no-any-return]
