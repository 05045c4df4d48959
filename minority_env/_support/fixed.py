"""Arrays as settings: they cannot change, and they compare and hash by their values."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, NDArray


class FixedArray(NDArrayOperatorsMixin):
    """A read-only copy of `values`, which NumPy takes wherever it takes an array."""

    def __init__(self, values: ArrayLike) -> None:
        self.values: NDArray[Any] = np.array(values, order="C")
        self.values.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.values,)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(each is self for each in options.get("out", ())):
            return NotImplemented
        arrays = [each.values if isinstance(each, FixedArray) else each for each in inputs]
        return getattr(ufunc, method)(*arrays, **options)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.values.tobytes()).hexdigest()[:16]

    def __eq__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented  # so that NumPy compares item by item
        return type(other) is type(self) and np.array_equal(self.values, other.values)

    __ne__ = object.__ne__  # the opposite of `==`, where the mixin's goes item by item

    def __hash__(self) -> int:
        return hash((self.shape, *self.values.flat[:64].tolist()))  # as `==`, whatever the dtype

    def __repr__(self) -> str:
        short = self.values.size <= 12
        shown = self.values.tolist() if short else f"<shape {self.shape}, sha256 {self._digest}>"
        return f"{type(self).__name__}({shown})"
