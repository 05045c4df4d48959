"""A sweep makes sure that a store holds this very experiment before it adds to the store."""

import dataclasses
import inspect
import os
import warnings
from collections.abc import Callable

from minority_env.sweeps.datasets import FinishedRuns
from minority_env.sweeps.descriptions import Json, describe, still_describes
from minority_env.sweeps.experiment import Definition
from minority_env.sweeps.grid import Grid
from minority_env.sweeps.hashes import SCHEME, Hashes
from minority_env.sweeps.header import Header
from minority_env.sweeps.replays import SAMPLE_SIZE, Sampler, replay
from minority_env.sweeps.store import Store, StoredRun
from minority_env.sweeps.workers import Workers

# However long the replays take, they cover this much of the store.
_REQUIRED_SHARE = 0.1
_FEWEST_REQUIRED = 3

_STATE = ""  # This stands in place of the hash of something that the runs themselves change.


def copy_runs(
    store: Store, finished: FinishedRuns, show: Callable[[StoredRun], None] | None = None
) -> None:
    """Copy the stored runs that lie on the grid of `finished`, and pass every run to `show`."""
    grid = finished.grid
    points: dict[str, int | None] = {}
    for run in store.runs():
        if run.point_key not in points:
            with store.reporting_damage():
                points[run.point_key] = grid.find(run.point_key)
        if show is not None:
            show(run)
        finished.admit(run.result.layout)
        point = points[run.point_key]
        if point is not None and run.number < grid.runs:
            finished.check_room(run.result)
            cell = grid.cell(point, run.number)
            if not finished.done[cell]:
                finished.add(cell, run.result)


def check_declarations(store: Store, definition: Definition, grid: Grid) -> None:
    """Refuse a store with runs of another seed, other axes, settings or objects on the grid."""
    stored = store.header()
    if stored is None or store.count_runs() == 0:
        return
    reasons = [
        _contrast("the seed", stored.seed, grid.seed),
        _contrast("the list of axes", describe(sorted(stored.grid)), sorted(grid.axes)),
    ]
    for name in {**stored.settings, **definition.settings}:
        reasons.append(_change_of_setting(name, stored, definition))
    for name, objects in grid.objects.items():
        for key, description in stored.objects.get(name, {}).items():
            if key in objects:
                reasons.append(_contrast(f"{name}={key}", description, objects[key]))
    if any(reasons):
        raise _refusal(store, "; ".join(filter(None, reasons)))


def _change_of_setting(name: str, stored: Header, definition: Definition) -> str | None:
    """Say how a setting changed, if it did. One that is left out has its default, or else None."""
    if name in stored.settings and name in definition.settings:
        return _contrast(name, stored.settings[name], definition.settings[name])
    parameter = inspect.signature(definition.function).parameters.get(name)
    default = None
    if parameter is not None and parameter.default is not parameter.empty:
        default = parameter.default
    if name in stored.settings:
        return None if still_describes(stored.settings[name], default) else f"{name} is gone"
    if still_describes(describe(default), definition.settings[name]):
        return None
    return f"{name} is new, and not at a default that the experiment declares"


def _contrast(name: str, description: Json, value: object) -> str | None:
    """Show where `value` first differs from its stored description, if it does."""
    if still_describes(description, value):
        return None
    old = repr(description)
    new = repr(describe(value))
    shared = len(os.path.commonprefix([old, new]))  # noqa: RUF071 (they are not paths)
    if shared > 60:
        old = f"...{old[shared - 40 :]}"
        new = f"...{new[shared - 40 :]}"
    return f"{name} was {old:.80} and is now {new:.80}"


def resume(
    store: Store,
    header: Header,
    hashes: Hashes,
    finished: FinishedRuns,
    workers: Workers,
    replays: int | None,
    progress: bool,
) -> None:
    """Fill `finished` from the store, and widen the store's header to cover this call.

    If the hashes or the replays show another experiment, raise `ValueError` and change nothing.
    """
    stored = store.header()
    if stored is None or store.count_runs() == 0:
        store.write_header(dataclasses.replace(header, digests={SCHEME: hashes.at_start}))
        return
    stored_grid = store.grid(stored)
    joined_grid = finished.grid.joined(stored_grid)
    sampler = Sampler(stored, stored_grid, finished.grid, replays or SAMPLE_SIZE)
    copy_runs(store, finished, sampler.offer)
    sample = sampler.sample()

    old_hashes = stored.digests.get(SCHEME, {})
    if not replays:
        _check_hashes(store, old_hashes, hashes, len(sample))
    if replays is None:
        required = max(int(_REQUIRED_SHARE * store.count_runs()), _FEWEST_REQUIRED)
        if not old_hashes:
            required = max(required, sampler.points)
    else:
        sample = sample[:replays]
        required = replays
    if how := replay(sample, required, finished, workers, progress):
        advice = "If results do not follow from the seed alone, turn replays off"
        raise _refusal(store, f"replayed, its {how}", advice)
    if replays == 0 and not old_hashes:
        warnings.warn(
            f"{store.path} comes from an older release or another Python, and replays are off, "
            "so this call takes it on trust that the experiment's code has not changed",
            stacklevel=3,
        )

    state = {path: _STATE for path, digest in old_hashes.items() if digest == _STATE}
    objects = {
        name: stored.objects.get(name, {}) | header.objects.get(name, {})
        for name in stored.objects | header.objects
    }
    store.write_header(
        dataclasses.replace(
            header,
            grid=joined_grid.axes,
            runs=joined_grid.runs,
            objects=objects,
            digests={SCHEME: old_hashes | hashes.at_start | state},
        )
    )


def _check_hashes(store: Store, old: dict[str, str], hashes: Hashes, sample_size: int) -> None:
    """Refuse the store if something that both it and this call have hashed is different."""
    changed = [
        path
        for path, digest in hashes.at_start.items()
        if path in old and old[path] not in (digest, _STATE)
    ]
    if not changed:
        return
    advice = (
        f"If that changes no result, pass replays={max(sample_size, 1)} to check that many stored "
        "runs and keep the rest on trust"
    )
    if hashes.files.keys() & changed:
        advice += ". A Path declares an input, so give the name of an output file as a str"
    raise _refusal(store, f"{', '.join(changed[:5])} changed", advice)


def forget_hashes_of_state(store: Store, hashes: Hashes) -> None:
    """Mark what the runs themselves have changed, such as a cache, so that it counts as no edit."""
    state = dict.fromkeys(hashes.changed_since_start(), _STATE)
    if state and (header := store.header()) is not None:
        digests = {SCHEME: header.digests[SCHEME] | state}
        if digests != header.digests:
            store.write_header(dataclasses.replace(header, digests=digests))


def _refusal(store: Store, reason: str, advice: str | None = None) -> ValueError:
    message = (
        f"{store.path} holds a different experiment: {reason}. Undo the change or use another store"
    )
    return ValueError(message if advice is None else f"{message}. {advice}")
