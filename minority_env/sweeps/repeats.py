"""A sweep checks once, before it stores anything, that its runs follow from their seeds."""

import itertools

import numpy as np

from minority_env.sweeps.comparing import difference
from minority_env.sweeps.datasets import FinishedRuns
from minority_env.sweeps.experiment import Outcome
from minority_env.sweeps.grid import Run
from minority_env.sweeps.results import Result
from minority_env.sweeps.workers import Workers


class RepeatCheck:
    """The calling process repeats the first missing run of the first and of the last point.

    A repeat differs if something outlasts a run, or if a worker imported a module that is not as
    the calling process has it.

    Attributes:
        runs: The runs to repeat. The workers should play them before any others.
    """

    def __init__(self, finished: FinishedRuns, workers: Workers) -> None:
        self._workers = workers
        self.runs = _runs_to_repeat(finished)
        self._awaited = {run.cell for run in self.runs}
        self._originals: list[tuple[Run, Result]] = []

    def record(self, run: Run, outcome: Outcome) -> None:
        """Take note of a run that has ended. If both chosen runs fail, another stands in."""
        is_chosen = run.cell in self._awaited
        stands_in = not self._awaited and not self._originals
        self._awaited.discard(run.cell)
        if isinstance(outcome, Result) and (is_chosen or stands_in):
            self._originals.append((run, outcome))

    def is_ready(self) -> bool:
        """Say whether the results to compare with have arrived."""
        return not self._awaited and bool(self._originals)

    def repeat(self) -> None:
        """Play the runs again, and raise `ValueError` if one gives another result."""
        if len(self.runs) == 1 and self._workers.is_calling_thread:
            return  # A lone run has no other run and no other process to disagree with.
        # In the same order as a worker, this process could build up the same state and agree.
        for run, original in reversed(self._originals):
            repeated = self._workers.play_here(run)
            if not isinstance(repeated, Result):
                continue  # A crash shows nothing: the run may have made a file that now exists.
            if how := difference(original, repeated):
                raise ValueError(
                    f"the results do not follow from the seed alone: played again, {run} {how}. "
                    "This call has stored no run. Make whatever a run changes anew inside the "
                    "experiment. Worker processes import your modules afresh, so set a module's "
                    "values inside the experiment too, and restart Python after editing one. "
                    "If results are meant to vary, pass replays=0"
                )


def _runs_to_repeat(finished: FinishedRuns) -> list[Run]:
    """Choose a run at each end of the unfinished points, or two runs if only one point is left."""
    grid = finished.grid
    done = finished.done.reshape(grid.points, grid.runs)
    unfinished = np.flatnonzero(~done.all(axis=1))
    if len(unfinished) < 2:
        return list(itertools.islice(finished.missing(), 2))
    ends = int(unfinished[0]), int(unfinished[-1])
    return [grid.run(point, int(done[point].argmin())) for point in ends]
