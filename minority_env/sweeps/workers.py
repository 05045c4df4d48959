"""Runs are played in the calling thread, on threads, in processes, or on the user's executor."""

import os
import signal
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from types import FrameType
from typing import TYPE_CHECKING, Literal, Self, TypeAlias, TypeGuard

from minority_env import checks
from minority_env.sweeps.experiment import Experiment, Outcome, PlayedBatch
from minority_env.sweeps.grid import Run

if TYPE_CHECKING:
    from distributed import Client

ALL_CORES = -1
MAX_WORKERS = 100_000

ExecutorChoice: TypeAlias = "Literal['threads', 'processes'] | Executor | Client | None"
Task: TypeAlias = Future[PlayedBatch]

_GRACE_SECONDS = 0.5  # A stopped sweep waits this long for runs that ignore the stop.
_IDLE_SECONDS = 60  # An idle process then ends, as it must if the sweep was killed.
_TASKS_FOR_EACH_WORKER = 2  # Loky's queue takes this many, and stumbles over more when killed.
_TASKS_FOR_AN_EXECUTOR = 256
_THREAD_VARIABLES = {
    "openmp": ["OMP_NUM_THREADS"],
    "blas": ["MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"],
}


def choose_workers(
    experiment: Experiment, executor: ExecutorChoice, workers: int | None
) -> "Workers":
    """Check the arguments `executor` and `workers` of a sweep, and return what they ask for."""
    count = _checked_count(workers)
    if executor is None:
        if workers is None or count == 1:
            return _CallingThread(experiment)
        return _Processes(experiment, count or _cores())
    if executor == "processes":
        return _Processes(experiment, count or _cores())
    if executor == "threads":
        return _Threads(experiment, count or _cores())
    if _is_dask_client(executor):
        return _Dask(experiment, executor, count)
    if _is_executor(executor):
        return _UsersExecutor(experiment, executor, count)
    raise TypeError(
        'executor must be "threads", "processes", a concurrent.futures.Executor or a Dask Client, '
        f"not {executor!r}"
    )


def _checked_count(workers: int | None) -> int | None:
    """Return the number of workers, or None if the user named no number."""
    if workers is None or workers == ALL_CORES:
        return None
    try:
        return checks.whole("workers", workers, 1, MAX_WORKERS)
    except ValueError:
        raise ValueError(
            f"workers must be from 1 to {MAX_WORKERS:,}, or -1 for all cores, not {workers}"
        ) from None


def _cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def _is_executor(value: object) -> TypeGuard[Executor]:
    return not isinstance(value, type) and callable(getattr(value, "submit", None))


def _is_dask_client(value: object) -> "TypeGuard[Client]":
    return _is_executor(value) and hasattr(value, "get_executor")


class Workers:
    """Workers play batches of runs, each as one task, inside a `with` block.

    Attributes:
        most_tasks: How many tasks may be submitted at a time.
        have_begun: Whether any task has been submitted.
        is_calling_thread: Whether the runs are played by the thread that called the sweep.
    """

    is_calling_thread = False
    _executor: Executor

    def __init__(self, experiment: Experiment, most_tasks: int) -> None:
        self.most_tasks = most_tasks
        self.have_begun = False
        self._experiment = experiment
        self._may_overlap = experiment.is_bundled()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._start()
        self._cleanup.enter_context(_stopping_on_ctrl_c(self._experiment))
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def _start(self) -> None:
        """Make the executor, if it is the sweep's own."""

    def submit(self, batch: list[Run]) -> Task:
        """Have a worker play `batch`."""
        self.have_begun = True
        return self._executor.submit(Experiment.play, self._experiment, batch, self._may_overlap)

    def play_here(self, run: Run) -> Outcome:
        """Play one run in the calling thread."""
        return self._play_batch_here([run]).outcomes[0]

    def _play_batch_here(self, batch: list[Run]) -> PlayedBatch:
        try:
            return self._experiment.play(batch, self._may_overlap)
        except CancelledError:  # The experiment caught Ctrl-C itself, as scikit-learn's fits do.
            raise KeyboardInterrupt from None

    def abandon(self, tasks: Sequence[Task]) -> None:
        """Stop these unfinished tasks, which are in the order of their submission."""
        self._experiment.stop()
        for task in reversed(tasks):
            task.cancel()


class _CallingThread(Workers):
    """The thread that called the sweep plays each batch as it submits it."""

    is_calling_thread = True

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment, most_tasks=1)

    def submit(self, batch: list[Run]) -> Task:
        self.have_begun = True
        task = Future[PlayedBatch]()
        task.set_result(self._play_batch_here(batch))
        return task


