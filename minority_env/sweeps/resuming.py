"""Makes sure that a store holds the results of this very experiment before adding to it."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from minority_env.sweeps import progress
from minority_env.sweeps.datasets import FinishedRuns
from minority_env.sweeps.descriptions import describe, still_describes
from minority_env.sweeps.experiment import Fault
from minority_env.sweeps.grid import Grid, Run, is_numeric, key_of
from minority_env.sweeps.results import Result
from minority_env.sweeps.store import Store
from minority_env.sweeps.workers import Workers

_TOLERANCE = 1e-12  # libraries may round differently on the machine that resumes
_RUNS_A_REPLAY = 10  # with as many stored for each point, every point is replayed in any case


def stored_grid(store: Store, header: Mapping[str, Any]) -> Grid:
    with store.parsing():
        return Grid(header["grid"], header["runs"], header["seed"])


def fill(finished: FinishedRuns, store: Store) -> int:
    """Copy the stored runs that lie on the grid of `finished`. Return how many the store has."""
    grid, points, count = finished.grid, dict[str, int | None](), 0
    with store.parsing():
        for label, number, result in store.runs():
            count += 1
            if label not in points:
                points[label] = grid.find(label)
            finished.admit(result.schema)
            if (point := points[label]) is None or number >= grid.runs:
                continue
            if not finished.done[cell := point * grid.runs + number]:
                finished.add(cell, result)
    return count


def check_declared(
    store: Store, grid: Grid, settings: Mapping[str, Any], defaults: Mapping[str, Any]
) -> None:
    """Refuse a store with runs of another seed, other axes, settings or objects on the grid."""
    if (stored := store.header()) is None:
        return
    compared = [
        ("the seed", stored["seed"], grid.seed),
        ("the list of axes", sorted(stored["grid"]), sorted(grid.axes)),
    ]
    for name in {**stored["settings"], **settings}:  # one left out has its default, or else None
        was = stored["settings"].get(name, describe(defaults.get(name)))
        compared.append((name, was, settings.get(name, defaults.get(name))))
    for name, objects in grid.objects.items():
        known = stored["objects"].get(name, {})
        compared += [(f"{name}={key}", known[key], objects[key]) for key in objects if key in known]
    reasons = []
    for name, was, value in compared:
        if still_describes(was, value):
            continue
        if name in settings and name not in stored["settings"]:
            reasons.append(f"{name} is new, and not at a default that the experiment declares")
        elif name in stored["settings"] and name not in settings:
            reasons.append(f"{name} is gone")
        else:
            reasons.append(f"{name} {_contrast(repr(was), repr(describe(value)))}")
    if reasons and store.latest_runs():
        raise _refusal(store, "; ".join(reasons))


def _contrast(old: str, new: str) -> str:
    """Both texts, around the place where they first differ."""
    if (shared := len(os.path.commonprefix([old, new]))) > 60:  # noqa: RUF071 (they are not paths)
        old, new = (f"...{text[shared - 40 :]}" for text in (old, new))
    return f"was {old:.80} and is now {new:.80}"


def resume(
    store: Store,
    header: dict[str, Any],
    finished: FinishedRuns,
    workers: Workers,
    replays: int | None,
    shown: bool,
) -> dict[str, Any]:
    """Fill `finished` from the store, and return the header that covers both. Or refuse to."""
    stored = store.header()
    if stored is None or not (latest := store.latest_runs()):
        return header
    older = stored_grid(store, stored)
    joined = finished.grid.joined(older)
    count = fill(finished, store)
    changed = {
        part
        for part, digest in header["digests"].items()
        if digest is None or digest != stored["digests"].get(part)
    } | ({"experiment"} if stored["version"] != header["version"] else set())
    with store.parsing():
        absent = {label: _absent_object(label, stored, finished.grid) for label in latest}
        points = {older.find(label): latest[label] for label in latest if not absent[label]}
    ids = {point: run_id for point, run_id in points.items() if point is not None}
    unchecked = next(filter(None, absent.values()), None) if "experiment" in changed else None
    if unchecked and replays != 0:
        raise _refusal(
            store,
            f"the code may have changed, and the runs with {unchecked} cannot be replayed",
            ", or put that value back on the grid",
        )
    if replays is None:
        few = 2 * sum(len(values) > 1 for values in older.axes.values()) + 1
        replays = len(ids) if changed or _RUNS_A_REPLAY * len(ids) <= count else few
    chosen = {point: ids[point] for point in _spread(older, sorted(ids), replays)}
    _replay(store, older, chosen, finished, workers, shown)
    # Only after a thorough check does the present code vouch for the store.
    thorough = replays >= len(ids) and not unchecked
    vouching = header if thorough or not changed else stored | {"digests": {}}
    objects = {
        name: stored["objects"].get(name, {}) | header["objects"].get(name, {})
        for name in stored["objects"] | header["objects"]
    }
    return vouching | {"grid": joined.axes, "runs": joined.runs, "objects": objects}


def _absent_object(label: str, stored: Mapping[str, Any], grid: Grid) -> str | None:
    """An object of the stored point with this label that `grid` lacks. A store holds no objects."""
    for name, objects in stored["objects"].items():
        if (key := key_of(json.loads(label)[name])) in objects and key not in grid.positions[name]:
            return f"{name}={key}"
    return None


def _refusal(store: Store, reason: str, fix: str = "") -> ValueError:
    return ValueError(
        f"{store.path} holds a different experiment: {reason}. "
        f"Undo the change or use another store{fix}"
    )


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
    grid: Grid,
    ids: Mapping[int, int],
    finished: FinishedRuns,
    workers: Workers,
    shown: bool,
) -> None:
    """Play the stored run with its id again at each of these points of the store's `grid`."""

    def stored(point: int) -> tuple[int, Result]:
        with store.parsing():
            ((_, number, result),) = store.runs(ids[point], ids[point])
        return number, result

    def check(run: Run, outcome: Result | Fault) -> None:
        if isinstance(outcome, Fault):
            mismatch: str | None = f"now fails with {outcome.message}"
        elif not (mismatch := _mismatch(stored(run.cell // grid.runs)[1], outcome)):
            finished.expect(outcome.schema)
        if mismatch:
            raise _refusal(
                store,
                f"replayed, its {run} {mismatch}",
                ". If results do not follow from the seed alone, turn replays off",
            )
        bar.update()

    runs = (grid.run(point, stored(point)[0]) for point in ids)
    with progress.bar(shown, total=len(ids), desc="checking", leave=False, delay=1) as bar:
        workers.perform(runs, check, lambda: None)


def _mismatch(stored: Result, replayed: Result) -> str | None:
    """How a replay differs, other than by measures that have been added."""
    if stored == replayed:
        return None
    then, now = stored.arrays(), replayed.arrays()
    if gone := then.keys() - now.keys():
        return f"no longer returns {', '.join(sorted(gone))}"
    for name, (old_field, old) in then.items():
        new_field, new = now[name]
        if old.shape != new.shape:
            return f"gives {name} the shape {new.shape} instead of {old.shape}"
        if old_field.dims != new_field.dims or any(
            tuple(old_field.labels_along(axis)) != tuple(new_field.labels_along(axis))
            for axis in range(len(old_field.labels or new_field.labels))
        ):
            return f"gives {name} other axes or labels"
        if old.dtype.kind == "f":
            same = np.allclose(old, new, rtol=_TOLERANCE, atol=0, equal_nan=True)
        else:
            same = np.array_equal(old, new)
        if not same:
            return f"gives another {name}" if old.ndim else f"gives {name} = {new} instead of {old}"
    return None
