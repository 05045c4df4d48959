"""These errors end a sweep early, and carry the runs that it had finished."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import xarray


class Failure(NamedTuple):
    """This run raised an exception. `experiment(**point, seed=seed)` plays it again."""

    point: dict[str, object]
    run: int
    seed: int
    message: str


class _UnfinishedSweep(BaseException):
    _build_data: Callable[[], "xarray.Dataset"]

    @cached_property
    def data(self) -> "xarray.Dataset":
        """This dataset holds the runs that did finish, and NaN for the others."""
        return self._build_data()


class SweepInterrupted(_UnfinishedSweep, KeyboardInterrupt):
    """Ctrl-C stopped a sweep."""


class SweepError(_UnfinishedSweep, RuntimeError):
    """Some runs failed, and are listed in `failures`, or the executor broke down."""

    failures: list[Failure]


def attach_data(error: BaseException, build_data: Callable[[], "xarray.Dataset"]) -> None:
    """Give `error` the attribute `data`, and a note that says so."""
    if isinstance(error, _UnfinishedSweep):
        # A large dataset takes seconds to build, and Ctrl-C should not wait for it.
        error._build_data = build_data
    else:
        vars(error)["data"] = build_data()
    error.add_note("This exception's .data holds the runs that finished.")
