"""Small tools for arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer]


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Return the quotient as floats, with NaN where there was nothing to average."""
    divisor = np.asarray(denominator, float)
    quotient: Floats = np.divide(np.asarray(numerator, float), np.where(divisor, divisor, np.nan))
    return quotient


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Make writing to `array` an error, and return it."""
    array.flags.writeable = False
    return array
