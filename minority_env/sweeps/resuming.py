"""Makes sure that a store holds the results of this very experiment before adding to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

from minority_env.sweeps.experiment import Experiment, Fault
from minority_env.sweeps.fingerprint import describe, differences, still_describes
from minority_env.sweeps.grid import Grid, Run, is_numeric
from minority_env.sweeps.results import Result, Table
from minority_env.sweeps.store import Store
from minority_env.sweeps.workers import Workers

MOST_REPLAYS = 128

_TOLERANCE = 1e-12  # libraries may round differently on the machine that resumes


def stored_grid(store: Store, header: Mapping[str, Any]) -> Grid:
    with store.parsing():
        return Grid(header["grid"], header["runs"], header["seed"])


def fill(table: Table, store: Store) -> None:
    """Copy into `table` the stored runs that lie on its grid."""
    grid, points = table.grid, dict[str, int | None]()
    with store.parsing():
        for label, number, result in store.runs():
            if label not in points:
                points[label] = grid.find(label)
            table.admit(result.layout)
            if (point := points[label]) is None or number >= grid.runs:
                continue
            if not table.done[cell := point * grid.runs + number]:
                table.add(cell, result)


def resume(
    store: Store,
    header: dict[str, Any],
    experiment: Experiment,
    table: Table,
    workers: Workers,
    replays: int | None,
    progress: bool,
) -> dict[str, Any]:
    """Fill `table` from the store, and return the header that covers both. Or refuse to."""
    stored = store.header()
    if stored is None or not (latest_runs := store.latest_runs()):
        return header
    _compare_headers(store, stored, header, experiment)
    older = stored_grid(store, stored)
    joined = table.grid.joined(older)
    fill(table, store)
    changes = differences(
        {
            "minority-env": stored["version"],
            "settings": stored["settings"],
            **stored["fingerprint"],
        },
        {
            "minority-env": header["version"],
            "settings": header["settings"],
            **header["fingerprint"],
        },
    )
    if replays is None:
        varied = sum(len(values) > 1 for values in older.axes.values())
        replays = MOST_REPLAYS if changes else 2 * varied + 1
    with store.parsing():
        ids = {
            point: run_id
            for label, run_id in latest_runs.items()
            if (point := older.find(label)) is not None
        }
        expected = {}
        for point in _spread(older, sorted(ids), replays):
            ((label, number, result),) = store.runs(ids[point], ids[point])
            expected[label] = older.run(point, number), result
    _replay(store, expected, table, workers, changes, progress)
    # After a thorough check the present code vouches for the store, and next time few runs do.
    vouching = header if changes and replays >= min(len(ids), MOST_REPLAYS) else stored
    return vouching | {"grid": joined.axes, "runs": joined.runs}


def _refusal(store: Store, reason: str, mend: str = "") -> ValueError:
    return ValueError(
        f"{store.path} holds a different experiment: {reason}. "
        f"Undo the change or use another store{mend}"
    )


def _compare_headers(
    store: Store, then: Mapping[str, Any], now: Mapping[str, Any], experiment: Experiment
) -> None:
    def declared(header: Mapping[str, Any]) -> dict[str, Any]:
        return {"the seed": header["seed"], "the list of axes": sorted(header["grid"])}

    reasons = differences(declared(then), declared(now))
    old, new, defaults = then["settings"], now["settings"], experiment.defaults
    for name in old | new:  # a setting that is left out has its default, or else None
        was = old[name] if name in old else describe(defaults.get(name))
        if still_describes(was, experiment.settings.get(name, defaults.get(name))):
            continue
        if name in old:
            reasons += differences({name: was}, new)
        else:
            reasons.append(f"{name} is new, and is not at a default that the experiment declares")
    if reasons:
        raise _refusal(store, "; ".join(reasons))


def _spread(grid: Grid, points: list[int], count: int) -> list[int]:
    """Up to `count` of `points`, each as far as can be from those before it: corners come first.

    A change may show only in part of a grid, as a Q-learning setting does not when f_c = 1.
    """
    if count >= len(points):
        return points
    places = np.empty((len(grid.axes), len(points)))
    positions = np.unravel_index(points, grid.shape[:-1]) if grid.axes else ()
    for place, values, position in zip(places, grid.axes.values(), positions, strict=True):
        rank = (
            np.argsort(np.argsort(np.array(values)))[position] if is_numeric(values) else position
        )
        place[:] = (rank - rank.min()) / max(np.ptp(rank), 1)
    chosen, distances, farthest = [], np.full(len(points), np.inf), places.sum(axis=0).argmin()
    for _ in range(count):
        chosen.append(points[farthest])
        distances = np.minimum(distances, ((places - places[:, [farthest]]) ** 2).sum(axis=0))
        farthest = distances.argmax()
    return chosen


def _replay(
    store: Store,
    expected: Mapping[str, tuple[Run, Result]],
    table: Table,
    workers: Workers,
    changes: list[str],
    progress: bool,
) -> None:
    def check(run: Run, outcome: Result | Fault) -> None:
        if isinstance(outcome, Fault):
            mismatch: str | None = f"now fails with {outcome.message}"
        else:
            mismatch = _mismatch(expected[run.label][1], outcome)
            table.expect(outcome.layout)
        if mismatch:
            raise _refusal(
                store,
                "; ".join([*changes[:3], f"replayed, its {run} {mismatch}"]),
                ". If results do not follow from the seed alone, turn replays off",
            )
        bar.update()

    shown = progress and bool(expected)
    with tqdm(
        total=len(expected), desc="checking", unit="run", leave=False, delay=1, disable=not shown
    ) as bar:
        workers.perform((run for run, _ in expected.values()), check, lambda: None)


def _mismatch(stored: Result, replayed: Result) -> str | None:
    then, now = stored.arrays(), replayed.arrays()
    if gone := then.keys() - now.keys():
        return f"no longer returns {', '.join(sorted(gone))}"
    for name, old in then.items():
        new = now[name]
        if old.shape != new.shape:
            return f"gives {name} the shape {new.shape} instead of {old.shape}"
        if old.dtype.kind == "f":
            same = np.allclose(old, new, rtol=_TOLERANCE, atol=0, equal_nan=True)
        else:
            same = np.array_equal(old, new)
        if not same:
            return f"gives another {name}" if old.ndim else f"gives {name} = {new} instead of {old}"
    return None
