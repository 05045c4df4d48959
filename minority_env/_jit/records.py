"""Lets compiled code call the methods of an ordinary class, for one agent at a time.

numba cannot hold an ordinary object. So the methods get a record as their `self`: a NamedTuple of
the object's numbers, which borrows the methods of the object's class.
"""

import functools
import inspect
import math
from collections import namedtuple
from collections.abc import Callable, Collection
from numbers import Real
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
from numba import extending, types
from numba.core import cgutils

from minority_env._jit import cache
from minority_env._jit.blocks import primitive
from minority_env._jit.compilation import INLINED, compiled, is_compiled, make_callable, methods
from minority_env._jit.native import NumbaType

Value = TypeVar("Value")


def record_class(
    lender: type, fields: Collection[str], left_out: Collection[str], **members: object
) -> Any:
    """Return a compiled NamedTuple class with these `fields` and the methods of `lender`.

    The methods are looked up whenever they are needed, so edits to `lender` are followed. They
    divide as NumPy does, to infinity or NaN, since a test for 0 would keep a loop out of SIMD.

    Args:
        lender: The class whose methods are borrowed.
        fields: The names of the record's fields.
        left_out: The names of methods that compiled code does not call, and whose edits are
            therefore no reason to compile again.
        **members: Further methods and attributes of the new class.
    """

    def borrowed_methods() -> dict[str, FunctionType]:
        return {name: each for name, each in methods(lender).items() if name not in left_out}

    def borrowed_attribute(record: object, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        member = inspect.getattr_static(lender, name, None)
        if not isinstance(member, FunctionType):
            raise AttributeError(f"{lender.__name__} has no number or method {name!r}")
        return member.__get__(record)

    namespace = {
        "__module__": lender.__module__,
        "__qualname__": lender.__qualname__,
        "__getattr__": borrowed_attribute,
        "_error_model": "numpy",
        **members,
    }
    numbers = namedtuple("Numbers", fields)  # type: ignore[misc]
    cls: Any = type(lender.__name__, (numbers,), namespace)
    compiled(cls, cache=cache.is_bundled(lender))  # type: ignore[call-overload]
    cls._borrowed_methods = staticmethod(borrowed_methods)
    # A user's methods are copied when they are compiled. Bundled ones are called as they are.
    for method in borrowed_methods().values():
        if cache.is_bundled(method) and not is_compiled(method):
            make_callable(method, boundscheck=False)
    return cls


def float_or_nan(value: object) -> float:
    """Return what a user's method has returned as a float, or NaN if that is not one number."""
    if isinstance(value, np.ndarray):  # It has no axes if it came from `np.where`, for instance.
        value = value[()]
    return float(value) if isinstance(value, Real | np.bool_) else math.nan


def _compiled_float_or_nan(value: NumbaType) -> Callable[[Any], float]:
    if isinstance(value, types.Optional):
        return lambda value: math.nan if value is None else 1.0 * value
    if isinstance(value, types.Array) and value.ndim == 0:
        return lambda value: np.float64(value[()])
    if isinstance(value, types.Integer | types.Float | types.Boolean):
        return lambda value: np.float64(value)
    return lambda value: math.nan


extending.overload(float_or_nan, strict=False, jit_options=INLINED)(_compiled_float_or_nan)


def item_at(value: Value, index: int) -> Value:
    """Return a NamedTuple with each of its 1-D arrays replaced by that array's item at `index`.

    Compiled code does not check the index. In Python, floats become NumPy's, so that they divide
    as compiled ones do.
    """
    item: Any = value
    if isinstance(value, tuple):
        item = tuple.__new__(type(value), [item_at(field, index) for field in value])
    elif isinstance(value, np.ndarray):
        item = item_at(value.item(index), index)
    elif isinstance(value, float):
        item = np.float64(value)
    return item  # type: ignore[no-any-return]


def _item_type(kind: NumbaType) -> NumbaType:
    if isinstance(kind, types.BaseNamedTuple):
        return types.NamedTuple([_item_type(field) for field in kind], kind.instance_class)
    return kind.dtype if isinstance(kind, types.Array) else kind


def _item(context: Any, builder: Any, index: Any, kind: NumbaType, value: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        item_of = functools.partial(_item, context, builder, index)
        items = map(item_of, kind, cgutils.unpack_tuple(builder, value, len(kind)))
        return context.make_tuple(builder, _item_type(kind), list(items))
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        place = cgutils.get_item_pointer(context, builder, kind, array, [index])
        return context.unpack_value(builder, kind.dtype, place)
    return value


def _item_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return _item(context, builder, index, signature.args[0], values[0])


primitive(item_at, lambda kind, _: _item_type(kind), _item_at, types.BaseNamedTuple, types.Integer)
