"""Spares compiled code the atomic reference counts that each slice of an argument costs."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import extending
from numba.core import cgutils

Array = TypeVar("Array")


def _unowned(typing: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()

    return array(array), emit


unowned: Callable[[Array], Array] = extending.intrinsic(_unowned)
"""A view of an array that the caller keeps alive. For use in compiled code."""
