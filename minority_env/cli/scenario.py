"""This module makes a simulation from flat settings, and plays it.

Flat settings are what the flags give and what a sweep varies.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from minority_env import analysis, checks
from minority_env.cli import markets, population
from minority_env.cli.recording import Observer, recording_player
from minority_env.cli.values import Settings
from minority_env.engine.simulation import Simulation
from minority_env.game.graphs import Graph
from minority_env.game.rules import GameSettings
from minority_env.game.schedule import Schedule

GAME_SETTINGS: Mapping[str, object] = GameSettings.__annotations__
"""The annotation of each setting of a game, by its name."""

STATE_AXIS = "first_state"
"""This is the name of `state` when it is swept, since some measures have an axis called state."""

GRAPH_FAMILIES: Mapping[str, Mapping[str, type]] = {
    "ring": {"reach": int},
    "torus": {"rows": int},
    "random": {"degree": float, "seed": int, "directed": bool},
}
"""The command can make these graphs. Their settings have flat names such as `graph_reach`."""

SEATINGS = "blocks", "shuffled"
"""Cohorts take a graph's nodes one block after another, or are dealt to them at random."""

# These are added to a run's seed, so that the two graphs and the seating are drawn apart.
_GRAPH_SEED_OFFSETS = {"graph": 1, "watch": 2}
_SEATING_SEED_OFFSET = 3


class Measurement(NamedTuple):
    """A measurement holds all that the command learns from one run."""

    drift: analysis.Drift
    frozen_fraction: float | None
    """This is None unless it was asked for, and NaN if it could not be measured."""
    market: markets.MarketMeasures | None
    """This is None unless the game is a market."""

    def as_dict(self) -> dict[str, object]:
        """Return every measure by its name."""
        measures: dict[str, object] = self.drift.as_dict()
        if self.frozen_fraction is not None:
            measures["frozen_fraction"] = self.frozen_fraction
        if self.market is not None:
            measures |= self.market._asdict()
        return measures


def seating(settings: Settings) -> str:
    """Return how the cohorts are seated on a graph, as one of `SEATINGS`."""
    choice = settings.get("seating", "blocks")
    checks.one_of("seating", choice, SEATINGS)
    return str(choice)


def game_settings(settings: Settings, seed: int = 0) -> dict[str, Any]:
    """Return the keywords of `Game`, which checks them. `seed` is that of the run."""
    keywords = {name: settings[name] for name in GAME_SETTINGS if name in settings}
    if STATE_AXIS in settings:
        keywords["state"] = settings[STATE_AXIS]
    for name, value in keywords.items():
        if isinstance(value, list | np.ndarray) and Schedule in get_args(GAME_SETTINGS[name]):
            keywords[name] = Schedule(value)
    if keywords.get("market"):
        keywords["market"] = markets.make_market(settings)
    is_shuffled = seating(settings) == "shuffled"
    for name, offset in _GRAPH_SEED_OFFSETS.items():
        graph = keywords.get(name)
        if isinstance(graph, str):
            graph = keywords[name] = _make_graph(name, graph, settings, seed + offset)
        if isinstance(graph, Graph) and is_shuffled:
            keywords[name] = graph.shuffled(seed + _SEATING_SEED_OFFSET)
    return keywords


def _make_graph(name: str, family: str, settings: Settings, default_seed: int) -> Graph:
    """Make the `graph` or the `watch`, as `name` says. The constructors check their keywords."""
    checks.one_of(name, family, GRAPH_FAMILIES)
    n = population.agent_count(settings)
    keywords: dict[str, Any] = {
        key: settings[f"{name}_{key}"]
        for key in GRAPH_FAMILIES[family]
        if f"{name}_{key}" in settings
    }
    if family == "ring":
        return Graph.ring(n, **keywords)
    if family == "random":
        if "degree" not in keywords:
            raise ValueError("a random graph needs its mean degree, as in: random degree=4")
        keywords.setdefault("seed", default_seed)
        return Graph.random(n, **keywords)
    rows = checks.whole("a torus's rows", keywords.get("rows", math.isqrt(n)), 1)
    if n % rows != 0 or ("rows" not in keywords and rows**2 != n):
        raise ValueError(f"a torus of {n} agents needs rows=N that divides it, or a square --n")
    return Graph.torus(rows, n // rows)


def run_length(settings: Settings) -> tuple[int, int]:
    """Return the rounds of burn-in, and the rounds to measure."""
    burn_in = checks.whole("burn-in", settings["burn_in"])
    return burn_in, checks.whole("rounds", settings["rounds"], 1)


def simulation(seed: int, settings: Settings) -> Simulation:
    """Check all of `settings`, and set up the game that they describe."""
    burn_in, rounds = run_length(settings)
    cohorts = population.plan_cohorts(settings)
    if not settings.get("market"):
        markets.refuse_stakes(cohorts)
    policies = [cohort.wrapped for cohort in cohorts]
    sim = Simulation(policies, seed=seed, **game_settings(settings, seed))
    needed = burn_in + (2 * rounds if settings.get("frozen_fraction") else rounds)
    if needed > sim.match.rounds_left:
        raise ValueError(
            f"the outside series has {sim.match.rounds_left:,} returns, and this run would play "
            f"{needed:,} rounds: lower --burn-in and --rounds"
        )
    return sim


def measure(
    sim: Simulation, settings: Settings, progress: bool = False, observers: Sequence[Observer] = ()
) -> Measurement:
    """Play the burn-in and the measured rounds, and as many again for the frozen fraction.

    The `observers` are shown the measured rounds.
    """
    burn_in, rounds = run_length(settings)
    meter = markets.MarketMeter(sim, settings) if sim.game.kind.has_stakes else None
    if meter is not None:
        observers = [meter, *observers]
    play_measured = recording_player(sim, observers) if observers else None
    drift = analysis.measure_drift(sim, burn_in, rounds, progress, play_measured=play_measured)
    market = None if meter is None else meter.measures()
    if not settings.get("frozen_fraction"):
        return Measurement(drift, None, market)
    return Measurement(drift, _measure_frozen_fraction(sim, rounds), market)


def _measure_frozen_fraction(sim: Simulation, rounds: int) -> float:
    first_round = sim.record(1)
    if first_round.sees_more.any():
        # Some agents act on other states than the game's. The predictabilities are NaN then too.
        return math.nan
    later_rounds = analysis.traces(sim, rounds - 1)
    return analysis.frozen_fraction(itertools.chain([first_round], later_rounds))


def play(*, seed: int, **settings: object) -> dict[str, object]:
    """Play one run of `minority-env sweep`. Stores know the experiment by this function's name."""
    measures = measure(simulation(seed, settings), settings).as_dict()
    if "cohort_wealth" in measures:  # A sweep knows the axes of the game's own measures only.
        measures["cohort_wealth"] = "cohort", measures["cohort_wealth"]
    return measures
