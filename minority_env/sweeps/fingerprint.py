"""Describes an experiment in JSON, as far as that can be done without running it."""

import dataclasses
import dis
import functools
import hashlib
import inspect
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from numbers import Real
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from minority_env.sweeps.grid import plain

_DEPTH = 5
_REACH = 20
_MOST_ITEMS = 1000


def _digest(content: object) -> str:
    data = content if isinstance(content, bytes) else repr(content).encode()
    return "#" + hashlib.sha256(data).hexdigest()[:16]


def _unwrapped(definition: Any) -> Any:
    return _unwrapped(definition.func) if isinstance(definition, functools.partial) else definition


def name_of(definition: Any) -> str:
    definition = _unwrapped(definition)
    return str(getattr(definition, "__qualname__", type(definition).__qualname__))


def describe(value: Any, depth: int = _DEPTH) -> Any:
    """`value` as JSON that is the same in every process. Opaque objects give just their type."""
    if value is None or isinstance(value, str | int | float | np.bool_ | np.integer | np.floating):
        simple = plain(value)
        return str(simple) if isinstance(simple, float) and not math.isfinite(simple) else simple
    if isinstance(value, Enum | PurePath | range):
        return str(value)
    if isinstance(value, np.ndarray):
        if value.size > _MOST_ITEMS and not value.dtype.hasobject:
            return f"array {value.shape} {_digest(value.tobytes())}"
        value = value.tolist() if value.ndim else [value.item()]
    if depth and dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {
            field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)
        }
        return {name_of(value): describe(fields, depth)}
    if depth and isinstance(value, Mapping):
        items = itertools.islice(value.items(), _MOST_ITEMS)
        return {str(describe(key, 1)): describe(item, depth - 1) for key, item in items}
    if depth and isinstance(value, list | tuple):
        rest = [item if isinstance(item, str | Real) else None for item in value[_MOST_ITEMS:]]
        more = [f"and {len(rest)} more {_digest(rest)}"] if rest else []
        return [describe(item, depth - 1) for item in value[:_MOST_ITEMS]] + more
    return f"<{name_of(value)}>"


def still_describes(stored: Any, value: Any) -> bool:
    """Whether `stored` describes `value`, or did before its dataclasses gained defaulted fields."""
    if stored == describe(value):
        return True
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        if not isinstance(stored, dict) or (stored := stored.get(name_of(value))) is None:
            return False
        value = {
            field.name: item
            for field in dataclasses.fields(value)
            for item in [getattr(value, field.name, None)]
            if field.name in stored or describe(item) != describe(field.default)
        }
    if isinstance(value, Mapping) and isinstance(stored, dict) and stored.keys() == value.keys():
        return all(still_describes(stored[key], value[key]) for key in stored)
    if isinstance(value, list | tuple) and isinstance(stored, list) and len(stored) == len(value):
        return all(map(still_describes, stored, value))
    return False


def fingerprint(experiment: Callable[..., Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The code that the experiment runs and the values that it reads, by name.

    Functions and classes are followed within the experiment's own module. Those from elsewhere
    count by the source file that defines them. Only numbers are kept legible, since a string
    that the code reads may be a secret.
    """
    survey = _Survey(getattr(_unwrapped(experiment), "__module__", None))
    for name, value in ("the experiment", experiment), *settings.items():
        survey.visit(name, value, _REACH)
    return survey.found


class _Survey:
    def __init__(self, home: str | None) -> None:
        self.found: dict[str, Any] = {}
        self._home = home
        self._seen: dict[int, object] = {}  # holds the objects, so that no id is used again

    def visit(self, name: str, value: Any, reach: int) -> None:
        if isinstance(value, bool | int | float | np.number):
            self._note(name, describe(value))
        elif isinstance(value, list | dict) and not value:
            pass  # what starts empty is a log or a cache that runs fill, not a setting
        elif value is None or isinstance(value, str):
            self._note(name, _digest(value))
        elif reach and id(value) not in self._seen:
            self._seen[id(value)] = value
            if (summary := self._summary(name, value)) is not None:
                self._note(*summary)
            for part in self._parts(name, value):
                self.visit(*part, reach - 1)

    def _note(self, name: str, description: Any) -> None:
        while self.found.setdefault(name, description) != description:
            name += "'"

    def _summary(self, name: str, value: Any) -> tuple[str, str] | None:
        if not isinstance(value, FunctionType | type | ModuleType):
            return name, _digest(describe(value))
        if getattr(value, "__module__", None) != self._home:
            with suppress(TypeError, OSError):  # built in, or typed at a prompt
                if (file := Path(inspect.getfile(value))).suffix == ".py":
                    return f"the file {file.parent.name}/{file.name}", _digest(file.read_bytes())
        if isinstance(value, FunctionType):
            return f"the code of {value.__qualname__}", _digest(_instructions(value.__code__))
        return None

    def _parts(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        ours = getattr(value, "__module__", None) == self._home
        if isinstance(value, FunctionType):
            yield from _enclosed(value)
            used = _globals_read(value.__code__) if ours else ()
            yield from ((key, value.__globals__[key]) for key in used if key in value.__globals__)
        elif isinstance(value, functools.partial):
            yield name, value.func
            for key, argument in *enumerate(value.args), *value.keywords.items():
                yield f"the argument {key}", argument
        elif isinstance(value, MethodType):
            yield from ((name, value.__func__), ("self", value.__self__))
        elif isinstance(value, Mapping | list | tuple):
            items = value.values() if isinstance(value, Mapping) else value
            for item in itertools.islice(items, _MOST_ITEMS):
                if not isinstance(item, str | int | float | None):  # the summary has those
                    yield f"an item of {name}", item
        elif not isinstance(value, ModuleType):
            kinds = value.__bases__ if isinstance(value, type) else [type(value)]
            yield from ((name, kind) for kind in kinds)
            members = getattr(value, "__dict__", {}) if ours else {}
            for key, member in members.items():
                if not key.startswith("__") or isinstance(member, FunctionType):
                    yield f"{name_of(value)}.{key}", getattr(member, "__func__", member)


def _instructions(code: object) -> object:
    """What `code` does, without the line numbers, which move whenever its file is edited."""
    if isinstance(code, frozenset):
        return sorted(map(repr, code))
    if isinstance(code, CodeType):
        return code.co_code, code.co_names, [_instructions(part) for part in code.co_consts]
    return code


def _enclosed(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The defaults of `function`, and the variables that it has captured."""
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    yield from zip(names, reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            yield name, cell.cell_contents


def _globals_read(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _globals_read(instruction.argval)


def differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """A phrase for each entry of `then` that is not the same `now`."""
    phrases = []
    for name, old in then.items():
        if name not in now:
            phrases.append(f"{name} is gone")
        elif now[name] != old:
            legible = not any(str(value).startswith("#") for value in (old, now[name]))
            change = f"was {old!r:.80} and is now {now[name]!r:.80}" if legible else "has changed"
            phrases.append(f"{name} {change}")
    return phrases
