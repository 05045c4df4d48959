"""A result is what one run returned: raw bytes, with a layout that names the arrays in them."""

import functools
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

NUMBER_KINDS = "biuf"
"""These are NumPy's codes for bools, signed and unsigned integers, and floats."""

Numbers: TypeAlias = NDArray[np.bool_ | np.integer | np.floating]
Labels: TypeAlias = tuple[bool | int | float | str, ...]


class Field(NamedTuple):
    """A field is one named number or array in a result.

    Attributes:
        dims: The names of its axes.
        dtype: NumPy's string for its type, such as "<f8".
        labels: The labels along each axis, or nothing. An axis without labels counts from 0.
    """

    name: str
    dims: tuple[str, ...]
    dtype: str
    shape: tuple[int, ...]
    labels: tuple[Labels, ...] = ()

    def labels_along(self, axis: int) -> Labels | range:
        """Return the labels along an axis, or its positions if it has none."""
        if self.labels and self.labels[axis]:
            return self.labels[axis]
        return range(self.shape[axis])


Layout: TypeAlias = tuple[Field, ...]


class Result(NamedTuple):
    """The bytes hold the layout's fields one after another, in C order, with no padding."""

    layout: Layout
    data: bytes

    def arrays(self) -> dict[str, tuple[Field, Numbers]]:
        """Return each field and its values, by name."""
        return {field.name: (field, rows[0]) for field, rows in split(self.layout, self.data, 1)}


@functools.lru_cache(256)
def size_of(layout: Layout) -> int:
    """Return the number of bytes in a result of this layout."""
    return sum(np.dtype(field.dtype).itemsize * math.prod(field.shape) for field in layout)


def split(layout: Layout, data: bytes | bytearray, runs: int) -> list[tuple[Field, Numbers]]:
    """Return a view of shape (runs, ...) on each field of some consecutive results."""
    size = size_of(layout)
    rows = np.frombuffer(data, np.uint8, runs * size).reshape(runs, size)
    views = []
    start = 0
    for field in layout:
        stop = start + size_of((field,))
        views.append((field, rows[:, start:stop].view(field.dtype).reshape(runs, *field.shape)))
        start = stop
    return views
