"""Carries out runs on threads of our own."""

import itertools
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from minority_env.engine import interrupts
from minority_env.sweeps.experiment import GRACE_SECONDS, TICK_SECONDS, Experiment, Report
from minority_env.sweeps.grid import Run


def on_threads(
    experiment: Experiment,
    count: int | None,
    runs: Iterator[Run],
    report: Report,
    tick: Callable[[], None],
) -> None:
    """Each thread reports a run before it starts its next, so a kill loses none that has ended."""
    import joblib

    turn, stop = threading.Lock(), experiment.stopped
    endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def work(run: Run | None) -> None:
        try:
            with interrupts.stop_when(stop):
                while run is not None:
                    outcome = experiment.attempt(run)
                    with turn:
                        if stop.is_set():  # the run may have been cut short
                            break
                        report(run, outcome)
                        run = next(runs, None)
            endings.put(None)
        except BaseException as error:
            stop.set()
            endings.put(error)

    # Daemons, so that an experiment that never looks up cannot hold the process after Ctrl-C.
    first_runs = itertools.islice(runs, count or joblib.cpu_count())
    threads = [threading.Thread(target=work, args=(run,), daemon=True) for run in first_runs]
    try:
        for thread in threads:
            thread.start()
        working = len(threads)
        while working:
            with suppress(queue.Empty):
                if (error := endings.get(timeout=TICK_SECONDS)) is not None:
                    raise error
                working -= 1
            with turn:
                tick()
    except BaseException:
        stop.set()
        raise
    finally:
        with turn:  # lets a report that has begun end
            deadline = time.monotonic() + GRACE_SECONDS
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(deadline - time.monotonic())
