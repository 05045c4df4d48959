"""What `run`, `sweep` and `show` do. Each checks all that it can before it starts to play."""

import itertools
import random
import secrets
from argparse import Namespace
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minority_env import checks, sweeps
from minority_env.cli import files, reports, scenario
from minority_env.cli.values import Axis
from minority_env.game.statistics import Statistics
from minority_env.sweeps.grid import Grid

if TYPE_CHECKING:
    from xarray import Dataset

_POINTS_CHECKED = 500
_CONNECT_SECONDS = 10


def run(options: Namespace) -> None:
    settings = options.settings
    for name in _axes(settings):
        raise ValueError(
            f"run takes one value for {name}: use `minority-env sweep` to try several, "
            "or [brackets] to give one to each agent"
        )
    files.check_writable(options.plot, files.PICTURES)
    sim = scenario.simulation(
        secrets.randbits(32) if options.seed is None else options.seed, settings
    )
    stats = scenario.measure(sim, settings, progress=not options.quiet)
    report = reports.run_as_json if options.json else reports.run_as_text
    print(report(sim, stats, settings), flush=True)
    if options.plot:
        from minority_env.cli import charts

        charts.draw_run(sim, stats, settings["cohorts"], options.plot)


def sweep(options: Namespace) -> None:
    grid = Grid(_axes(options.settings), options.runs, options.seed)
    fixed = {name: value for name, value in options.settings.items() if name not in grid.axes}
    if not (options.plot or options.output or options.store):
        names = itertools.chain(["sweep.png"], (f"sweep-{n}.png" for n in itertools.count(2)))
        options.plot = next(path for path in map(Path, names) if not path.exists())
    _check_results(options, Statistics.DIMENSIONS.keys() - grid.axes, grid.axes)
    _check_points(grid, fixed)
    with _cluster(options.scheduler) as client:
        try:
            data = sweeps.sweep(
                scenario.play,
                grid.axes,
                runs=grid.runs,
                seed=grid.seed,
                settings=fixed,
                store=options.store,
                executor=client,
                workers=options.workers,
                replays=options.replays,
                progress=not options.quiet,
            )
        except sweeps.SweepError as error:
            if error.data.data_vars:
                _present(error.data, options)
            raise
    _present(data, options)


def show(options: Namespace) -> None:
    data = sweeps.load_sweep(options.store)
    if not data.data_vars and (options.plot or options.output or options.measure):
        raise ValueError(f"no run in {options.store} has finished yet")
    _check_results(options, data.data_vars, reports.grid_axes(data))
    _present(data, options)


def _axes(settings: Mapping[str, Any]) -> dict[str, Axis]:
    return {name: value for name, value in settings.items() if isinstance(value, Axis)}


def _check_results(options: Namespace, measures: Any, axes: Any) -> None:
    for name in options.measure.split(",") if options.measure else ():
        checks.one_of("--measure", name, sorted(measures))
    if options.against is not None:
        options.against = options.against.replace("-", "_")
        checks.one_of("--against", options.against, axes)
    files.check_writable(options.plot, files.PICTURES, options.store)
    files.check_writable(options.output, files.TABLES, options.store)


def _check_points(grid: Grid, fixed: Mapping[str, Any]) -> None:
    """Set up the game at every point, or on a large grid at both its ends and a sample."""
    sample = random.Random(0).sample(range(grid.points), min(grid.points, _POINTS_CHECKED))
    for point in dict.fromkeys([0, grid.points - 1, *sample]):
        scenario.simulation(0, {**fixed, **grid.run(point, 0).point})


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: install minority-env[dask]") from None
    return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)


def _present(data: "Dataset", options: Namespace) -> None:
    usual = ["volatility"] if "volatility" in data else list(map(str, data.data_vars))[:1]
    measures = options.measure.split(",") if options.measure else usual
    if options.output:
        files.export(data, options.output)
    data = reports.with_cohort_names(data)
    print(reports.sweep_as_text(data, measures), flush=True)
    if options.plot:
        from minority_env.cli import charts

        charts.draw_sweep(data, measures, options.against, options.plot)
    for path in filter(None, (options.output, options.plot)):
        print(f"Wrote {path}")
