"""What the command prints."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from minority_env import theory
from minority_env._support.arrays import Floats
from minority_env._support.averages import mean_and_error
from minority_env._support.tables import table
from minority_env.analysis import Drift
from minority_env.cli import datasets, scenario
from minority_env.engine.simulation import Simulation
from minority_env.game.graphs import Graph
from minority_env.game.rules import Game
from minority_env.game.statistics import Statistics

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

_MOST_ROWS = 200
_MOST_LISTED = 6
_MOST_RESOURCES = 12
_DRIFTING, _WAIT = "The waste is still drifting", "Try a longer --burn-in."
_FROZEN, _FIXED = "The game has frozen", "the attendance is fixed, or follows from the state alone."


def text(value: Any) -> str:
    """A value in a table or a label. What came from a file cannot steer the terminal."""
    if isinstance(value, float | np.floating):
        return "-" if math.isnan(value) else format(value, ".0f" if 1e4 <= value < 1e15 else ".4g")
    if hasattr(value, "__array__") and (array := np.asarray(value)).ndim:
        return text(array.tolist()) if array.ndim == 1 else "x".join(map(str, array.shape))
    if isinstance(value, list | tuple):
        shown = value if len(value) <= _MOST_LISTED else [*value[:3], "...", value[-1]]
        return f"[{', '.join(map(text, shown))}]"
    return str(value) if str(value).isprintable() else repr(str(value))


def _pairs(settings: Mapping[str, Any]) -> str:
    given = {name: value for name, value in settings.items() if value is not None}
    return " ".join(f"{text(name)}={text(value)}" for name, value in given.items())


def _table(rows: Iterable[Sequence[Any]], alignment: str) -> str:
    return table([list(map(text, row)) for row in rows], alignment)


def _cohorts(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "policy": name,
            "n": policy.n,
            "settings": {key: getattr(policy, key, None) for key in scenario.policy_settings(name)}
            | wrappers,
        }
        for name, policy, wrappers, _ in scenario.cohorts(settings)
    ]


def _headline(game: Game) -> str:
    history = f"{game.history} history" if isinstance(game.history, str) else "scheduled history"
    parts = [
        f"{game.n:,} agents",
        f"memory {game.memory}"
        if game.states == game.sides**game.memory
        else f"{game.states:,} states",
        "" if game.capacity is None else f"capacity {text(game.capacity)}",
        f"{game.sides:,} resources" if game.resources else "",
        f"playing {text(game.graph.degrees.mean())} neighbours each" if game.graph else "",
        f"watching {text(game.watch.degrees.mean())} each" if game.watch else "",
        "may abstain" if game.abstain else "",
        f"{game.payoff} payoff",
        history,
        f"delay {game.delay:,}" if game.delay else "",
    ]
    return ", ".join(filter(None, parts))


def per_cohort(measure: Floats) -> Floats:
    """A measure of the cohorts, averaged over the resources if there are any."""
    means: Floats = measure.reshape(len(measure), -1).mean(axis=1)
    return means


def run_as_text(sim: Simulation, measured: Drift, settings: Mapping[str, Any]) -> str:
    stats, game, chance = measured.stats, sim.game, theory.coin_flip(sim.game)
    measures = stats.as_dict()
    names = (
        game.order_parameter,
        "waste",
        "utilization",
        "volatility",
        "variance",
        "mean_attendance",
    )
    overall = [
        (name.replace("_", " "), measures[name], chance.get(name, math.nan))
        for name in names
        if stats.DIMENSIONS.get(name) == ()
    ]
    cohorts = [
        (cohort["policy"], cohort["n"], *own, _pairs(cohort["settings"]))
        for cohort, *own in zip(
            _cohorts(settings),
            per_cohort(stats.cohort_volatility),
            stats.cohort_reward,
            per_cohort(stats.cohort_attendance) * (1 if game.resources is None else game.sides),
            strict=True,
        )
    ]
    heads = "cohort", "agents", "variance", "reward", "attendance", "settings"
    return "\n\n".join(
        [
            f"{_headline(game)}\n"
            f"{stats.rounds:,} rounds measured after {settings['burn_in']:,} of burn-in, "
            f"seed {sim.seed}",
            _table([("", "this game", "coin flipping"), *overall], "<>>"),
            *([] if game.resources is None else [_resources(stats)]),
            _table([heads, *cohorts], "<>>>><"),
            *_run_warnings(measured),
        ]
    )


def _resources(stats: Statistics) -> str:
    game = stats.game
    columns: dict[str, Any] = {"resource": range(game.sides)}
    if isinstance(game.resources, tuple):
        columns["capacity"] = game.resources
    columns["attendance"], columns["variance"] = stats.mean_attendance, stats.variance
    if (visits := stats.as_dict().get("state_probability")) is not None:
        columns["wins"] = visits[visits > 0] @ stats.win_probability[visits > 0]
    rows = itertools.islice(zip(*columns.values(), strict=True), _MOST_RESOURCES)
    lines = [_table([list(columns), *rows], "<" + ">" * (len(columns) - 1))]
    if game.sides > _MOST_RESOURCES:
        lines.append(f"... and {game.sides - _MOST_RESOURCES:,} more: --json prints all")
    if game.abstain:
        lines.append(f"{text(game.n - np.sum(stats.mean_attendance))} agents abstain on average")
    return "\n".join(lines)


def _run_warnings(measured: Drift) -> Iterator[str]:
    if measured.drifting == 1:
        early, late = map(text, measured.ends)
        yield f"{_DRIFTING}: it went from {early} to {late}. {_WAIT}"
    if measured.frozen == 1:
        yield f"{_FROZEN}: {_FIXED}"


def run_as_json(sim: Simulation, measured: Drift, settings: Mapping[str, Any]) -> str:
    report = {
        "version": version("minority-env"),
        "seed": sim.seed,
        "game": {name: getattr(sim.game, name) for name in ("n", *scenario.GAME_SETTINGS)},
        "cohorts": _cohorts(settings),
        "burn_in": settings["burn_in"],
        "order_parameter": sim.game.order_parameter,
        **measured.as_dict(),
        "coin_flipping": theory.coin_flip(sim.game),
    }
    return json.dumps(_plain(report), indent=2, allow_nan=False, default=str)


def _plain(value: Any) -> Any:
    """`value` in JSON's types, which lack NaN and infinity."""
    if isinstance(value, Graph):
        return {"n": value.n, "edges": value.edges.tolist()}
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def sweep_as_text(data: "Dataset", measures: Sequence[str]) -> str:
    attrs = data.attrs
    facts = [
        ("experiment", f"{attrs['experiment']}, seed {attrs['seed']}, version {attrs['version']}"),
        ("settings", _pairs(datasets.fixed_settings(data))),
        (
            "grid",
            _pairs({name: data[name].to_numpy().tolist() for name in datasets.grid_axes(data)}),
        ),
        ("finished", f"{attrs['finished_runs']:,} of {data['seed'].size:,} runs"),
        ("measures", ", ".join(map(str, data.data_vars))),
    ]
    tables = [_means(data[name]) for name in measures]
    return "\n\n".join(
        [_table([fact for fact in facts if fact[1]], "<<"), *tables, *_warnings(data)]
    )


