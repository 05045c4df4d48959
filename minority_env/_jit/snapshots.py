"""Follows a cohort's code to all that it reads, since numba freezes that into the machine code.

`fingerprint` tells whether any of it has changed, and a `Snapshot` lets numba read it afresh.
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

from minority_env._jit.cache import is_bundled, is_core
from minority_env._jit.compilation import (
    copy_function,
    is_compiled,
    make_callable,
    methods,
    options,
)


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
    for inner in code.co_consts:
        if isinstance(inner, CodeType):  # what it captures of `code`'s own variables is no global
            names += [name for name in _dotted_names(inner) if name[0] not in code.co_cellvars]
    return names


def _captured(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if cell != CellType()}


def reads(function: FunctionType) -> Iterator[tuple[list[str], Any]]:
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


def is_followed(code: Any) -> bool:
    """Whether a class or function is marked, and stands outside the package's core."""
    return is_compiled(code) and not is_core(code)


def compiles_on_demand(value: Any) -> bool:
    """Whether `value` is a function of numba's that was given no fixed signatures."""
    return is_jitted(value) and bool(value._can_compile)


def _is_helper(value: Any, caller: FunctionType) -> bool:
    """Whether `value` is a class or a function that is compiled along with `caller`."""
    if is_jitted(value):
        return compiles_on_demand(value) and _is_helper(value.py_func, caller)
    if isinstance(value, FunctionType) and value.__module__ == caller.__module__:
        return not is_core(value)
    return isinstance(value, type | FunctionType) and is_followed(value)


class Snapshot:
    """Makes copies, which numba has never seen, of users' code and of all that it calls."""

    def __init__(self) -> None:
        self._copies: dict[tuple[Any, bool, str], Any] = {}
        self.functions: list[FunctionType] = []
        """The originals."""

    def __call__(self, code: Any, boundscheck: bool = True, error_model: str = "python") -> Any:
        """The copy of `code`. What does not set these options itself takes its caller's."""
        if is_bundled(code):
            return code
        boundscheck = getattr(code, "_boundscheck", boundscheck)
        error_model = getattr(code, "_error_model", error_model)
        key = code, boundscheck, error_model
        if key not in self._copies:
            if not isinstance(code, type):
                self._add_function(*key)
            elif is_followed(code):
                copy = self._copies[key] = type(code.__name__, (code,), {})
                for name, method in methods(code).items():
                    setattr(copy, name, self(method, boundscheck, error_model))
        return self._copies.get(key, code)

    def _add_function(self, original: Any, boundscheck: bool, error_model: str) -> None:
        self.functions.append(function := getattr(original, "py_func", original))
        copy, captured = copy_function(function), _captured(function)
        key = original, boundscheck, error_model
        if original is function:
            self._copies[key] = make_callable(copy, boundscheck, error_model)
        else:
            own = {name: each for name, each in original.targetoptions.items() if each is not None}
            ours = options(function, boundscheck, error_model)
            self._copies[key] = numba.jit(locals=original.locals, **ours | own)(copy)
        for path, value in reads(function):
            if _is_helper(value, function):
                scope = captured if path[0] in captured else copy.__globals__
                _replace(scope, path, self(value, boundscheck, error_model))
        for name, cell in zip(copy.__code__.co_freevars, copy.__closure__ or (), strict=True):
            cell.cell_contents = captured.get(name)


def _replace(scope: dict[str, Any], path: list[str], value: Any) -> None:
    """Put `value` at the end of `path`, in copies of the modules on the way."""
    for name in path[:-1]:
        module = ModuleType(scope[name].__name__)
        vars(module).update(vars(scope[name]))
        scope[name], scope = module, vars(module)
    scope[path[-1]] = value


def fingerprint(code: Any) -> Hashable:
    """A class's or a function's code, and the values that it reads. Equal ones compile alike."""
    seen: dict[Any, int] = {}

    def of_code(code: Any) -> Hashable:
        if code in seen:
            return seen[code]
        seen[code] = len(seen)
        settings = getattr(code, "_boundscheck", None), repr(getattr(code, "targetoptions", None))
        if isinstance(code, type):
            members = methods(code) if is_followed(code) else {}
            defaults: Any = tuple(getattr(code, "_field_defaults", {}).items())
            return (
                (code.__module__, code.__qualname__, getattr(code, "_fields", None), settings),
                of_value(defaults, None),
                *((name, of_code(method)) for name, method in members.items()),
            )
        function = getattr(code, "py_func", code)
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        values = [defaults, *(value for _, value in reads(function))]
        return function.__code__, settings, *(of_value(value, function) for value in values)

    def of_value(value: Any, reader: FunctionType | None) -> Any:
        is_record = isinstance(value, type) and hasattr(value, "_fields")
        if is_record or (reader and _is_helper(value, reader)):
            return of_code(value)
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, float):  # since 0.0 == -0.0, and nan != nan
            return type(value), value.hex()
        if isinstance(value, tuple):
            return of_code(type(value)), *(of_value(item, reader) for item in value)
        try:
            hash(value)
        except TypeError:  # numba cannot freeze such a value, and will say so
            return type(value)
        return type(value), value

    return of_code(code)


def as_text(part: Any) -> str:
    """A fingerprint in a form that is the same in every process."""
    if isinstance(part, CodeType):
        return as_text((part.co_code, part.co_names, part.co_consts))
    if isinstance(part, tuple):
        return f"({', '.join(map(as_text, part))})"
    if callable(part) and hasattr(part, "__qualname__"):
        return f"{getattr(part, '__module__', '')}.{part.__qualname__}"
    return repr(part)
