"""A session plays the runs that a sweep lacks, and keeps track of how each one ended."""

import itertools
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from typing import NoReturn

from tqdm import tqdm

from minority_env.engine.interrupts import ctrl_c_deferred
from minority_env.sweeps.datasets import FinishedRuns
from minority_env.sweeps.dispatching import dispatch
from minority_env.sweeps.errors import Failure, SweepError
from minority_env.sweeps.experiment import Crash, Outcome
from minority_env.sweeps.grid import Run, arguments
from minority_env.sweeps.repeats import RepeatCheck
from minority_env.sweeps.results import Result
from minority_env.sweeps.store import Store
from minority_env.sweeps.workers import Workers

# A sweep in which no run works gives up after this many tries.
_TRIES_AT_EACH_POINT = 2
_FEWEST_TRIES = 20


class _NothingWorks(Exception):
    """Every point has been tried, and no run has worked."""


def _progress_bar(shown: bool, total: int, initial: int) -> "tqdm[NoReturn]":
    """Make a bar that counts runs, if there is a standard error to show it on."""
    hidden = not shown or sys.stderr is None
    # Runs differ in length, so only the overall rate, with no smoothing, predicts the time left.
    return tqdm(unit="run", disable=hidden, total=total, initial=initial, smoothing=0)


class Session:
    """A session fills the gaps in `finished`, and adds each run to the store if there is one."""

    _bar: "tqdm[NoReturn]"

    def __init__(self, finished: FinishedRuns, workers: Workers, progress: bool) -> None:
        self._finished = finished
        self._workers = workers
        self._progress = progress
        self._store: Store | None = None
        self._note_state: Callable[[], None] = lambda: None
        self._check: RepeatCheck | None = None
        self._unstored: list[tuple[Run, Result]] = []
        self._is_storing = False
        self._failures: list[Failure] = []
        self._first_crash: tuple[Run, Crash] | None = None

    def store_in(self, store: Store, note_state: Callable[[], None]) -> None:
        """Keep the runs in `store`.

        `note_state` records what the runs change in the user's program. It is called before the
        first run is stored, in case the sweep is killed, and again at the end.
        """
        self._store = store
        self._note_state = note_state

    def play(self, check: RepeatCheck | None) -> None:
        """Play the missing runs, and raise if any fails. No run is stored before `check`."""
        self._check = check
        try:
            self._dispatch_missing_runs()
        except BrokenExecutor as error:
            raise self._error(f"the executor broke down: {error}") from None
        except _NothingWorks:
            pass
        finally:
            # If the sweep ends before its check, the replays on resuming will check these runs.
            self._store_runs()
            self._note_state()
        if self._first_crash is not None:
            run, crash = self._first_crash
            others = len(self._failures) - 1
            culprits = f"{run} and {others:,} more" if others else str(run)
            raise self._error(f"{culprits} failed with {crash.message}")

    def summary(self) -> str:
        """Say how many runs have finished, and where they are."""
        text = f"{self._finished.count:,} of {self._finished.grid.size:,} runs finished"
        if self._store is not None:
            text += f", and are kept in {self._store.path}"
        return text

    def _dispatch_missing_runs(self) -> None:
        finished = self._finished
        first = [] if self._check is None else self._check.runs
        first_cells = {run.cell for run in first}
        others = (run for run in finished.missing() if run.cell not in first_cells)
        with ExitStack() as stack:
            bar = _progress_bar(self._progress, finished.grid.size, finished.count)
            self._bar = stack.enter_context(bar)
            if self._store is not None:
                stack.enter_context(self._store.committing_in_background())
            dispatch(self._workers, itertools.chain(first, others), self._record, self._catch_up)

    def _record(self, run: Run, outcome: Outcome) -> None:
        if isinstance(outcome, Result):
            try:
                self._finished.admit(outcome.layout)
            except ValueError as error:
                outcome = Crash.from_exception(error)
        if self._check is not None:
            self._check.record(run, outcome)
        if isinstance(outcome, Crash):
            self._record_failure(run, outcome)
            return
        self._finished.check_room(outcome)
        self._finished.add(run.cell, outcome)
        if self._store is not None:
            self._unstored.append((run, outcome))

    def _record_failure(self, run: Run, crash: Crash) -> None:
        grid = self._finished.grid
        point = arguments(run.point, grid.objects)
        self._failures.append(Failure(point, run.number, run.seed, crash.message))
        if self._first_crash is None:
            self._first_crash = run, crash
            if not self._bar.disable:
                tqdm.write(f"{run} failed with {crash.message}", file=sys.stderr)
        most_tries = max(_TRIES_AT_EACH_POINT * grid.points, _FEWEST_TRIES)
        if self._finished.count == 0 and len(self._failures) >= most_tries:
            raise _NothingWorks

    def _catch_up(self) -> None:
        """Bring the bar and the store up to date, and make the check once it is ready."""
        self._update_bar()
        if self._check is not None and self._check.is_ready():
            self._make_check(self._check)
            self._check = None
        if self._check is None and self._unstored:
            if not self._is_storing:
                self._note_state()
                self._is_storing = True
            self._store_runs()

    def _make_check(self, check: RepeatCheck) -> None:
        try:
            check.repeat()
        except ValueError:
            self._unstored = []  # These runs cannot be trusted. The error's `data` has them.
            raise

    def _store_runs(self) -> None:
        if self._store is not None:
            with ctrl_c_deferred():
                self._store.add(self._unstored)
                self._unstored = []
            self._store.commit()

    def _update_bar(self) -> None:
        if self._failures:
            self._bar.set_postfix(failed=len(self._failures), refresh=False)
        ended = self._finished.count + len(self._failures)
        if ended > self._bar.n:
            self._bar.update(ended - self._bar.n)

    def _error(self, cause: str) -> SweepError:
        error = SweepError(f"{cause}. {self.summary()}")
        error.failures = self._failures
        if self._first_crash is not None:
            _, crash = self._first_crash
            error.add_note(f"\nThe first failure:\n{crash.traceback}")
        return error
