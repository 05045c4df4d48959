"""A run that is played twice should give the same result, and this module says how it does not."""

import numpy as np

from minority_env.sweeps.results import Field, Numbers, Result

_RELATIVE_TOLERANCE = 1e-12  # Libraries may round differently on another machine.


def difference(earlier: Result, later: Result) -> str | None:
    """Say how `later` differs from `earlier`, or return None. Added measures do not count."""
    if earlier == later:
        return None
    old_arrays = earlier.arrays()
    new_arrays = later.arrays()
    if gone := old_arrays.keys() - new_arrays.keys():
        return f"no longer returns {', '.join(sorted(gone))}"
    for name, (old_field, old) in old_arrays.items():
        new_field, new = new_arrays[name]
        if old.shape != new.shape:
            return f"gives {name} the shape {new.shape} instead of {old.shape}"
        if not _have_same_axes(old_field, new_field):
            return f"gives {name} other axes or labels"
        if not _have_same_numbers(old, new):
            if old.ndim == 0:
                return f"gives {name} = {new} instead of {old}"
            return f"gives another {name}"
    return None


def _have_same_axes(old: Field, new: Field) -> bool:
    if old.dims != new.dims:
        return False
    if not old.labels and not new.labels:
        return True
    axes = range(len(old.dims))
    return all(tuple(old.labels_along(axis)) == tuple(new.labels_along(axis)) for axis in axes)


def _have_same_numbers(old: Numbers, new: Numbers) -> bool:
    if old.dtype.kind == "f":
        return np.allclose(old, new, rtol=_RELATIVE_TOLERANCE, atol=0, equal_nan=True)
    return np.array_equal(old, new)
