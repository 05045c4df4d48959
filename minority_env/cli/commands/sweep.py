"""Play many games over a grid of settings, by default --f-c 0:1:0.05.

Every setting of the cohorts' policies is a flag too, as in `run`.
Any setting may be a list or a range, and is then swept: 2,3,5 or 2:6 or 0:1:0.1 or 1:64:x2.

examples:
  minority-env sweep --f-c 0:1:0.01 --runs 100 --burn-in 2e7 --rounds 2e6 --store fig1.db
  minority-env sweep --cohort classical --memory 2:10 --payoff sign,linear --output phases.csv
  minority-env sweep --cohort classical --n 101,301 --memory 2:10 --against states-per-agent
"""

import itertools
import random
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from minority_env import sweeps
from minority_env.cli import flags, results, scenario
from minority_env.cli.values import axes_of, path, single
from minority_env.game.registry import policy_class
from minority_env.game.statistics import dimensions_of
from minority_env.sweeps.grid import Grid, arguments

_POINTS_CHECKED = 500
_CONNECT_SECONDS = 10


def add_flags(parser: ArgumentParser) -> None:
    flags.add_scenario(parser, burn_in="2e6", rounds="2e5")
    add = parser.add_argument
    add("--runs", type=single, default=4, metavar="N", help="runs at each point (default: 4)")
    add("--seed", type=single, default=0, help="fixes every run's seed (default: 0)")
    add("--store", type=path, metavar="FILE", help="keep runs here, and resume from them")
    add("--replays", type=single, metavar="N", help="stored runs to repeat as a check on resuming")
    add("--workers", type=single, metavar="N", help="runs at a time (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's cluster")
    results.add_flags(parser)


def carry_out(options: Namespace) -> None:
    grid = Grid(axes := axes_of(options.settings), options.runs, options.seed)
    fixed = {name: value for name, value in options.settings.items() if name not in grid.axes}
    if not (options.plot or options.output or options.store):
        names = itertools.chain(["sweep.png"], (f"sweep-{n}.png" for n in itertools.count(2)))
        options.plot = next(name for name in map(Path, names) if not name.exists())
    results.check(options, _measures(grid, fixed) - grid.axes.keys(), grid.axes)
    experiment: Any = partial(scenario.play)
    modules = (policy_class(name).__module__ for name in fixed["cohorts"])
    experiment.shares_no_state = all(name.startswith("minority_agents.") for name in modules)
    with _cluster(options.scheduler) as client:
        try:
            data = sweeps.sweep(
                experiment,
                axes,
                runs=grid.runs,
                seed=grid.seed,
                settings=fixed,
                store=options.store,
                executor=client,
                workers=options.workers,
                replays=options.replays,
                progress=not options.quiet,
            )
        except (sweeps.SweepError, sweeps.SweepInterrupted) as ending:
            resumable = options.store and isinstance(ending, KeyboardInterrupt)
            if not resumable and ending.data.data_vars:
                results.present(ending.data, options)
            raise
    results.present(data, options)


def _measures(grid: Grid, fixed: Mapping[str, Any]) -> set[str]:
    """Check the game at every point, or on a large grid at both its ends and a sample."""
    sample = random.Random(0).sample(range(grid.points), min(grid.points, _POINTS_CHECKED))
    points = (grid.run(index, 0).point for index in dict.fromkeys([0, grid.points - 1, *sample]))
    sims = (scenario.simulation(0, {**fixed, **arguments(each, grid.objects)}) for each in points)
    measures = {each for sim in sims for each in dimensions_of(sim.game).items()}
    if len(dict(measures)) < len(measures):
        raise ValueError(
            "the measures of two sides lack the axis for resources, so one sweep cannot hold both "
            "kinds of game: play the two sides as --resources 2"
        )
    names = {*dict(measures), "drifting", "frozen"}
    if fixed.get("frozen_fraction"):
        names.add("frozen_fraction")
    return names


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: install minority-env[dask]") from None
    return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
