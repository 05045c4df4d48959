"""Reads and compares what the function of a `FromFunction` returns."""

import io
import pickle
import sys
from types import FunctionType
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

Tails: TypeAlias = NDArray[np.float64]
"""(rows, actions - 1): the probability of an action above 0, above 1, and so on."""

_SUM_TOLERANCE = 0.02  # This is enough for half precision.
_ROUNDING = 1e-5  # A GPU adds numbers in any order, so two equal answers may differ by this.


def as_tails(probabilities: object, rows: int, actions: int) -> Tails:
    """Check the probabilities that a function gave, and return them in the form for drawing."""
    given = np.array(_from_tensor(probabilities), float)
    if actions == 2 and given.shape in ((rows,), (rows, 1)):  # They are those of action 1.
        if given.min() >= 0 and given.max() <= 1:
            return given.reshape(rows, 1)
        given = np.column_stack([1 - given, given])  # The check below then names the bad row.
    if given.shape != (rows, actions):
        raise ValueError(
            f"FromFunction's function must return the shape {(rows, actions)}, a probability for "
            f"each row and action, not {given.shape}"
        )
    # A row is added up in a fixed order, so that its tails do not depend on the other rows.
    if actions == 2:  # This is far quicker than `cumsum` along so short an axis.
        above = given[:, 1:]
    else:
        last_first = given[:, :0:-1]
        above = last_first.cumsum(axis=1)[:, ::-1]
    sums = given[:, :1] + above[:, :1]
    if not (given.min() >= 0 and abs(sums - 1).max() <= _SUM_TOLERANCE):
        is_right = ((given >= 0) & (abs(sums - 1) <= _SUM_TOLERANCE)).all(axis=1)
        raise ValueError(
            "FromFunction's function must return probabilities that sum to 1, not "
            f"{given[is_right.argmin()]}: if these are logits, apply a softmax"
        )
    tails: Tails = above / sums
    return tails


def are_alike(first: object, second: object) -> bool:
    """Tell whether two answers hold the same values but for rounding, however those are nested."""
    ours, theirs = _values_in(first), _values_in(second)
    return len(ours) == len(theirs) and all(map(_are_close, ours, theirs))


def _are_close(first: NDArray[np.generic], second: NDArray[np.generic]) -> bool:
    if first.shape != second.shape:
        return False
    if np.array_equal(first, second):
        return True
    if first.dtype.kind not in "fc" or second.dtype.kind not in "fc":
        return False
    return np.allclose(np.asarray(first), np.asarray(second), _ROUNDING, _ROUNDING, equal_nan=True)


def _values_in(answer: object) -> list[NDArray[np.generic]]:
    """Return each array, tensor, number and string in `answer` as an array, in a fixed order."""
    values: list[NDArray[np.generic]] = []

    class Collector(pickle.Pickler):
        """Pickling visits all that an object holds, and leaves out whatever is given an id."""

        def persistent_id(self, part: object) -> str | None:
            if isinstance(part, type | FunctionType):
                return "code"
            part = _from_tensor(part)
            is_array = isinstance(part, np.ndarray) and not part.dtype.hasobject
            if is_array or isinstance(part, int | float | str | bytes | np.generic):
                values.append(np.asarray(part))
                return "value"
            return None

    Collector(io.BytesIO()).dump(answer)
    return values


def is_tensor(value: object) -> "TypeGuard[torch.Tensor]":
    """Tell whether `value` is a PyTorch tensor, without importing PyTorch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _from_tensor(value: object) -> object:
    """Return a tensor as a NumPy array, and anything else as it is."""
    if not is_tensor(value):
        return value
    tensor = value.detach().cpu()
    if tensor.is_floating_point():
        tensor = tensor.double()  # NumPy has no bfloat16.
    return tensor.numpy()
