"""A plain value is None, a bool, a number or a string. Stores and seeds hold it as it is."""

import json
import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import SupportsFloat, TypeAlias

import numpy as np

Value: TypeAlias = bool | int | float | str | None

_ROUNDING_ERROR = 5e-15


def is_plain(value: object) -> bool:
    """Say whether `value` is plain, in Python's types or in NumPy's."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    return value is None or isinstance(value, str | float | int | np.bool_ | Real)


def plain(value: object) -> Value:
    """Convert a plain value to a built-in type."""
    if isinstance(value, np.ndarray):
        value = value[()]
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        return str.__str__(value)  # `str(value)` would give the name of an enum's member.
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, np.float32 | np.float16):
        return _without_rounding_error(float(str(value)))  # Its text is its shortest decimal.
    if isinstance(value, SupportsFloat):
        return _without_rounding_error(float(value))
    raise TypeError(f"{value!r} is not a plain value")


def _without_rounding_error(number: float) -> float:
    """Return the decimal of ten digits that `number` is but for rounding, if there is one."""
    if number == 0:
        return 0.0  # This drops the sign of -0.0.
    short = float(f"{number:.10g}")
    return short if math.isclose(short, number, rel_tol=_ROUNDING_ERROR) else number


def key_of(value: Value) -> str:
    """Return JSON that is the same for values that are the same setting, such as 1 and 1.0."""
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def are_numbers(values: Iterable[object]) -> bool:
    """Say whether every value is an int or a float, and so not a bool."""
    return all(type(value) in (int, float) for value in values)


def sorted_if_numbers(values: Sequence[Value]) -> list[Value]:
    """Sort `values` if they are all numbers, and otherwise keep their order."""
    if not are_numbers(values):
        return list(values)
    return [*sorted(value for value in values if isinstance(value, int | float))]
