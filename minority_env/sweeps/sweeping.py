"""`sweep` plays an experiment over a grid, and `load_sweep` reads what it stored."""

import dataclasses
import inspect
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from os import PathLike
from typing import TYPE_CHECKING

from minority_env import checks
from minority_env.sweeps import resuming
from minority_env.sweeps.datasets import FinishedRuns
from minority_env.sweeps.descriptions import Json, describe, name_of
from minority_env.sweeps.errors import SweepInterrupted, attach_data
from minority_env.sweeps.experiment import BundledFunction, Definition, Experiment, Function
from minority_env.sweeps.grid import Grid
from minority_env.sweeps.hashes import Hashes
from minority_env.sweeps.header import Header
from minority_env.sweeps.repeats import RepeatCheck
from minority_env.sweeps.session import Session
from minority_env.sweeps.store import Store, open_to_read, open_to_write
from minority_env.sweeps.workers import ExecutorChoice, choose_workers

if TYPE_CHECKING:
    import xarray


def sweep(
    experiment: Function,
    grid: Mapping[str, Iterable[object]],
    *,
    runs: int = 1,
    seed: int = 0,
    settings: Mapping[str, object] | None = None,
    store: str | PathLike[str] | None = None,
    executor: ExecutorChoice = None,
    workers: int | None = None,
    replays: int | None = None,
    progress: bool = True,
) -> "xarray.Dataset":
    """Call `experiment(**point, **settings, seed=...)` `runs` times at every point of `grid`.

    By default the runs are played one at a time, in the calling thread. Every exception from a
    sweep that has begun to play has the attribute `data`, a dataset of the runs that finished.

    Args:
        experiment: A function that returns `Statistics`, an `xarray.Dataset`, or a dict of numbers
            and arrays. Give an array as `(axis_names, array)` to name its axes.
        grid: For each name a list of values, or a dict of them by the labels to give them.
        runs: The number of runs at each point.
        seed: With a run's point and number, and nothing else, it fixes the run's seed.
        settings: Keywords that are the same in every run. They are recorded with the results. A
            `Path` here or on the grid declares an input file, whose content must not change.
        store: A file that keeps each run as it ends. Runs already there are not computed again.
        executor: "threads" declares that runs share nothing, and plays them on threads. It may
            also be "processes", a `concurrent.futures.Executor` or a Dask `Client`.
        workers: The number of processes, or -1 for one on each core. With `executor="threads"`
            or `"processes"` it counts those, and defaults to -1. With an executor of your own, it
            is the most tasks that are submitted at a time.
        replays: How many stored runs to play again before resuming. A number above 0 accepts the
            store on that sample even if the code has changed. 0 is for results that do not follow
            from the seed: no run is played twice, and changed code is still refused.
        progress: Whether to show a bar with the time remaining.

    Returns:
        A variable for each result, over the grid's names, `run`, and the result's own axes.

    Raises:
        SweepError: Once the other runs have finished, if any failed.
        ValueError: If `store` holds another experiment or is not a store, or if a repeated run
            gives other results.
    """
    points = Grid(grid, runs, seed)
    definition = _checked_definition(experiment, {} if settings is None else settings, points)
    if replays is not None:
        replays = checks.whole("replays", replays)
    finished = FinishedRuns(points)
    header = _header_of(definition, points)
    pool = choose_workers(Experiment(definition), executor, workers)
    build_data = partial(finished.dataset, header.attributes(), omit_oversized=True)

    try:
        with ExitStack() as stack:
            file = None if store is None else stack.enter_context(open_to_write(store))
            stack.enter_context(pool)
            session = Session(finished, pool, progress)
            if file is not None:
                resuming.check_declarations(file, definition, points)
                hashes = Hashes(definition, file.path)
                resuming.resume(file, header, hashes, finished, pool, replays, progress)
                session.store_in(file, partial(resuming.forget_hashes_of_state, file, hashes))
            if replays == 0 or isinstance(experiment, BundledFunction):
                session.play(check=None)
            else:
                session.play(RepeatCheck(finished, pool))
        return finished.dataset(header.attributes())
    except KeyboardInterrupt:
        if not pool.have_begun:
            raise
        interrupt = SweepInterrupted(f"interrupted. {session.summary()}")
        attach_data(interrupt, build_data)
        raise interrupt from None
    except Exception as error:
        if pool.have_begun:
            attach_data(error, build_data)
        raise


def load_sweep(store: str | PathLike[str]) -> "xarray.Dataset":
    """Read a finished, partial or running sweep, and change nothing. Runs that it lacks are NaN.

    The dataset spans every value and run number that the store has been asked for. If memory
    cannot hold that, it ends with the highest run number that is stored.
    """
    with open_to_read(store) as file:
        header = file.header()
        if header is None:
            raise ValueError(f"{file.path} holds no sweep yet")
        try:
            finished = _read_runs(file, header)
        except ValueError:  # There is not enough memory.
            highest = max((run.number for run in file.runs()), default=0)
            finished = _read_runs(file, dataclasses.replace(header, runs=highest + 1))
    return finished.dataset(header.attributes())


def _read_runs(store: Store, header: Header) -> FinishedRuns:
    finished = FinishedRuns(store.grid(header))
    resuming.copy_runs(store, finished)
    return finished


def _checked_definition(
    function: Function, settings: Mapping[str, object], grid: Grid
) -> Definition:
    """Make sure that `function` can be called with the settings, a point and a seed."""
    if not callable(function):
        raise TypeError(f"the experiment must be a function, not {function!r}")
    if not isinstance(settings, Mapping):
        raise TypeError(f"settings must be a dict such as {{'burn_in': 1000}}, not {settings!r}")
    varying = [*grid.axes, "seed"]
    if twice := settings.keys() & varying:
        raise ValueError(f"{min(twice)!r} varies between runs, so it cannot be in settings too")
    keywords = [*varying, *settings]
    try:
        inspect.signature(function, follow_wrapped=False).bind(**dict.fromkeys(keywords))
    except TypeError as error:
        raise TypeError(
            f"{name_of(function)} must take the keywords {keywords} and need no others: {error}"
        ) from None
    return Definition(function, dict(settings), grid.objects)


def _header_of(definition: Definition, grid: Grid) -> Header:
    return Header(
        experiment=name_of(definition.function),
        version=version("minority-env"),
        seed=grid.seed,
        runs=grid.runs,
        grid=grid.axes,
        settings=_describe_each(definition.settings),
        objects={name: _describe_each(objects) for name, objects in grid.objects.items()},
        digests={},
    )


def _describe_each(values: Mapping[str, object]) -> dict[str, Json]:
    return {name: describe(value) for name, value in values.items()}
