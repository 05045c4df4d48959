"""What the command prints."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from minority_env.cli import scenario
from minority_env.engine.simulation import Simulation
from minority_env.game.rules import Game
from minority_env.game.statistics import Statistics
from minority_env.sweeps.fingerprint import describe

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

_MOST_ROWS = 200
_MOST_LISTED = 6


def coin_flipping(game: Game) -> dict[str, float]:
    """The expected measures when attendance is binomial, with mean n / 2 and variance n / 4."""
    mean = game.n / 2
    return {
        "volatility": 0.25 + (mean - game.capacity) ** 2 / game.n,
        "variance": 0.25,
        "predictability": (mean - game.threshold) ** 2 / game.n,
        "mean_attendance": mean,
    }


def text(value: Any) -> str:
    """A value in a table or a label. What came from a file cannot steer the terminal."""
    if isinstance(value, float | np.floating):
        return "-" if math.isnan(value) else format(value, ".0f" if 1e4 <= value < 1e15 else ".4g")
    if isinstance(value, list | tuple):
        shown = value if len(value) <= _MOST_LISTED else [*value[:3], "...", value[-1]]
        return f"[{', '.join(map(text, shown))}]"
    return str(value) if str(value).isprintable() else repr(str(value))


def _pairs(settings: Mapping[str, Any]) -> str:
    given = {name: value for name, value in settings.items() if value is not None}
    return " ".join(f"{text(name)}={text(value)}" for name, value in given.items())


def _table(rows: Iterable[Sequence[Any]], alignment: str) -> str:
    cells = [list(map(text, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignment, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in cells)


def _cohorts(sim: Simulation, names: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "policy": name,
            "n": policy.n,
            "settings": {key: getattr(policy, key, None) for key in scenario.setting_names(name)},
        }
        for name, policy in zip(names, sim.policies, strict=True)
    ]


def run_as_text(sim: Simulation, stats: Statistics, settings: Mapping[str, Any]) -> str:
    game = sim.game
    overall = [
        (name.replace("_", " "), getattr(stats, name), by_chance)
        for name, by_chance in coin_flipping(game).items()
    ]
    cohorts = [
        (cohort["policy"], cohort["n"], *measures, _pairs(cohort["settings"]))
        for cohort, *measures in zip(
            _cohorts(sim, settings["cohorts"]),
            stats.cohort_volatility,
            stats.cohort_reward,
            stats.cohort_attendance,
            strict=True,
        )
    ]
    heads = "cohort", "agents", "volatility", "reward", "attendance", "settings"
    return "\n\n".join(
        [
            f"{game.n:,} agents, memory {game.memory}, capacity {game.capacity:,}, "
            f"{game.payoff} payoff, {game.history} history\n"
            f"{stats.rounds:,} rounds measured after {settings['burn_in']:,} of burn-in, "
            f"seed {sim.seed}",
            _table([("", "this game", "coin flipping"), *overall], "<>>"),
            _table([heads, *cohorts], "<>>>><"),
        ]
    )


def run_as_json(sim: Simulation, stats: Statistics, settings: Mapping[str, Any]) -> str:
    measures = {
        name: np.where(np.isnan(value), np.array(None), value).tolist()
        for name, value in stats.as_dict().items()
    }
    report = {
        "version": version("minority-env"),
        "seed": sim.seed,
        "game": vars(sim.game),
        "cohorts": describe(_cohorts(sim, settings["cohorts"])),
        "burn_in": settings["burn_in"],
        **measures,
        "coin_flipping": coin_flipping(sim.game),
    }
    return json.dumps(report, indent=2, allow_nan=False)


def grid_axes(data: "Dataset") -> list[str]:
    return list(map(str, data["seed"].dims[:-1]))


def with_cohort_names(data: "Dataset") -> "Dataset":
    """Name the cohorts after their policies, if the settings say which those are."""
    cohorts = json.loads(data.attrs["settings"]).get("cohorts")
    if data.attrs["experiment"] != scenario.play.__name__ or not isinstance(cohorts, list):
        return data
    names = scenario.labels(list(map(str, cohorts)))
    dims = [dim for dim in ("cohort", "other_cohort") if data.sizes.get(dim) == len(names)]
    return data.assign_coords(dict.fromkeys(dims, names))


def sweep_as_text(data: "Dataset", measures: Sequence[str]) -> str:
    attrs = data.attrs
    facts = [
        ("experiment", f"{attrs['experiment']}, seed {attrs['seed']}, version {attrs['version']}"),
        ("settings", _pairs(json.loads(attrs["settings"]))),
        ("grid", _pairs({name: data[name].to_numpy().tolist() for name in grid_axes(data)})),
        ("finished", f"{attrs['finished_runs']:,} of {data['seed'].size:,} runs"),
        ("measures", ", ".join(map(str, data.data_vars))),
    ]
    tables = [_means(data[name]) for name in measures]
    return "\n\n".join([_table([fact for fact in facts if fact[1]], "<<"), *tables])


def _means(values: "DataArray") -> str:
    from minority_env.plots import mean_and_error  # `run` starts sooner without matplotlib

    mean, error = mean_and_error(values)
    labels = itertools.product(*(values[dim].to_numpy().tolist() for dim in mean.dims))
    columns = [column.to_numpy().flat for column in (mean, error, values.count("run"))]
    rows = [
        (*map(str, label), *numbers)
        for label, *numbers in itertools.islice(zip(labels, *columns, strict=True), _MOST_ROWS)
    ]
    heads = *mean.dims, values.name, "std. error", "runs"
    table = _table([heads, *rows], ">" * len(heads))
    left_out = mean.size - len(rows)
    return table + (f"\n... and {left_out:,} more rows: --output writes all" if left_out else "")
