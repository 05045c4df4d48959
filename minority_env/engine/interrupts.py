"""Stops long runs promptly, and only between rounds."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from minority_env._jit.signals import ctrl_c_deferred as ctrl_c_deferred
from minority_env.engine.match import Match

_BURST_SECONDS = 0.05
_MOST_GROWTH = 16

_ROUND_OVERHEAD = 64
"""An empty round costs about as much as this many agents do."""

_FIRST_BURST = 500_000
"""The size of the first burst in agent-rounds, which even a slow compiled learner plays soon."""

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


def bursts(rounds: int, first: int) -> Iterator[int]:
    """Cut `rounds` into bursts that each take a moment, and yield each one's length.

    Python sees Ctrl-C only when compiled code returns. The first burst is `first` rounds long, and
    each later one is sized by how long the caller took over the one before.
    """
    length = first
    while rounds > 0:
        stop = _stop.get()
        if stop is not None and stop.is_set():
            raise CancelledError
        length = min(length, rounds)
        began = time.perf_counter()
        yield length
        seconds = max(time.perf_counter() - began, _BURST_SECONDS / _MOST_GROWTH)
        rounds -= length
        length = max(1, int(length * _BURST_SECONDS / seconds))


def first_burst(match: Match) -> int:
    """Return how many rounds of `match` surely take only a moment."""
    if match.wiring.calls_python:
        return 1
    return 1 + _FIRST_BURST // (match.lineup.game.n + _ROUND_OVERHEAD)


def whole_rounds(match: Match) -> AbstractContextManager[None]:
    """Guard a burst. A Python cohort would see Ctrl-C when only some cohorts had learned."""
    return ctrl_c_deferred() if match.wiring.calls_python else nullcontext()


def play(
    match: Match,
    rounds: int,
    burst: Callable[[int], None],
    report: Callable[[int], object] | None = None,
) -> None:
    """Play `rounds` rounds by calling `burst`, and then `report`, with each burst's length."""
    match.require_rounds(rounds)
    for length in bursts(rounds, first_burst(match)):
        with whole_rounds(match):
            burst(length)
        if report is not None:
            report(length)
