"""The runs behind a figure: stored as they finish, and timed beforehand."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import xarray as xr

import minority_env as mg

_PROBES = 3


@dataclass(frozen=True)
class Ensemble:
    """The arguments of `minority_env.sweep`. Ensembles with one name share a store, and so runs.

    The runs are played on threads, so an experiment must set no global and keep no state.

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
            executor="threads",
            workers=workers,
        )

    def _store(self, folder: Path) -> Path:
        return folder / f"{self.name}.db"

    def _missing(self, folder: Path) -> dict[tuple[Any, ...], int]:
        """How many runs the store lacks at each grid point."""
        missing = np.full([len(values) for values in self.grid.values()], self.runs)
        if self._store(folder).exists():
            wanted = {**self.grid, "run": range(self.runs)}
            stored = mg.load_sweep(self._store(folder)).reindex(wanted)
            found = [each.notnull().any(set(each.dims) - set(wanted)) for each in stored.values()]
            if found:
                missing -= np.any([each.transpose(*wanted) for each in found], axis=0).sum(axis=-1)
        return dict(zip(itertools.product(*self.grid.values()), missing.flat, strict=True))


def seconds_left(ensembles: Iterable[Ensemble], folder: Path) -> float:
    """The CPU time that playing these would take, from timing a few runs for each store."""
    stores: dict[str, tuple[Ensemble, Counter]] = {}
    for ensemble in ensembles:
        _, missing = stores.setdefault(ensemble.name, (ensemble, Counter()))
        missing |= ensemble._missing(folder)  # shared runs count once
    return sum(_seconds(ensemble, missing) for ensemble, missing in stores.values() if missing)


def _seconds(ensemble: Ensemble, missing: Counter) -> float:
    points = {values: dict(zip(ensemble.grid, values, strict=True)) for values in missing}
    costs = {values: ensemble.cost(**point) for values, point in points.items()}
    ranked = sorted(costs, key=costs.get)
    probes = [ranked[(2 * part + 1) * len(ranked) // (2 * _PROBES)] for part in range(_PROBES)]
    experiment = partial(ensemble.experiment, **ensemble.settings, seed=ensemble.seed)
    experiment(**points[ranked[0]])  # compiles
    start = process_time()
    for values in probes:
        experiment(**points[values])
    per_cost = (process_time() - start) / sum(costs[values] for values in probes)
    return per_cost * sum(costs[values] * runs for values, runs in missing.items())
