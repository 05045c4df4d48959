"""Runs go to the workers in batches, so that quick runs share the cost of a task."""

import collections
import itertools
import math
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress

from minority_env.engine.interrupts import ctrl_c_deferred
from minority_env.sweeps.experiment import BATCH_SECONDS, Crash, Outcome, PlayedBatch
from minority_env.sweeps.grid import Run
from minority_env.sweeps.workers import Task, Workers

_LARGEST_BATCH = 250
_LONGEST_WAIT_SECONDS = 0.1


def dispatch(
    workers: Workers,
    runs: Iterator[Run],
    record: Callable[[Run, Outcome], None],
    catch_up: Callable[[], None] = lambda: None,
) -> None:
    """Have `workers` play `runs`.

    Both callbacks are called in this thread, and either may raise to abandon the other runs.

    Args:
        workers: They must have been entered.
        runs: They are taken only as the workers need them.
        record: It is called for each run as that ends, with Ctrl-C held back.
        catch_up: It is called after each batch, and several times a second while waiting.
    """
    dispatcher = _Dispatcher(workers, runs, record)
    try:
        while dispatcher.submit_batches():
            dispatcher.collect_one_batch()
            catch_up()
    except BaseException as error:
        try:
            if isinstance(error, KeyboardInterrupt | BrokenExecutor):
                dispatcher.collect_finished_batches()
        finally:
            dispatcher.abandon()
        raise


class _Dispatcher:
    """A dispatcher keeps the workers supplied with batches, and collects their outcomes."""

    def __init__(
        self, workers: Workers, runs: Iterator[Run], record: Callable[[Run, Outcome], None]
    ) -> None:
        self._workers = workers
        self._runs = runs
        self._record = record
        self._batch_size = 1
        self._batches: dict[Task, list[Run]] = {}
        self._ended_tasks = queue.SimpleQueue[Task]()
        self._unplayed = collections.deque[Run]()  # Their batches ran out of time.

    def submit_batches(self) -> bool:
        """Submit tasks until the workers have enough, and say whether any is left to collect."""
        while len(self._batches) < self._workers.most_tasks and (batch := self._next_batch()):
            task = self._workers.submit(batch)
            self._batches[task] = batch
            task.add_done_callback(self._ended_tasks.put)
            if not self._ended_tasks.empty():
                break  # A result is waiting, and it will tell the size of the next batch.
        return bool(self._batches)

    def collect_one_batch(self) -> None:
        """Record the runs of the next task to end, unless none ends in a moment."""
        with suppress(queue.Empty):
            self._collect(self._ended_tasks.get(timeout=_LONGEST_WAIT_SECONDS))

    def collect_finished_batches(self) -> None:
        """Record the runs of every task that has ended well."""
        for task in list(self._batches):
            if task.done() and not task.cancelled() and task.exception() is None:
                self._collect(task)

    def abandon(self) -> None:
        self._workers.abandon(list(self._batches))

    def _next_batch(self) -> list[Run]:
        if self._unplayed:
            count = min(len(self._unplayed), self._batch_size)
            return [self._unplayed.popleft() for _ in range(count)]
        return list(itertools.islice(self._runs, self._batch_size))

    def _collect(self, task: Task) -> None:
        try:
            played = task.result()
        except (BrokenExecutor, CancelledError) as error:
            raise BrokenExecutor(str(error) or "its tasks were cancelled") from error
        except Exception as error:  # The task could not be sent, so all of its runs fail.
            crash = Crash.from_exception(error)
            played = PlayedBatch([crash for _ in self._batches[task]], seconds=math.inf)
        with ctrl_c_deferred():
            batch = self._batches.pop(task)
            for run, outcome in zip(batch, played.outcomes, strict=False):
                self._record(run, outcome)
        self._unplayed.extend(batch[len(played.outcomes) :])
        self._batch_size = _fitting_batch_size(played)


def _fitting_batch_size(last: PlayedBatch) -> int:
    """Return how many runs like the last ones fill half of the time that a batch may take."""
    seconds_each = max(last.seconds / len(last.outcomes), 1e-9)
    return max(1, min(int(BATCH_SECONDS / 2 / seconds_each), _LARGEST_BATCH))