def _warnings(data: "Dataset") -> Iterator[str]:
    """The points where at least half of the runs have not settled, or have frozen."""
    for name, finding, more in (
        ("drifting", _DRIFTING, f". {_WAIT}"),
        ("frozen", _FROZEN, f": {_FIXED}"),
    ):
        if name not in data or not datasets.cohorts(data):
            continue
        found, judged = data[name].sum("run"), data[name].count("run")
        points = np.argwhere(((found > 0) & (2 * found >= judged)).to_numpy())
        lines = [f"{finding} at {len(points):,} of {found.size:,} points{more}"]
        for index in map(tuple, points[:_MOST_ROWS]):
            point = " ".join(f"{dim}={text(str(found[index][dim].item()))}" for dim in found.dims)
            lines.append(f"  {found[index].item():.0f} of {judged[index].item()} runs  {point}")
        if len(points):
            yield "\n".join(lines)


def _means(values: "DataArray") -> str:
    mean, error = mean_and_error(values)
    labels = itertools.product(*(values[dim].to_numpy().tolist() for dim in mean.dims))
    columns = [column.to_numpy().flat for column in (mean, error, values.count("run"))]
    rows = [
        (*map(str, label), *numbers)
        for label, *numbers in itertools.islice(zip(labels, *columns, strict=True), _MOST_ROWS)
    ]
    heads = *mean.dims, values.name, "std. error", "runs"
    shown = _table([heads, *rows], ">" * len(heads))
    left_out = mean.size - len(rows)
    return shown + (f"\n... and {left_out:,} more rows: --output writes all" if left_out else "")