class _Threads(Workers):
    """By asking for threads, the user has declared that runs share nothing."""

    def __init__(self, experiment: Experiment, count: int) -> None:
        super().__init__(experiment, _TASKS_FOR_EACH_WORKER * count)
        self._count = count
        self._may_overlap = True

    def _start(self) -> None:
        # Python waits for these threads as it exits. It would end daemons inside C++, and abort.
        self._executor = ThreadPoolExecutor(self._count)
        self._cleanup.callback(self._executor.shutdown, wait=False)

    def abandon(self, tasks: Sequence[Task]) -> None:
        super().abandon(tasks)
        wait([task for task in tasks if task.running()], _GRACE_SECONDS)


class _Processes(Workers):
    """These fresh processes end with the sweep."""

    def __init__(self, experiment: Experiment, count: int) -> None:
        super().__init__(experiment, _TASKS_FOR_EACH_WORKER * count)
        self._count = count
        self._is_abandoned = False
        experiment.pickled()  # This refuses at once what cannot be sent.

    def _start(self) -> None:
        from joblib.externals import loky

        variables = [name for names in _THREAD_VARIABLES.values() for name in names]
        pool = loky.ProcessPoolExecutor(
            self._count,
            timeout=_IDLE_SECONDS,
            initializer=signal.signal,  # Ctrl-C is for the caller, which then ends the workers.
            initargs=(signal.SIGINT, signal.SIG_IGN),
            env={name: os.environ.get(name, "1") for name in variables},
        )
        self._executor = pool
        self._cleanup.callback(lambda: pool.shutdown(kill_workers=self._is_abandoned))

    def play_here(self, run: Run) -> Outcome:
        with _threads_as_in_a_worker():
            return super().play_here(run)

    def abandon(self, tasks: Sequence[Task]) -> None:
        # A cancelled task would keep loky from killing its workers.
        self._is_abandoned = True


class _UsersExecutor(Workers):
    """The user owns this executor, which outlives the sweep and may be threads or processes."""

    def __init__(self, experiment: Experiment, executor: Executor, most_tasks: int | None) -> None:
        super().__init__(experiment, most_tasks or _TASKS_FOR_AN_EXECUTOR)
        self._executor = executor
        if not isinstance(executor, ThreadPoolExecutor):
            # Take the pickle before any run changes the values in it. It may never be needed.
            with suppress(Exception):
                experiment.pickled()


class _Dask(Workers):
    """The user owns this cluster, which outlives the sweep."""

    def __init__(self, experiment: Experiment, client: "Client", most_tasks: int | None) -> None:
        threads = list(client.nthreads().values())
        enough_tasks = max(_TASKS_FOR_AN_EXECUTOR, _TASKS_FOR_EACH_WORKER * sum(threads))
        super().__init__(experiment, most_tasks or enough_tasks)
        self._client = client
        self._executor = client.get_executor(pure=False)
        experiment.pickled()  # This refuses at once what cannot be sent.
        if max(threads, default=1) > 1 and not self._may_overlap:
            warnings.warn(
                "each Dask worker plays one run at a time, however many threads it has: to use "
                "every core, start the workers with --nworkers auto --nthreads 1",
                stacklevel=4,
            )

    def play_here(self, run: Run) -> Outcome:
        with _threads_as_in_a_worker():
            return super().play_here(run)

    def abandon(self, tasks: Sequence[Task]) -> None:
        self._experiment.stop()
        # A worker may never answer, so a daemon thread does the asking.
        asking = threading.Thread(target=self._stop_cluster, daemon=True)
        asking.start()
        asking.join(_GRACE_SECONDS)

    def _stop_cluster(self) -> None:
        """Cancel the tasks. Dask cannot cancel one that has begun, so ask its run to stop."""
        with suppress(Exception):  # The cluster may be gone, which is then why the sweep ends.
            self._executor.shutdown(wait=False)
            self._client.run(Experiment.stop, self._experiment, on_error="ignore")


def _threads_as_in_a_worker() -> AbstractContextManager[object]:
    """Give BLAS and OpenMP one thread, as a worker process has, so that sums round as there."""
    import threadpoolctl

    limits = {
        library: 1
        for library, variables in _THREAD_VARIABLES.items()
        if not any(name in os.environ for name in variables)
    }
    limiter: AbstractContextManager[object] = threadpoolctl.threadpool_limits(limits)
    return limiter


@contextmanager
def _stopping_on_ctrl_c(experiment: Experiment) -> Iterator[None]:
    """Make Ctrl-C stop the experiment, even if a run catches the `KeyboardInterrupt`."""
    previous = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            previous(number, frame)
        except KeyboardInterrupt:
            experiment.stop()
            raise

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
