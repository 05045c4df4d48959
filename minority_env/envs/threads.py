"""Shares a batch's games among threads."""

import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import TypeVar

from minority_env.engine import interrupts

R = TypeVar("R")

MAX_THREADS = 256


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return the pool of the process with this id. A forked child needs one of its own."""
    return ThreadPoolExecutor(MAX_THREADS, "minority-env")


def share(work: Callable[[int, int], R], games: int, threads: int) -> list[R]:
    """Call `work(first, stop)` for `threads` ranges of games at once, one on this thread."""
    ours, *theirs = pairwise(games * part // threads for part in range(threads + 1))
    if not theirs:
        return [work(*ours)]
    pool = _pool(os.getpid())
    failed = threading.Event()

    def help_out(first: int, stop: int) -> R:
        with interrupts.stop_when(failed):
            return work(first, stop)

    futures = [pool.submit(help_out, *bounds) for bounds in theirs]
    try:
        return [work(*ours), *(future.result() for future in futures)]
    except BaseException:
        failed.set()
        wait(futures)  # No game may still be playing when the caller sees the error.
        raise
