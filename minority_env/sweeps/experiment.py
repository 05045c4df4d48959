"""One attempt at one run, and how it turned out."""

import functools
import inspect
import traceback
from collections.abc import Callable, Mapping
from pickle import PicklingError
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

from minority_env.sweeps.grid import Run
from minority_env.sweeps.results import Result, pack

TICK_SECONDS = 0.1
GRACE_SECONDS = 0.5  # how long a stopped sweep waits for runs that do not heed the stop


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
        self.settings = settings
        parameters = inspect.signature(function).parameters.values()
        self.defaults = {p.name: p.default for p in parameters if p.default is not p.empty}

    def __getstate__(self) -> dict[str, Any]:
        return {"_call": None, "_pickled": self.pickled()}

    def pickled(self) -> bytes:
        try:
            self._pickled = self._pickled or cloudpickle.dumps(self._call)
        except (TypeError, PicklingError) as error:
            raise TypeError(
                f"the experiment cannot be sent to other processes ({error}): "
                "create that object inside the experiment, or run on threads"
            ) from None
        return self._pickled

    def attempt(self, run: Run) -> Result | Fault:
        try:
            call = self._call or _unpickle(self._pickled)
            return pack(call(**run.point, seed=run.seed), run)
        except (Exception, SystemExit) as error:
            return Fault.of(error)


# Once for each worker process, so that it compiles a user's policy only once.
_unpickle = functools.lru_cache(2)(cloudpickle.loads)
