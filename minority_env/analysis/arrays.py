"""Checks on the arrays that measures take."""

import numpy as np
from numpy.typing import ArrayLike

from minority_env._support.arrays import Floats


def numbers(name: str, values: ArrayLike, low: float = -np.inf) -> Floats:
    """Return `values` as floats that are finite and at least `low`, or NaN for missing."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {array.dtype} values")
    if (wrong := np.isinf(array) | (array < low)).any():
        allowed = "finite" if low == -np.inf else f"finite and at least {low:g}"
        raise ValueError(f"{name} must be {allowed}, not {array[wrong][0]:g}")
    return array.astype(float, copy=False)
