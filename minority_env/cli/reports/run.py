"""This module reports one run, as text or as JSON."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping
from importlib.metadata import version

import numpy as np

from minority_env import theory
from minority_env._support.arrays import Floats
from minority_env.cli import population, scenario
from minority_env.cli.markets import MarketMeasures
from minority_env.cli.population import CohortPlan
from minority_env.cli.reports import notes
from minority_env.cli.reports.formatting import format_settings, format_table, format_value
from minority_env.cli.scenario import Measurement
from minority_env.cli.values import Settings
from minority_env.engine.simulation import Simulation
from minority_env.game.graphs import Graph
from minority_env.game.kinds.market.settings import Market
from minority_env.game.rules import Game
from minority_env.game.statistics import Statistics

_OVERALL_MEASURES = "waste", "utilization", "volatility", "variance", "mean_attendance"
_MARKET_MEASURES = (
    "waste",
    "variance",
    "return_deviation",
    "kurtosis",
    "return_autocorrelation",
    "size_autocorrelation",
    "frozen_fraction",
)
_MOST_RESOURCES = 12
_ROUNDING = 1e-13  # of the demand, as a share of the volume


def run_as_text(sim: Simulation, measured: Measurement, settings: Settings) -> str:
    """Return what was played, the tables of measures, and any notes on them."""
    stats = measured.drift.stats
    paragraphs = [_heading(sim, settings)]
    if measured.market is None:
        paragraphs.append(_overall_table(measured))
        if sim.game.has_resources:
            paragraphs.append(_resource_table(stats))
        paragraphs.append(_cohort_table(stats, settings))
    else:
        paragraphs.append(_market_table(measured))
        paragraphs.append(_trader_table(stats, measured.market, settings))
    paragraphs += _notes(measured, shown=[sim.game.order_parameter])
    return "\n\n".join(paragraphs)


def _heading(sim: Simulation, settings: Settings) -> str:
    burn_in, rounds = scenario.run_length(settings)
    lines = [_describe_game(sim.game)]
    if sim.game.market is not None:
        lines.append(f"market: {_describe_market(sim.game.market)}")
    if sim.game.local:
        lines.append(f"seating: {notes.SEATINGS[scenario.seating(settings)]}")
    lines.append(f"{rounds:,} rounds measured after {burn_in:,} of burn-in, seed {sim.seed}")
    return "\n".join(lines)


def _describe_game(game: Game) -> str:
    parts = [f"{game.n:,} agents"]
    if game.states == game.sides**game.memory:
        parts.append(f"memory {game.memory}")
    else:
        parts.append(f"{game.states:,} states")
    if game.kind.has_capacity:
        parts.append(f"capacity {format_value(game.capacity)}")
    if game.has_resources and not game.kind.has_stakes:
        parts.append(f"{game.sides:,} resources")
    if game.graph:
        parts.append(f"playing {format_value(game.graph.degrees.mean())} neighbours each")
    if game.watch:
        parts.append(f"watching {format_value(game.watch.degrees.mean())} each")
    if game.abstain:
        parts.append("may abstain")
    parts.append(f"{game.payoff} payoff")
    parts.append(f"{game.history if isinstance(game.history, str) else 'scheduled'} history")
    if game.delay:
        parts.append(f"delay {game.delay:,}")
    return ", ".join(parts)


def _describe_market(market: Market) -> str:
    parts = [
        "priced by volume" if market.depth is None else f"depth {format_value(market.depth)}",
        f"impact {format_value(market.impact)}",
    ]
    if market.outside is not None:
        parts.append(f"{len(market.outside):,} outside returns")
    return ", ".join(parts)


def _market_table(measured: Measurement) -> str:
    """Tabulate a market's measures. They stand alone, since chance depends on the stakes."""
    measures = measured.as_dict()
    names = measured.drift.stats.game.order_parameter, *_MARKET_MEASURES
    rows = [(name.replace("_", " "), measures[name]) for name in names if name in measures]
    return format_table(rows, "<>")


def _trader_table(stats: Statistics, market: MarketMeasures, settings: Settings) -> str:
    rows: list[tuple[object, ...]] = [
        ("cohort", "agents", "buyers", "sellers", "reward", "wealth", "settings")
    ]
    for index, cohort in enumerate(population.plan_cohorts(settings)):
        size = cohort.policy.n
        if stats.game.abstain:
            sellers, buyers = stats.cohort_attendance[index]
        else:
            buyers = stats.cohort_attendance[index]
            sellers = size - buyers
        money = stats.cohort_reward[index], market.cohort_wealth[index]
        described = format_settings(_settings_of(cohort))
        rows.append((cohort.policy_name, size, buyers, sellers, *money, described))
    return format_table(rows, "<>>>>><")


def _overall_table(measured: Measurement) -> str:
    """Tabulate the measures that are one number in this game, beside those of coin flipping."""
    stats = measured.drift.stats
    measures = stats.as_dict()
    coin_flipping = theory.coin_flip(stats.game)
    rows: list[tuple[object, ...]] = [("", "this game", "coin flipping")]
    for name in stats.game.order_parameter, *_OVERALL_MEASURES:
        if stats.DIMENSIONS.get(name) == ():
            rows.append((name.replace("_", " "), measures[name], coin_flipping.get(name, math.nan)))
    if measured.frozen_fraction is not None:
        rows.append(("frozen fraction", measured.frozen_fraction, 0))
    return format_table(rows, "<>>")


