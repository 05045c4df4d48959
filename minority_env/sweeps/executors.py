"""Carries out runs on a `concurrent.futures.Executor` or a Dask client."""

import collections
import itertools
import math
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from typing import Any

from minority_env.engine import interrupts
from minority_env.sweeps.experiment import GRACE_SECONDS, TICK_SECONDS, Experiment, Fault, Report
from minority_env.sweeps.grid import Run
from minority_env.sweeps.results import Result

_BATCH_SECONDS = 0.05
_LARGEST_BATCH = 250
_TASKS_IN_FLIGHT = 256


def on_executor(
    experiment: Experiment,
    executor: Any,
    limit: int | None,
    runs: Iterator[Run],
    report: Report,
    tick: Callable[[], None],
    cancel: bool,
) -> None:
    """`cancel` says whether to withdraw the tasks that are left if this ends early."""
    client = executor if hasattr(executor, "get_executor") else None
    if client is not None:
        experiment.pickled()  # Dask would bury the reason for a failure
        limit = limit or max(_TASKS_IN_FLIGHT, 2 * sum(client.nthreads().values()))
        executor = client.get_executor(pure=False)
    tasks = _Tasks(experiment, executor, runs, report)
    try:
        while tasks.top_up(limit or _TASKS_IN_FLIGHT):
            tasks.collect()
            tick()
    except BaseException as error:
        try:
            if isinstance(error, KeyboardInterrupt | BrokenExecutor):
                tasks.salvage()
        finally:  # even with none pending: Ctrl-C may come between submitting a task and noting it
            experiment.stop()
            if client is not None:
                _cancel_on_dask(client, executor, experiment)
            elif cancel:
                for task in reversed(tasks.pending):
                    task.cancel()
        raise


class _Tasks:
    """Batches of runs on their way through an executor."""

    def __init__(
        self, experiment: Experiment, executor: Executor, runs: Iterator[Run], report: Report
    ) -> None:
        self.pending: dict[Future[Any], list[Run]] = {}
        self._experiment, self._executor = experiment, executor
        self._runs, self._report = runs, report
        self._ended: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._put_back: collections.deque[Run] = collections.deque()
        self._batch_size = 1

    def top_up(self, limit: int) -> bool:
        """Submit until there are `limit` tasks, and say whether any is left to wait for."""
        while len(self.pending) < limit and (batch := self._next_batch()):
            task = self._executor.submit(_attempt_batch, self._experiment, batch)
            self.pending[task] = batch
            task.add_done_callback(self._ended.put)
            if not self._ended.empty():
                break
        return bool(self.pending)

    def _next_batch(self) -> list[Run]:
        count = min(len(self._put_back), self._batch_size)
        batch = [self._put_back.popleft() for _ in range(count)]
        return batch or list(itertools.islice(self._runs, self._batch_size))

    def collect(self) -> None:
        """Report on a task, if one ends within a tick."""
        with suppress(queue.Empty):
            self._settle(self._ended.get(timeout=TICK_SECONDS))

    def salvage(self) -> None:
        """Report on every task that has ended well."""
        for task in list(self.pending):
            if task.done() and not task.cancelled() and task.exception() is None:
                self._settle(task)

    def _settle(self, task: Future[Any]) -> None:
        try:
            outcomes, seconds = task.result()
        except (BrokenExecutor, CancelledError) as error:
            raise BrokenExecutor(str(error) or "its tasks were cancelled") from error
        except Exception as error:
            outcomes, seconds = [Fault.of(error)] * len(self.pending[task]), math.inf
        with interrupts.ctrl_c_deferred():
            batch = self.pending.pop(task)
            for run, outcome in zip(batch, outcomes, strict=False):
                self._report(run, outcome)
        self._put_back.extend(batch[len(outcomes) :])
        fitting = len(outcomes) * _BATCH_SECONDS / max(2 * seconds, 1e-9)
        self._batch_size = max(1, int(min(fitting, _LARGEST_BATCH)))


def _cancel_on_dask(client: Any, executor: Executor, experiment: Experiment) -> None:
    """Dask cannot cancel a task that has begun, so its run is asked to stop."""

    def cancel() -> None:
        with suppress(Exception):  # a cluster that is gone needs no stopping
            executor.shutdown(wait=False)
            client.run(Experiment.stop, experiment, on_error="ignore")

    thread = threading.Thread(target=cancel, daemon=True)  # since a worker may never answer
    thread.start()
    thread.join(GRACE_SECONDS)


def _attempt_batch(experiment: Experiment, batch: list[Run]) -> tuple[list[Result | Fault], float]:
    """Quick runs share a task. If they prove slow the rest go back, so results never wait long."""
    outcomes, stop, began = [], experiment.stopped, time.perf_counter()
    try:
        with interrupts.stop_when(stop):
            for run in batch:
                if stop.is_set() or time.perf_counter() - began > _BATCH_SECONDS:
                    break
                outcomes.append(experiment.attempt(run))
    except KeyboardInterrupt:
        stop.set()  # for the tasks that this process has been handed already
        raise
    if stop.is_set():
        raise CancelledError
    return outcomes, time.perf_counter() - began
