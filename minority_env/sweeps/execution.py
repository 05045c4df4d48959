"""Carries out runs, on our own threads or on an executor, and reports each as it ends."""

import collections
import functools
import itertools
import queue
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

from minority_env import interrupts
from minority_env.core import checks
from minority_env.sweeps.grid import Run
from minority_env.sweeps.results import Result, pack

MAX_WORKERS = 100_000

_TICK_SECONDS = 0.1
_GRACE_SECONDS = 0.5  # how long a stopped sweep waits for runs that do not heed the stop
_BATCH_SECONDS = 0.05
_LARGEST_BATCH = 250
_TASKS_IN_FLIGHT = 256


class Fault(NamedTuple):
    """An exception as text, which any executor can send back."""

    message: str
    traceback: str

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


Report: TypeAlias = Callable[[Run, Result | Fault], None]


class Experiment:
    """The user's function with its settings. It pickles even if the function is a closure."""

    def __init__(self, function: Callable[..., Any], settings: Mapping[str, Any]) -> None:
        self._call: Callable[..., Any] | None = functools.partial(function, **settings)
        self._pickled = b""

    def __getstate__(self) -> dict[str, Any]:
        self._pickled = self._pickled or cloudpickle.dumps(self._call)
        return {"_call": None, "_pickled": self._pickled}

    def attempt(self, run: Run) -> Result | Fault:
        try:
            call = self._call or _unpickle(self._pickled)
            return pack(call(**run.point, seed=run.seed), run)
        except (Exception, SystemExit) as error:
            return Fault.of(error)


# Once for each worker process, so that it compiles a user's policy only once.
_unpickle = functools.lru_cache(2)(cloudpickle.loads)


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
            self._on_threads(runs, report, tick)
        else:
            self._on_executor(runs, report, tick)

    def _on_threads(self, runs: Iterator[Run], report: Report, tick: Callable[[], None]) -> None:
        import joblib

        turn, stop, closed = threading.Lock(), threading.Event(), threading.Event()
        endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

        def work(run: Run | None) -> None:
            try:
                with interrupts.stop_when(stop):
                    while run is not None:
                        outcome = self._experiment.attempt(run)
                        with turn:
                            if closed.is_set() or (stop.is_set() and isinstance(outcome, Fault)):
                                break
                            report(run, outcome)
                            run = None if stop.is_set() else next(runs, None)
                endings.put(None)
            except BaseException as error:
                stop.set()
                endings.put(error)

        # Daemons, so that an experiment that never looks up cannot hold the process after Ctrl-C.
        first_runs = itertools.islice(runs, self._count or joblib.cpu_count())
        threads = [threading.Thread(target=work, args=(run,), daemon=True) for run in first_runs]
        try:
            for thread in threads:
                thread.start()
            for _ in threads:
                while not (ended := _wait(endings)):
                    with turn:
                        tick()
                if ended[0] is not None:
                    raise ended[0]
        finally:
            stop.set()
            try:
                deadline = time.monotonic() + _GRACE_SECONDS
                for thread in filter(threading.Thread.is_alive, threads):
                    thread.join(deadline - time.monotonic())
            finally:
                with turn:
                    closed.set()

    def _on_executor(self, runs: Iterator[Run], report: Report, tick: Callable[[], None]) -> None:
        executor, limit, token = self._executor, _TASKS_IN_FLIGHT, uuid.uuid4().hex
        if on_dask := hasattr(executor, "get_executor"):
            limit = max(limit, 2 * sum(executor.nthreads().values()))
            executor = executor.get_executor(pure=False)
        limit = self._count or limit
        tasks: dict[Future[Any], list[Run]] = {}
        ended: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        put_back: collections.deque[Run] = collections.deque()
        batch_size = 1

        def collect(task: Future[Any]) -> None:
            nonlocal batch_size
            batch = tasks.pop(task)
            try:
                outcomes, seconds = task.result()
            except (BrokenExecutor, CancelledError) as error:
                raise BrokenExecutor(str(error) or "its tasks were cancelled") from error
            except Exception as error:
                outcomes, seconds = [Fault.of(error)] * len(batch), float("inf")
            for run, outcome in zip(batch, outcomes, strict=False):
                report(run, outcome)
            put_back.extend(batch[len(outcomes) :])
            fitting = len(outcomes) * _BATCH_SECONDS / max(2 * seconds, 1e-9)
            batch_size = max(1, int(min(fitting, _LARGEST_BATCH)))

        try:
            while True:
                while len(tasks) < limit and ended.empty():
                    batch = [put_back.popleft()] if put_back else []
                    if not (batch := batch or list(itertools.islice(runs, batch_size))):
                        break
                    task = executor.submit(_attempt_batch, self._experiment, batch, token)
                    tasks[task] = batch
                    task.add_done_callback(ended.put)
                if not tasks:
                    return
                for task in _wait(ended):
                    collect(task)
                tick()
        except (KeyboardInterrupt, BrokenExecutor):
            for task in [task for task in tasks if task.done()]:
                with suppress(BrokenExecutor, KeyboardInterrupt):
                    collect(task)
            raise
        finally:
            for task in reversed(tasks):
                task.cancel()
            if tasks:
                _stop_event(token).set()
                if on_dask:
                    self._stop_dask_runs(token)

    def _stop_dask_runs(self, token: str) -> None:
        """Dask cannot cancel a task that has begun, so ask its run to stop, if it can be asked."""
        with suppress(Exception):
            self._executor.run(_stop, token, on_error="ignore", callback_timeout=_GRACE_SECONDS)


def _wait(items: "queue.SimpleQueue[Any]") -> list[Any]:
    """The next item in a list, which is empty if none came within a tick."""
    try:
        return [items.get(timeout=_TICK_SECONDS)]
    except queue.Empty:
        return []


@functools.lru_cache(64)
def _stop_event(token: str) -> threading.Event:
    """What stops this process's share of the sweep that `token` stands for."""
    return threading.Event()


def _stop(token: str) -> None:
    _stop_event(token).set()


def _attempt_batch(
    experiment: Experiment, batch: list[Run], token: str
) -> tuple[list[Result | Fault], float]:
    """Quick runs share a task. If they prove slow the rest go back, so results never wait long."""
    outcomes, began = [], time.perf_counter()
    with interrupts.stop_when(_stop_event(token)):
        for run in batch:
            outcomes.append(experiment.attempt(run))
            if time.perf_counter() - began > _BATCH_SECONDS:
                break
    return outcomes, time.perf_counter() - began
