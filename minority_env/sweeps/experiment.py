"""An experiment plays runs in whichever process it finds itself, and reports how each ended."""

import collections
import functools
import os
import pickle
import sys
import threading
import time
import traceback
import uuid
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import nullcontext
from typing import NamedTuple, Self, TypeAlias

import cloudpickle

from minority_env.engine import interrupts
from minority_env.sweeps.converting import as_result
from minority_env.sweeps.grid import Objects, Run, arguments
from minority_env.sweeps.results import Result

BATCH_SECONDS = 0.05
"""A batch begins no further run after this long, so that finished results never wait long."""

Function: TypeAlias = Callable[..., object]

_IMPORTING_PROCESS = os.getpid()


class BundledFunction(functools.partial[object]):
    """This wrapper marks a function that runs only this package's code.

    Its runs share nothing, so they need no repeat, and may overlap on any executor.
    """


class Definition(NamedTuple):
    """A run is played from these three things, which the user gave, and its point and seed."""

    function: Function
    settings: Mapping[str, object]
    objects: Objects


class Crash(NamedTuple):
    """A crash is a run's exception as text, which any executor can send back."""

    message: str
    traceback: str

    @classmethod
    def from_exception(cls, error: BaseException) -> Self:
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


Outcome: TypeAlias = Result | Crash


class PlayedBatch(NamedTuple):
    """A batch gives the outcomes of as many of its first runs as there was time for."""

    outcomes: list[Outcome]
    seconds: float


class Experiment:
    """This object goes to the workers with every task. Each process has one copy for each sweep.

    Args:
        source: The definition, or its pickle in a process that has been sent the experiment.
        sweep_id: Tells the copies of one sweep from those of another.
    """

    def __init__(self, source: Definition | bytes, sweep_id: str | None = None) -> None:
        self._definition = source if isinstance(source, Definition) else None
        self._pickled = source if isinstance(source, bytes) else None
        self._sweep_id = sweep_id or uuid.uuid4().hex
        self._stopped = threading.Event()
        self._turn = threading.Lock()
        _copies[os.getpid(), self._sweep_id] = self

    def __reduce__(self) -> tuple[object, ...]:
        return _copy_in_this_process, (self._sweep_id, self.pickled())

    def pickled(self) -> bytes:
        """Return the definition's pickle, as it was the first time that this was called."""
        if self._pickled is None:
            try:
                self._pickled = cloudpickle.dumps(self._definition)
            except (TypeError, pickle.PicklingError) as error:
                raise TypeError(
                    f"the experiment cannot be sent to other processes ({error}): create that "
                    "object inside the experiment, or in a module that the experiment imports"
                ) from None
        return self._pickled

    def is_bundled(self) -> bool:
        """Say whether the experiment runs only this package's code."""
        return isinstance(self._loaded().function, BundledFunction)

    def stop(self) -> None:
        """Stop this process's share of the sweep."""
        self._stopped.set()

    def play(self, batch: list[Run], may_overlap: bool) -> PlayedBatch:
        """Play the runs of `batch` until time is up, or raise `CancelledError` if stopped.

        Unless `may_overlap`, wait until no other thread of this process is playing a run.
        """
        turn = nullcontext() if may_overlap else self._turn
        outcomes = []
        try:
            with turn, interrupts.stop_when(self._stopped):
                began = time.perf_counter()
                for run in batch:
                    if self._stopped.is_set():
                        break
                    outcomes.append(self._play_run(run))
                    if time.perf_counter() - began > BATCH_SECONDS:
                        break
        except KeyboardInterrupt:
            self.stop()  # This process may have been handed more tasks already.
            raise
        if self._stopped.is_set():  # The last run may have been cut short.
            raise CancelledError
        return PlayedBatch(outcomes, time.perf_counter() - began)

    def _play_run(self, run: Run) -> Outcome:
        try:
            function, settings, objects = self._loaded()
            returned = function(**settings, **arguments(run.point, objects), seed=run.seed)
            return as_result(returned, run)
        except (Exception, SystemExit) as error:
            return Crash.from_exception(error)

    def _loaded(self) -> Definition:
        if self._definition is None:
            with _loading:
                self._definition = self._definition or _load(self.pickled())
        return self._definition


# The key holds the process's id, because a forked process inherits its parent's copies.
_copies = weakref.WeakValueDictionary[tuple[int, str], Experiment]()
# These copies outlive their tasks, so that a worker loads each sweep's pickle only once.
_latest_copies = collections.deque[Experiment](maxlen=2)
_copying = threading.Lock()
_loading = threading.Lock()


def _copy_in_this_process(sweep_id: str, pickled: bytes) -> Experiment:
    with _copying:
        experiment = _copies.get((os.getpid(), sweep_id))
        if experiment is None:
            experiment = Experiment(pickled, sweep_id)
            _latest_copies.append(experiment)
        return experiment


def _load(pickled: bytes) -> Definition:
    if os.getpid() != _IMPORTING_PROCESS:
        _limit_openmp_after_fork()
    try:
        definition: Definition = pickle.loads(pickled)
    except (ImportError, AttributeError) as error:
        raise ImportError(
            f"a worker could not load the experiment ({error}): "
            "define that in a module which every worker can import"
        ) from error
    return definition


def _limit_openmp_after_fork() -> None:
    """Keep OpenMP to one thread. A fork copies none of its others, and it would wait for them."""
    import threadpoolctl

    threadpoolctl.threadpool_limits(1, "openmp")
    if (torch := sys.modules.get("torch")) is not None:
        torch.set_num_threads(1)
