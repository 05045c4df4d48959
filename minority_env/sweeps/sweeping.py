"""`sweep` and `load_sweep`."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from importlib.metadata import version
from os import PathLike
from typing import TYPE_CHECKING, Any

from minority_env import checks
from minority_env.sweeps import resuming
from minority_env.sweeps.experiment import Experiment
from minority_env.sweeps.fingerprint import describe, fingerprint, name_of
from minority_env.sweeps.grid import Grid
from minority_env.sweeps.results import Table
from minority_env.sweeps.session import Session
from minority_env.sweeps.store import reading, writing
from minority_env.sweeps.workers import Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import xarray
    from distributed import Client


def sweep(
    experiment: Callable[..., Any],
    grid: Mapping[str, Iterable[Any]],
    *,
    runs: int = 1,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    store: str | PathLike[str] | None = None,
    executor: "Executor | Client | None" = None,
    workers: int | None = None,
    replays: int | None = None,
    progress: bool = True,
) -> "xarray.Dataset":
    """Call `experiment(**point, **settings, seed=...)` `runs` times at every point of `grid`.

    Args:
        experiment: Returns `Statistics`, or a dict of numbers and arrays. Give an array as
            `(axis_names, array)` to name its axes.
        grid: The values for each name: numbers, strings, bools or None.
        seed: With a run's point and number, and nothing else, it fixes the run's seed.
        settings: Keywords that are the same in every run. They are recorded with the results.
        store: A file that keeps each run as it ends. Runs already there are not computed again.
        executor: A `concurrent.futures.Executor` or a Dask `Client`, instead of threads.
        workers: The number of threads, by default one for each core available. With an executor,
            the most tasks that are submitted at a time.
        replays: How many stored runs to repeat, as proof that the store holds this experiment.
            By default a few, or up to 128 if its code has changed. 0 is for experiments whose
            results do not follow from the seed.
        progress: Whether to show a bar with the time remaining.

    Returns:
        A variable for each result, over the grid's names, `run`, and the result's own axes.

    Raises:
        SweepError: Once the other runs have finished, if any failed.
        ValueError: If `store` holds another experiment, or is not a store.
    """
    table = Table(Grid(grid, runs, seed))
    settings = _checked_settings(experiment, table.grid, {} if settings is None else settings)
    bound = Experiment(experiment, settings)
    pool = Workers(bound, executor, workers)
    replays = None if replays is None else checks.whole("replays", replays)
    header = {
        "experiment": name_of(experiment),
        "version": version("minority-env"),
        "seed": table.grid.seed,
        "runs": table.grid.runs,
        "grid": table.grid.axes,
        "settings": {name: describe(value) for name, value in settings.items()},
    }
    with nullcontext() if store is None else writing(store) as opened:
        if opened is not None:
            header["fingerprint"] = fingerprint(experiment, settings)
            opened.begin(resuming.resume(opened, header, bound, table, pool, replays, progress))
        Session(table, opened, _attrs(header)).complete(pool, progress)
    return table.dataset(_attrs(header))


def load_sweep(store: str | PathLike[str]) -> "xarray.Dataset":
    """Read a finished, partial or running sweep. Runs that it lacks are NaN.

    The dataset spans every value and run number that the store has been asked for.
    """
    with reading(store) as opened:
        if (header := opened.header()) is None:
            raise ValueError(f"{opened.path} holds no sweep yet")
        table = Table(resuming.stored_grid(opened, header))
        resuming.fill(table, opened)
    return table.dataset(_attrs(header))


def _checked_settings(
    experiment: Callable[..., Any], grid: Grid, settings: Mapping[str, Any]
) -> dict[str, Any]:
    if not callable(experiment):
        raise TypeError(f"the experiment must be a function, not {experiment!r}")
    if not isinstance(settings, Mapping):
        raise TypeError(f"settings must be a dict such as {{'burn_in': 1000}}, not {settings!r}")
    names = [*grid.axes, "seed"]
    if twice := settings.keys() & names:
        raise ValueError(f"{min(twice)!r} varies between runs, so it cannot be in settings too")
    names += settings
    try:
        inspect.signature(experiment, follow_wrapped=False).bind(**dict.fromkeys(names))
    except TypeError as error:
        raise TypeError(
            f"{name_of(experiment)} must take the keywords {names} and need no others: {error}"
        ) from None
    return dict(settings)


def _attrs(header: Mapping[str, Any]) -> dict[str, Any]:
    """The provenance, in types that every netCDF format can hold."""
    return {
        "experiment": header["experiment"],
        "settings": json.dumps(header["settings"]),
        "seed": header["seed"] if header["seed"] < 2**31 else str(header["seed"]),
        "version": header["version"],
    }
