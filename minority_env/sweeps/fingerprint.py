"""Describes an experiment in JSON, as far as that can be done without running it."""

import dataclasses
import functools
import hashlib
import inspect
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from minority_env.sweeps.grid import plain

_DEPTH = 5
_MOST_ITEMS = 1000


def _digest(content: object) -> str:
    data = content if isinstance(content, bytes) else repr(content).encode()
    return "#" + hashlib.sha256(data).hexdigest()[:16]


def name_of(definition: Any) -> str:
    while isinstance(definition, functools.partial):
        definition = definition.func
    return str(getattr(definition, "__qualname__", type(definition).__qualname__))


def describe(value: Any, depth: int = _DEPTH) -> Any:
    """`value` as JSON that is the same in every process. Opaque objects give just their type."""
    if value is None or isinstance(value, str | int | float | np.bool_ | np.integer | np.floating):
        simple = plain(value)
        return str(simple) if isinstance(simple, float) and not math.isfinite(simple) else simple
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
        more = [f"and {len(value) - _MOST_ITEMS} more"] if len(value) > _MOST_ITEMS else []
        return [describe(item, depth - 1) for item in value[:_MOST_ITEMS]] + more
    return f"<{name_of(value)}>"


def fingerprint(experiment: Callable[..., Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The code that the experiment runs and the values that it reads, by name.

    Functions and classes are followed within the experiment's own module. Those from elsewhere
    count by the source file that defines them. Only numbers are kept legible, since a string
    that the code reads may be a secret.
    """
    found: dict[str, Any] = {}
    seen: set[int] = set()
    home = None

    def visit(name: str, value: Any) -> None:
        nonlocal home
        if isinstance(value, functools.partial):
            for key, argument in (*enumerate(value.args), *value.keywords.items()):
                visit(f"argument {key}", argument)
            visit(name, value.func)
        elif isinstance(value, MethodType):
            visit(name, value.__func__)
            visit(f"the object of {name}", value.__self__)
        elif isinstance(value, FunctionType | type | ModuleType):
            home = home or value.__module__
            if id(value) not in seen:
                seen.add(id(value))
                visit_definition(value)
        elif isinstance(value, bool | int | float | np.number):
            found.setdefault(name, describe(value))
        # What starts empty is a log or a cache that runs fill, not a setting.
        elif not (isinstance(value, list | dict) and not value):
            found.setdefault(name, _digest(describe(value)))
            if home is None or type(value).__module__ == home:
                visit(name, type(value))

    def visit_definition(definition: Any) -> None:
        if getattr(definition, "__module__", None) != home:
            with suppress(TypeError, OSError):  # built in, or typed at a prompt
                source = Path(inspect.getfile(definition))
                if source.suffix == ".py":
                    found[f"the file {source.parent.name}/{source.name}"] = _digest(
                        source.read_bytes()
                    )
        elif isinstance(definition, type):
            for base in definition.__bases__:
                visit(base.__name__, base)
            for key, member in vars(definition).items():
                if not key.startswith("_") or isinstance(member, FunctionType):
                    visit(f"{definition.__name__}.{key}", member)
        else:
            key = f"the code of {definition.__qualname__}"
            found[key] = _digest((found.get(key), _instructions(definition.__code__)))
            for read in _reads(definition):
                visit(*read)

    visit("the experiment", experiment)
    for setting in settings.items():
        visit(*setting)
    return found


def _instructions(code: object) -> object:
    """What `code` does, without the line numbers, which move whenever its file is edited."""
    if isinstance(code, frozenset):
        return sorted(map(repr, code))
    if isinstance(code, CodeType):
        return code.co_code, code.co_names, [_instructions(part) for part in code.co_consts]
    return code


def _reads(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The defaults, enclosed variables and globals of `function`."""
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    yield from zip(names, reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            yield name, cell.cell_contents
    for name in global_names(code):
        if name in function.__globals__:
            yield name, function.__globals__[name]


def global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)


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
