"""The closed forms take a number or an array of them, and answer in kind."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks

Values: TypeAlias = Any
"""A float for a number, and an array of floats for an array."""


def positive(name: str, value: ArrayLike) -> NDArray[np.float64]:
    """Return `value` as floats, in a range over which the formulas keep six digits."""
    values = np.asarray(value)
    if values.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be a positive number or an array of them, not {value!r}")
    for extreme in values.min(initial=1), values.max(initial=1):
        checks.real(name, extreme.item(), "[1e-18, 1e18]")
    return values.astype(float)
