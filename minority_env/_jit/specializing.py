"""Compiles entry points for each kind of value, such as a cohort, once and never stale."""

import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeAlias

from numba.core.compiler_lock import global_compiler_lock

from minority_env._jit import compilation, diagnostics, snapshots
from minority_env._jit.native import Layout, TupleLayout, address_of, numba_type

Entries: TypeAlias = tuple[tuple[Callable[..., int], Any], ...]
"""Functions that return an int64, each with its numba signature."""

_built: dict[Hashable, tuple[tuple[int, ...], object]] = {}


def specialize(name: str, layout: Layout, entries: Entries) -> tuple[int, ...]:
    """The addresses of `entries`, compiled for values with this layout.

    The functions read the value's numba type from their global `TYPE`, and `name` from `NAME`.
    """
    classes, key = _identify(layout)
    if key is None:
        version: Hashable = name, layout, entries, tuple(map(snapshots.fingerprint, classes))
    else:
        version, name = (layout, entries), classes[0].__name__  # policies may share a cohort
    if version not in _built:
        with global_compiler_lock:  # so that a pool of threads compiles once, not once each
            if version not in _built:
                _built[version] = _build(name, layout, entries, key)
    return _built[version][0]


def is_editable(layout: Layout) -> bool:
    """Whether it holds a user's code, which must be specialized again to follow their edits."""
    return _identify(layout)[1] is None


def _build(
    name: str, layout: Layout, entries: Entries, key: str | None
) -> tuple[tuple[int, ...], object]:
    """The addresses of the functions, and what keeps those alive."""
    constants = {"TYPE": numba_type(layout, functools.cache(snapshots.snapshot)), "NAME": name}
    try:
        built = [compilation.build(*entry, key, **constants) for entry in entries]
    except (OSError, MemoryError):
        raise
    except Exception as error:  # numba reports unsupported code by errors of many kinds
        raise diagnostics.explain(name, _identify(layout)[0], error) from None
    return tuple(map(address_of, built)), built


@functools.cache
def _identify(layout: Layout) -> tuple[list[type], str | None]:
    """The marked classes in a layout, and its key in the disk cache if all of them have one."""

    def marked(part: Layout) -> Iterator[type]:
        if isinstance(part, TupleLayout):
            if compilation.is_compiled(part.cls):
                yield part.cls
            for field in part.fields:
                yield from marked(field)

    classes = list(marked(layout))
    keys = list(map(compilation.disk_key, classes))
    if not all(keys):
        return classes, None
    # The files may be newer than the code that is loaded, so both count.
    return classes, repr((layout, keys)) + snapshots.as_text(
        tuple(map(snapshots.fingerprint, classes))
    )
