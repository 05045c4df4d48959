"""One attempt at one run, in whichever process, and how it turned out."""

import collections
import functools
import os
import pickle
import sys
import threading
import traceback
import uuid
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from typing import Any, NamedTuple, TypeAlias

from minority_env.sweeps import own_modules, pickling
from minority_env.sweeps.grid import Objects, Run, arguments
from minority_env.sweeps.results import Result, as_result
from minority_env.sweeps.turns import Turns

TICK_SECONDS = 0.1
GRACE_SECONDS = 0.5  # how long a stopped sweep waits for runs that ignore the stop

_IMPORTED_IN = os.getpid()
_IMPORT = uuid.uuid4().hex


class Fault(NamedTuple):
    """An exception as text, which any executor can send back."""

    message: str
    traceback: str

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


Report: TypeAlias = Callable[[Run, Result | Fault], None]


class _Identity(NamedTuple):
    process: tuple[str, int]
    sweep: str


def _this_process() -> tuple[str, int]:
    return _IMPORT, os.getpid()


class Experiment:
    """One sweep's function, with its settings. Each process that it is sent to has one copy."""

    def __init__(self, identity: _Identity, pickled: bytes = b"") -> None:
        self.stopped, self.turns = threading.Event(), Turns()
        self._identity, self._pickled = identity, pickled
        self._parts: tuple[Callable[..., Any], Objects] | None = None
        _present[os.getpid(), identity] = self

    @classmethod
    def of(
        cls, function: Callable[..., Any], settings: Mapping[str, Any], objects: Objects
    ) -> "Experiment":
        experiment = cls(_Identity(_this_process(), uuid.uuid4().hex))
        experiment._parts = functools.partial(function, **settings), objects
        return experiment

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (self._identity, self.pickled())

    def pickled(self) -> bytes:
        try:
            self._pickled = self._pickled or pickling.dumps((self._parts, own_modules.constants()))
        except (TypeError, pickle.PicklingError) as error:
            raise TypeError(
                f"the experiment cannot be sent to other processes ({error}): "
                "create that object inside the experiment, or run on threads"
            ) from None
        return self._pickled

    def stop(self) -> None:
        """Stop this process's share of the sweep."""
        self.stopped.set()

    def attempt(self, run: Run) -> Result | Fault:
        return self.turns.take(functools.partial(self._attempt, run))

    def _attempt(self, run: Run) -> Result | Fault:
        try:
            if self.stopped.is_set():
                raise CancelledError
            call, objects = self._parts or self._load()
            return as_result(call(**arguments(run.point, objects), seed=run.seed), run)
        except (Exception, SystemExit) as error:
            return Fault.of(error)

    def _load(self) -> tuple[Callable[..., Any], Objects]:
        with _loading:
            if self._parts is None:
                if self._identity.process == _this_process():
                    raise CancelledError  # the sweep has ended, or it would have been found
                if os.getpid() != _IMPORTED_IN:
                    _survive_fork()
                own_modules.forget_if_edited()
                parts, constants = pickle.loads(self._pickled)
                own_modules.set_constants(constants)
                self._parts = parts
            return self._parts


_present = weakref.WeakValueDictionary[tuple[int, _Identity], Experiment]()
_recent = collections.deque[Experiment](maxlen=2)  # outlive their tasks, so they load only once
_arriving, _loading = threading.Lock(), threading.Lock()


def _arrive(identity: _Identity, pickled: bytes) -> Experiment:
    with _arriving:
        if (experiment := _present.get((os.getpid(), identity))) is None:
            _recent.append(experiment := Experiment(identity, pickled))
        return experiment


def _survive_fork() -> None:
    """OpenMP's threads are not copied by a fork, and it would wait for them for ever."""
    import threadpoolctl

    threadpoolctl.threadpool_limits(1, "openmp")
    if (torch := sys.modules.get("torch")) is not None:
        torch.set_num_threads(1)
