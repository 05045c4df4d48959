"""Play many games over a grid of settings, by default --f-c 0:1:0.05.

Every setting of the cohorts' policies is a flag too, as in `run`.
Any setting may be a list or a range, and is then swept: 2,3,5 or 2:6 or 0:1:0.1 or 1:64:x2.

examples:
  minority-env sweep --f-c 0:1:0.01 --runs 100 --burn-in 2e7 --rounds 2e6 --store fig1.db
  minority-env sweep --cohort classical --memory 2:10 --payoff sign,linear --output phases.csv
  minority-env sweep --cohort classical --n 101,301 --memory 2:10 --against states-per-agent
  minority-env sweep --market --cohort classical 75 --cohort classical 26 stakes=1:8:x2
"""

import random
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from minority_env import sweeps
from minority_env.cli import cores, flags, markets, results, scenario
from minority_env.cli.values import axes_of, path, single
from minority_env.game.statistics import dimensions_of
from minority_env.sweeps.experiment import BundledFunction
from minority_env.sweeps.grid import Grid, arguments

if TYPE_CHECKING:
    from distributed import Client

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
    axes = axes_of(options.settings)
    grid = Grid(axes, options.runs, options.seed)
    fixed = {name: value for name, value in options.settings.items() if name not in axes}
    if not (options.plot or options.output or options.store):
        options.plot = _unused_plot_name()
    results.check(options, _measures(grid, fixed) - axes.keys(), grid.axes)
    policies = fixed["cohorts"]
    experiment = BundledFunction(scenario.play) if cores.are_bundled(policies) else scenario.play
    with _dask_client(options.scheduler) as client:
        try:
            data = sweeps.sweep(
                experiment,
                axes,
                runs=grid.runs,
                seed=grid.seed,
                settings=fixed,
                store=options.store,
                executor=client or cores.executor_for(policies, options.workers),
                workers=options.workers,
                replays=options.replays,
                progress=not options.quiet,
            )
        except (sweeps.SweepError, sweeps.SweepInterrupted) as ending:
            will_be_resumed = options.store and isinstance(ending, KeyboardInterrupt)
            if not will_be_resumed and ending.data.data_vars:
                results.present(ending.data, options)
            raise
    results.present(data, options)


def _unused_plot_name() -> Path:
    name = Path("sweep.png")
    number = 1
    while name.exists():
        number += 1
        name = Path(f"sweep-{number}.png")
    return name


def _measures(grid: Grid, fixed: Mapping[str, object]) -> set[str]:
    """Check the game at every point, and return the names of the measures that the runs give.

    On a large grid, only both its ends and a sample are checked.
    """
    sample = random.Random(0).sample(range(grid.points), min(grid.points, _POINTS_CHECKED))
    dims_by_measure: dict[str, tuple[str, ...]] = {}
    for index in dict.fromkeys([0, grid.points - 1, *sample]):
        point = arguments(grid.run(index, 0).point, grid.objects)
        game = scenario.simulation(0, {**fixed, **point}).game
        for measure, dims in dimensions_of(game).items():
            if dims_by_measure.setdefault(measure, dims) != dims:
                raise ValueError(
                    "the measures of two sides lack the axis for resources, so one sweep cannot "
                    "hold both kinds of game: play the two sides as --resources 2"
                )
    names = {*dims_by_measure, "drifting", "frozen"}
    if fixed.get("market"):
        names.update(markets.MarketMeasures._fields)
    if fixed.get("frozen_fraction"):
        names.add("frozen_fraction")
    return names


def _dask_client(address: str | None) -> "AbstractContextManager[Client | None]":
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: install minority-env[dask]") from None
    return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
