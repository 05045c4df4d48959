"""The choice between threads, processes and an executor of the user's."""

import os
import signal
from collections.abc import Callable, Iterator
from typing import Any, Self

from minority_env import checks
from minority_env.sweeps.executors import on_executor
from minority_env.sweeps.experiment import Experiment, Report
from minority_env.sweeps.grid import Run
from minority_env.sweeps.threads import on_threads

MAX_WORKERS = 100_000

_THREAD_COUNTS = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"
_IDLE_SECONDS = 60  # after which a process ends, as it must if the sweep was killed


class Workers:
    """Where an experiment runs. Processes of its own last until the `with` block ends."""

    def __init__(self, experiment: Experiment, executor: Any, workers: int | None) -> None:
        if isinstance(executor, type) or not (
            executor in (None, "processes") or callable(getattr(executor, "submit", None))
        ):
            raise TypeError(
                'executor must be "processes", a concurrent.futures.Executor or a Dask Client, '
                f"not {executor!r}"
            )
        self.experiment = experiment
        self._executor: Any = executor
        self._count = None if workers is None else checks.whole("workers", workers, 1, MAX_WORKERS)
        self._has_processes = executor == "processes"
        if self._has_processes:
            experiment.pickled()  # refuses at once what cannot be sent

    def __enter__(self) -> Self:
        if self._has_processes:
            from joblib.externals import loky

            count = self._count or loky.cpu_count()
            self._executor = loky.ProcessPoolExecutor(
                count,
                timeout=_IDLE_SECONDS,
                initializer=signal.signal,  # Ctrl-C is for the caller, which then ends them
                initargs=(signal.SIGINT, signal.SIG_IGN),
                env={name: os.environ.get(name, "1") for name in _THREAD_COUNTS},
            )
            self._count = 2 * count  # what loky's queue takes: it stumbles over more when killed
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self._has_processes:
            self._executor.shutdown(kill_workers=kind is not None)

    def perform(self, runs: Iterator[Run], report: Report, tick: Callable[[], None]) -> None:
        """Call `report` for each run, and `tick` now and then. Either may raise to stop the rest.

        They are called one at a time, and never after this returns.
        """
        if self._executor is None:
            on_threads(self.experiment, self._count, runs, report, tick)
        else:
            cancel = not self._has_processes  # a cancelled task keeps loky from killing its workers
            on_executor(self.experiment, self._executor, self._count, runs, report, tick, cancel)
