"""Follows a cohort's code to all that it reads, since numba freezes that into the machine code.

`fingerprint` tells whether any of it has changed, and `snapshot` lets numba read it afresh.
"""

import dis
import functools
import hashlib
from collections.abc import Hashable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from minority_env._jit.compilation import (
    CORE_FOLDERS,
    compiled,
    copy_function,
    is_compiled,
    methods,
)

_CORE = tuple(f"minority_env.{folder.name}" for folder in CORE_FOLDERS)


@functools.cache
def _dotted_names(code: CodeType) -> list[list[str]]:
    """Each global or captured name that `code` loads, with the attributes then taken of it."""
    names: list[list[str]] = []
    open_name: list[str] = []
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL" or (
            step.opname == "LOAD_DEREF" and step.argval in code.co_freevars
        ):
            names.append(open_name := [step.argval])
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            open_name.append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            open_name = []
    nested = (_dotted_names(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    return sum(nested, names)


def _captured(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if cell != CellType()}


def _reads(function: FunctionType) -> Iterator[tuple[list[str], Any]]:
    """The values that `function` reads from outside, each with the path through modules to it."""
    captured, scope = _captured(function), function.__globals__
    for first, *attributes in _dotted_names(function.__code__):
        if first in captured or first in scope:
            path, value = [first], captured[first] if first in captured else scope[first]
            for attribute in attributes:
                if not (isinstance(value, ModuleType) and hasattr(value, attribute)):
                    break
                path, value = [*path, attribute], getattr(value, attribute)
            yield path, value


def _helper(value: Any, caller: FunctionType) -> FunctionType | None:
    """The Python function behind `value`, if it is compiled along with `caller`."""
    function = value.py_func if is_jitted(value) and value._can_compile else value
    if not isinstance(function, FunctionType) or str(function.__module__).startswith(_CORE):
        return None
    return function if is_compiled(function) or function.__module__ == caller.__module__ else None


def snapshot(cls: type) -> type:
    """A twin of a marked class, and of the functions that it calls, that numba has never seen."""
    twins: dict[Any, Any] = {}

    def twin_of(original: Any, function: FunctionType) -> Any:
        if original in twins:
            return twins[original]
        twin, captured = copy_function(function), _captured(function)
        if original is function:
            twins[original] = compiled(twin)
        else:
            twins[original] = numba.jit(twin, locals=original.locals, **original.targetoptions)
        for path, value in _reads(function):
            if (helper := _helper(value, function)) is not None:
                scope = captured if path[0] in captured else twin.__globals__
                _replace(scope, path, twin_of(value, helper))
        for name, cell in zip(twin.__code__.co_freevars, twin.__closure__ or (), strict=True):
            cell.cell_contents = captured.get(name)
        return twins[original]

    if not is_compiled(cls):
        return cls
    fresh = {name: twin_of(method, method) for name, method in methods(cls).items()}
    return type(cls.__name__, (cls,), fresh)


def _replace(scope: dict[str, Any], path: list[str], value: Any) -> None:
    """Put `value` at the end of `path`, in copies of the modules on the way."""
    for name in path[:-1]:
        module = ModuleType(scope[name].__name__)
        vars(module).update(vars(scope[name]))
        scope[name], scope = module, vars(module)
    scope[path[-1]] = value


def fingerprint(cls: type) -> Hashable:
    """The code of a marked class, and the values that it reads."""
    seen: dict[FunctionType, int] = {}

    def of_function(function: FunctionType) -> Hashable:
        if function in seen:
            return seen[function]
        seen[function] = len(seen)
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        values = [defaults, *(value for _, value in _reads(function))]
        return function.__code__, *(of_value(value, function) for value in values)

    def of_value(value: Any, reader: FunctionType) -> Any:
        if (helper := _helper(value, reader)) is not None:
            return of_function(helper), repr(getattr(value, "targetoptions", None))
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, tuple):
            return type(value), *(of_value(item, reader) for item in value)
        try:
            hash(value)
        except TypeError:  # numba cannot freeze such a value, and will say so
            return type(value)
        return type(value), value

    return tuple(map(of_function, methods(cls).values()))


def as_text(part: Any) -> str:
    """A fingerprint in a form that is the same in every process."""
    if isinstance(part, CodeType):
        return as_text((part.co_code, part.co_names, part.co_consts))
    if isinstance(part, tuple):
        return f"({', '.join(map(as_text, part))})"
    if callable(part) and hasattr(part, "__qualname__"):
        return f"{getattr(part, '__module__', '')}.{part.__qualname__}"
    return repr(part)
