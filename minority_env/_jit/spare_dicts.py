"""Hands out empty dicts again once nobody else has them, as CPython's `zip` does its tuples.

Stable-Baselines3 wants a new dict for each seat in each step, and making those would take twenty
times as long as playing the round.
"""

from collections import deque
from itertools import repeat
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from minority_env._jit.compilation import kernel


class SpareDicts:
    """Makes lists of `size` empty dicts, which no caller can tell from new ones."""

    def __init__(self, size: int) -> None:
        self._size = size
        # Two, as a caller still holds the last list when it asks for the next.
        self._lists: deque[list[dict[str, Any]]] = deque(maxlen=2)

    def take(self) -> list[dict[str, Any]]:
        dicts = self._lists.popleft() if len(self._lists) == 2 else []
        if not dicts or _count_spare()(id(dicts)) < self._size:
            dicts.clear()  # so that their memory serves the new ones
            dicts = [{} for _ in repeat(None, self._size)]
        self._lists.append(dicts)
        return dicts.copy()


def _spare(typing: Any, identity: Any) -> Any:
    """How many dicts of the list with this `id` are empty, and held by that list alone."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        size_type = ir.FunctionType(python.py_ssize_t, [python.pyobj])
        dict_size = cgutils.get_or_insert_function(builder.module, size_type, "PyDict_Size")
        zero, one = python.py_ssize_t(0), python.py_ssize_t(1)
        count, gil = cgutils.alloca_once_value(builder, zero), python.gil_ensure()
        dicts = builder.inttoptr(values[0], python.pyobj)
        with cgutils.for_range(builder, python.list_size(dicts)) as loop:
            item = python.list_getitem(dicts, loop.index)
            # An object starts with its count of references. Without the GIL it starts with a
            # thread's address instead, so that no dict counts as spare.
            holders = builder.load(builder.bitcast(item, python.py_ssize_t.as_pointer()))
            alone = builder.icmp_signed("==", holders, one)
            empty = builder.icmp_signed("==", builder.call(dict_size, [item]), zero)
            spare = builder.zext(builder.and_(alone, empty), python.py_ssize_t)
            builder.store(builder.add(builder.load(count), spare), count)
        python.gil_release(gil)
        return builder.load(count)

    return types.intp(types.int64), emit


_spare_in: Any = extending.intrinsic(_spare)


@kernel("int64(int64)")
def _count_spare(identity: int) -> Any:
    return _spare_in(identity)
