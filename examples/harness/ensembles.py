"""The runs behind a figure: stored as they finish, and timed beforehand."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import process_time
from typing import Any

import xarray as xr

import minority_env as mg

_PROBES = 3


@dataclass(frozen=True)
class Ensemble:
    """The arguments of `minority_env.sweep`. Ensembles with one name share a store, and so runs.

    Attributes:
        cost: The time of a run at a grid point, in any unit. It sharpens the time estimate.
    """

    name: str
    experiment: Callable[..., Any]
    grid: Mapping[str, Sequence[Any]]
    runs: int
    seed: int = 0
    cost: Callable[..., float] = lambda **point: 1.0
    settings: Mapping[str, Any] = field(default_factory=dict)

    def play(self, folder: Path, workers: int | None) -> xr.Dataset:
        """Every run's results, computing those that the store in `folder` lacks."""
        return mg.sweep(
            self.experiment,
            self.grid,
            runs=self.runs,
            seed=self.seed,
            settings=self.settings,
            store=self._store(folder),
            workers=workers,
        )

    def seconds_left(self, folder: Path) -> float:
        """The CPU time that `play` would take, from timing a run at a few grid points."""
        points = [
            dict(zip(self.grid, values, strict=True))
            for values in itertools.product(*self.grid.values())
        ]
        points.sort(key=lambda point: self.cost(**point))
        work = sum(
            self.cost(**point) * (self.runs - done)
            for point, done in zip(points, self._finished(folder, points), strict=True)
        )
        if not work:
            return 0.0
        probes = [points[(2 * part + 1) * len(points) // (2 * _PROBES)] for part in range(_PROBES)]
        self.experiment(**points[0], **self.settings, seed=self.seed)  # compiles
        start = process_time()
        for point in probes:
            self.experiment(**point, **self.settings, seed=self.seed)
        return work * (process_time() - start) / sum(self.cost(**point) for point in probes)

    def _store(self, folder: Path) -> Path:
        return folder / f"{self.name}.db"

    def _finished(self, folder: Path, points: list[dict[str, Any]]) -> list[int]:
        if not self._store(folder).exists():
            return [0] * len(points)
        stored = mg.load_sweep(self._store(folder)).reindex({**self.grid, "run": range(self.runs)})
        finished = xr.DataArray(False)
        for result in stored.data_vars.values():
            finished = finished | result.notnull().any(set(result.dims) - {*self.grid, "run"})
        return [int(finished.sel(point).sum()) for point in points]
