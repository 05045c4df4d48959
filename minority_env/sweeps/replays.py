"""Before a sweep resumes, it plays some stored runs again and compares their results."""

import collections
import itertools
import random
import sys
import time
from typing import TypeAlias

from tqdm import tqdm

from minority_env.sweeps.comparing import difference
from minority_env.sweeps.datasets import FinishedRuns
from minority_env.sweeps.dispatching import dispatch
from minority_env.sweeps.experiment import Crash, Outcome
from minority_env.sweeps.grid import Grid, Run
from minority_env.sweeps.header import Header
from minority_env.sweeps.results import Result
from minority_env.sweeps.store import StoredRun
from minority_env.sweeps.values import key_of
from minority_env.sweeps.workers import Workers

SAMPLE_SIZE = 20
"""A sample has at least this many runs, unless the store has fewer."""

_SECONDS = 60  # Once this much time has gone, only the required runs are still replayed.

Sample: TypeAlias = list[tuple[Run, Result]]


class Sampler:
    """A sampler is shown every stored run, and keeps those that are to be replayed.

    Args:
        stored: The store's header.
        stored_grid: The grid that the header describes.
        grid: The grid of this call. A point cannot be replayed if one of its objects is missing.
        size: How many runs to choose, if the store has fewer points than that.
    """

    def __init__(self, stored: Header, stored_grid: Grid, grid: Grid, size: int) -> None:
        self._grid = stored_grid
        self._size = size
        self._missing_objects = {
            name: objects.keys() - grid.positions[name].keys()
            for name, objects in stored.objects.items()
        }
        self._points: dict[str, int | None] = {}
        self._latest: dict[int, StoredRun] = {}  # These have every measure added so far.
        self._earlier = collections.deque[tuple[int, StoredRun]](maxlen=size)

    @property
    def points(self) -> int:
        """This many stored points can be replayed."""
        return len(self._latest)

    def offer(self, run: StoredRun) -> None:
        """Consider the next run in the store."""
        if run.point_key not in self._points:
            self._points[run.point_key] = self._playable_point(run.point_key)
        point = self._points[run.point_key]
        if point is None:
            return
        if point in self._latest:
            self._earlier.append((point, self._latest[point]))
        self._latest[point] = run

    def sample(self) -> Sample:
        """Return the latest run of every point, and then earlier runs up to the size.

        Corners come first, since a change may show only there: Q-learning is absent at f_c = 1.
        """
        inner_values = {name: set(values[1:-1]) for name, values in self._grid.axes.items()}

        def distance_from_corner(chosen: tuple[Run, Result]) -> int:
            run, _ = chosen
            return len([name for name, value in run.point.items() if value in inner_values[name]])

        sample = [self._with_seed(point, run) for point, run in self._latest.items()]
        random.Random(0).shuffle(sample)
        sample.sort(key=distance_from_corner)
        while len(sample) < self._size and self._earlier:
            sample.append(self._with_seed(*self._earlier.pop()))
        return sample

    def _with_seed(self, point: int, stored: StoredRun) -> tuple[Run, Result]:
        return self._grid.run(point, stored.number), stored.result

    def _playable_point(self, point_key: str) -> int | None:
        point = self._grid.find(point_key)
        if point is not None and self._missing_objects:
            values = self._grid.run(point, 0).point
            if any(key_of(values[name]) in keys for name, keys in self._missing_objects.items()):
                return None
        return point


def replay(
    sample: Sample, required: int, finished: FinishedRuns, workers: Workers, progress: bool
) -> str | None:
    """Play the first `required` runs of `sample` again, and more while there is time.

    Return how a run differed, or None if none did. `finished` learns of any added measures.
    """
    stored = {run.cell: result for run, result in sample}
    differences: list[str] = []
    hidden = not progress or sys.stderr is None
    bar = tqdm(desc="checking", total=len(sample), unit="run", leave=False, delay=1, disable=hidden)

    def compare(run: Run, outcome: Outcome) -> None:
        if isinstance(outcome, Crash):
            differences.append(f"{run} now fails with {outcome.message}")
        elif how := difference(stored[run.cell], outcome):
            differences.append(f"{run} {how}")
        else:
            finished.expect(outcome.layout)
        bar.update()

    began = time.perf_counter()
    replayed = 0
    affordable = required
    with bar:
        while not differences and (runs := [run for run, _ in sample[replayed:affordable]]):
            dispatch(workers, itertools.takewhile(lambda _: not differences, runs), compare)
            replayed += len(runs)
            affordable = int(replayed * _SECONDS / (time.perf_counter() - began))
    return differences[0] if differences else None
