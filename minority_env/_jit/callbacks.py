"""Functions that compiled code calls by address, whether they are compiled or plain Python."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from minority_env._jit.compilation import kernel
from minority_env._jit.native import address_of, call_python

SIGNATURE = "int64(int64, int64)"
"""Every callback takes its handle and one number, and returns a number that is ignored."""


class Callback(NamedTuple):
    """What `call(callback.function, callback.handle, number)` needs."""

    function: int
    """The address of a compiled function."""
    handle: int
    """The address of the data that the function works on."""


def python_callback(function: Callable[[int], int]) -> Callback:
    """Return a callback that takes the GIL and calls `function`, which the caller keeps alive."""
    return Callback(_python_caller_address(), id(function))


@kernel(SIGNATURE)
def _python_caller(identity: int, number: int) -> int:
    result: int = call_python(identity, (number,))
    return result


@functools.cache
def _python_caller_address() -> int:
    return address_of(_python_caller())