def _resource_table(stats: Statistics) -> str:
    game = stats.game
    columns: dict[str, Iterable[object]] = {"resource": range(game.sides)}
    if isinstance(game.resources, tuple):
        columns["capacity"] = game.resources
    columns["attendance"] = stats.mean_attendance
    columns["variance"] = stats.variance
    if "state_probability" in stats.DIMENSIONS:
        visited = stats.state_probability > 0
        columns["wins"] = stats.state_probability[visited] @ stats.win_probability[visited]
    rows = itertools.islice(zip(*columns.values(), strict=True), _MOST_RESOURCES)
    lines = [format_table([list(columns), *rows], "<" + ">" * (len(columns) - 1))]
    if game.sides > _MOST_RESOURCES:
        lines.append(f"... and {game.sides - _MOST_RESOURCES:,} more: --json prints all")
    if game.abstain:
        abstainers = game.n - np.sum(stats.mean_attendance)
        lines.append(f"{format_value(abstainers)} agents abstain on average")
    return "\n".join(lines)


def _cohort_table(stats: Statistics, settings: Settings) -> str:
    variances = cohort_variances(stats)
    rows: list[tuple[object, ...]] = [
        ("cohort", "agents", "variance", "reward", "attendance", "settings")
    ]
    for index, cohort in enumerate(population.plan_cohorts(settings)):
        attendance = np.sum(stats.cohort_attendance[index])  # It is summed over any resources.
        reward = stats.cohort_reward[index]
        described = format_settings(_settings_of(cohort))
        rows.append(
            (cohort.policy_name, cohort.policy.n, variances[index], reward, attendance, described)
        )
    return format_table(rows, "<>>>><")


def cohort_variances(stats: Statistics) -> Floats:
    """Return each cohort's variance per agent, averaged over the resources if there are any."""
    variances = stats.cohort_volatility
    means: Floats = variances.reshape(len(variances), -1).mean(axis=1)
    return means


def _settings_of(cohort: CohortPlan) -> Settings:
    """Return all the settings of a cohort's policy, given or not, and then its wrappers."""
    names = population.policy_settings(cohort.policy_name)
    return {name: getattr(cohort.policy, name, None) for name in names} | cohort.wrappers


def _notes(measured: Measurement, shown: Iterable[str]) -> list[str]:
    """Return what a reader should know about this run. `shown` names the predictabilities shown."""
    drift = measured.drift
    measures = drift.stats.as_dict()
    found = []
    if any(measures.get(name, 0) < 0 for name in shown):
        found.append(notes.NEGATIVE_PREDICTABILITY)
    if measured.frozen_fraction is not None and math.isnan(measured.frozen_fraction):
        found.append(notes.NO_FROZEN_FRACTION)
    if measured.market and _price_is_still(drift.stats.game.market, measured.market):
        found.append(notes.STILL_PRICE)
    if drift.drifting == 1:
        early, late = map(format_value, drift.ends)
        found.append(f"{notes.DRIFTING}: it went from {early} to {late}. {notes.DRIFTING_ADVICE}")
    if drift.frozen == 1:
        meaning = notes.FROZEN_MARKET_MEANING if measured.market else notes.FROZEN_GAME_MEANING
        found.append(f"{notes.FROZEN_GAME}: {meaning}")
    return found


def _price_is_still(market: Market | None, measures: MarketMeasures) -> bool:
    """Tell whether a price by volume varies by no more than the rounding of the demand."""
    if market is None or market.depth is not None:
        return False
    return measures.return_deviation < _ROUNDING * market.impact


def run_as_json(sim: Simulation, measured: Measurement, settings: Settings) -> str:
    """Return the settings and every measure as JSON."""
    game = sim.game
    report = {
        "version": version("minority-env"),
        "seed": sim.seed,
        "game": {name: getattr(game, name) for name in ("n", *scenario.GAME_SETTINGS)},
        "cohorts": [
            {"policy": cohort.policy_name, "n": cohort.policy.n, "settings": _settings_of(cohort)}
            for cohort in population.plan_cohorts(settings)
        ],
        "seating": scenario.seating(settings),
        "burn_in": settings["burn_in"],
        "order_parameter": game.order_parameter,
        **measured.as_dict(),
        "coin_flipping": None if game.kind.has_stakes else theory.coin_flip(game),
        "notes": [note.replace("\n", " ") for note in _notes(measured, notes.PREDICTABILITIES)],
    }
    return json.dumps(_to_json_types(report), indent=2, allow_nan=False, default=str)


def _to_json_types(value: object) -> object:
    """Convert `value` to the types of JSON, which has no NaN and no infinity."""
    if isinstance(value, Graph):
        labels = None if value.labels is None else list(value.labels)
        return {"n": value.n, "edges": value.edges.tolist(), "labels": labels}
    if isinstance(value, Market):
        value = vars(value)
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, Mapping):
        return {name: _to_json_types(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_types(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
