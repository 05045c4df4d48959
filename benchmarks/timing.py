"""What every benchmark shares: the clock and the form of a result."""

import time
from collections.abc import Callable


def seconds(call: Callable[[], object], *, repeats: int = 5, at_least: float = 0.05) -> float:
    """CPU seconds that one `call()` takes, once warm: the least of `repeats` timed batches."""

    def timed(calls: int) -> float:
        start = time.process_time()
        for _ in range(calls):
            call()
        return time.process_time() - start

    call()
    calls = 1
    while (first := timed(calls)) < at_least:
        calls *= 4
    return min([first, *(timed(calls) for _ in range(repeats - 1))]) / calls


def duration(time_taken: float) -> str:
    """Three significant digits, in the unit that suits."""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if time_taken >= 0.9995 * size:
            return f"{time_taken / size:.3g} {unit}"
    return f"{time_taken / 1e-9:.3g} ns"


def report(case: str, ours: float, baseline: float | None = None, against: str = "") -> None:
    """Print one row: our time, and its ratio to the baseline named by `against`."""
    row = f"{case:<58}{duration(ours):>10}"
    if baseline is not None:
        row += f"{baseline / ours:>9.1f}x  {against} ({duration(baseline)})"
    print(row, flush=True)
