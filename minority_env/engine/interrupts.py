"""Stops long runs promptly, and only between rounds."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from minority_env._jit.signals import ctrl_c_deferred as ctrl_c_deferred
from minority_env.engine.match import Match

_BURST_SECONDS = 0.05
_FIRST_BURST = 500_000  # agent-rounds: a moment even for a slow compiled learner
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


@contextmanager
def stop_when(event: threading.Event) -> Iterator[None]:
    """Make runs inside this block raise `CancelledError` soon after `event` is set.

    Ctrl-C reaches only the main thread. This is how it is passed on to the others.
    """
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


def bursts(rounds: int, first: int) -> Iterator[tuple[int, int]]:
    """Cut `rounds` into (start, stop) ranges that each take a moment, the first `first` long.

    Python sees Ctrl-C only when compiled code returns.
    """
    start, length = 0, first
    while start < rounds:
        if (event := _stop.get()) is not None and event.is_set():
            raise CancelledError
        began, stop = time.perf_counter(), min(start + length, rounds)
        yield start, stop
        growth = _BURST_SECONDS / max(time.perf_counter() - began, _BURST_SECONDS / 16)
        start, length = stop, max(1, int(length * growth))


def first_burst(match: Match) -> int:
    """How many rounds of `match` surely take only a moment."""
    return 1 if match.calls_python else 1 + _FIRST_BURST // (match.game.n + 64)


def whole_rounds(match: Match) -> AbstractContextManager[None]:
    """Guard a burst. A Python cohort would see Ctrl-C when only some cohorts had learned."""
    return ctrl_c_deferred() if match.calls_python else nullcontext()
