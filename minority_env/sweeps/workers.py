"""The choice between threads and an executor."""

from collections.abc import Callable, Iterator
from typing import Any

from minority_env import checks
from minority_env.sweeps.executors import on_executor
from minority_env.sweeps.experiment import Experiment, Report
from minority_env.sweeps.grid import Run
from minority_env.sweeps.threads import on_threads

MAX_WORKERS = 100_000


class Workers:
    """Where an experiment runs."""

    def __init__(self, experiment: Experiment, executor: Any, workers: int | None) -> None:
        if executor is not None and (
            isinstance(executor, type) or not callable(getattr(executor, "submit", None))
        ):
            raise TypeError(
                "executor must be a concurrent.futures.Executor, such as ProcessPoolExecutor(), "
                f"or a Dask Client, not {executor!r}"
            )
        self._experiment = experiment
        self._executor: Any = executor
        self._count = None if workers is None else checks.whole("workers", workers, 1, MAX_WORKERS)

    def perform(self, runs: Iterator[Run], report: Report, tick: Callable[[], None]) -> None:
        """Call `report` for each run, and `tick` now and then. Either may raise to stop the rest.

        They are called one at a time, and never after this returns.
        """
        if self._executor is None:
            on_threads(self._experiment, self._count, runs, report, tick)
        else:
            on_executor(self._experiment, self._executor, self._count, runs, report, tick)
