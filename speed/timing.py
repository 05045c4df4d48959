"""What every benchmark shares: the clock, the size of its inputs, and the form of a result."""

import time
import tracemalloc
from collections.abc import Callable

tiny = False
"""Whether each case runs once on a tiny input, only to show that it still runs."""


def work(amount: int) -> int:
    """Return a number of rounds or runs, which is far smaller in a tiny run."""
    return min(amount, max(amount // 1000, 3), 1000) if tiny else amount


def cases(*inputs):
    """Return these inputs, or in a tiny run just the first."""
    return inputs[:1] if tiny else inputs


def seconds(call: Callable[[], object], *, repeats: int = 5, at_least: float = 0.05) -> float:
    """CPU seconds that one `call()` takes, once warm: the least of `repeats` timed batches."""

    def timed(calls: int) -> float:
        start = time.process_time()
        for _ in range(calls):
            call()
        return time.process_time() - start

    if tiny:
        return max(timed(1), 1e-9)
    call()
    calls = 1
    while (first := timed(calls)) < at_least:
        calls *= 4
    return min([first, *(timed(calls) for _ in range(repeats - 1))]) / calls


def by_turns(*calls: Callable[[], object], turns: int = 15) -> list[float]:
    """The least CPU seconds of each call. Taking turns, they all meet the same machine."""
    times = [[seconds(call, repeats=1, at_least=0) for call in calls] for _ in cases(*range(turns))]
    return list(map(min, zip(*times, strict=True)))


def duration(time_taken: float) -> str:
    """Three significant digits, in the unit that suits."""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if time_taken >= 0.9995 * size:
            return f"{time_taken / size:.3g} {unit}"
    return f"{time_taken / 1e-9:.3g} ns"


def peak_bytes(call: Callable[[], object]) -> int:
    """The most memory that `call()` holds at once, in Python objects and arrays."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def report(case: str, ours: float, baseline: float | None, against: str, peak: int) -> None:
    """Print one row: our time and peak memory, and the ratio to the baseline named `against`."""
    row = f"{case:<58}{duration(ours):>10}{peak / 1e6:>9.2f} MB"
    if baseline is not None:
        row += f"{baseline / ours:>9.2f}x  {against} ({duration(baseline)})"
    print(row, flush=True)
