"""Settings and grid values as JSON or short text that is the same in every process."""

import argparse
import dataclasses
import functools
import hashlib
import inspect
import itertools
import math
from collections.abc import Mapping, Set
from contextlib import suppress
from enum import Enum
from numbers import Integral, Real
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from minority_env._support.fixed import FixedArray
from minority_env.game.graphs import Graph
from minority_env.game.rules import Game

Value: TypeAlias = bool | int | float | str | None

_DEPTH = 8
_MOST_ITEMS = 1000
_LONGEST_LABEL = 100
_LABELLED = " with labels "


def is_plain(value: object) -> bool:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    return value is None or isinstance(value, str | float | int | np.bool_ | Real)


def plain(value: Any) -> Value:
    """`value` as a built-in type. A float that is a short decimal but for rounding becomes it."""
    if isinstance(value, np.ndarray):
        value = value[()]
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Integral):
        return int(value)
    number = float(str(value) if isinstance(value, np.float32 | np.float16) else value)
    short = float(f"{number:.10g}")
    return short + 0.0 if math.isclose(short, number, rel_tol=5e-15) else number


def name_of(definition: Any) -> str:
    if isinstance(definition, functools.partial):
        return name_of(definition.func)
    return str(getattr(definition, "__qualname__", type(definition).__qualname__))


def _hash(content: object) -> str:
    data = content if isinstance(content, bytes) else repr(content).encode()
    return "#" + hashlib.sha256(data).hexdigest()[:16]


def _is_graph(value: Any) -> bool:
    return (
        (kind := type(value)) is Graph or hasattr(kind, "is_multigraph") or hasattr(kind, "tocoo")
    )


def _describe_edges(graph: Graph) -> str:
    edges = graph.edges
    return f"Graph(n={graph.n}, arrows={len(edges)}, {_hash(edges.tobytes())})"


def _describe_labels(graph: Graph) -> str:
    """Labels decide how `watch` is matched to `graph`, so they are part of the game."""
    if graph.labels is None or graph.labels == range(graph.n):
        return ""
    return f"{_LABELLED}{_hash([describe(label) for label in graph.labels])}"


def fields_of(value: Any) -> dict[str, Any] | None:
    """The fields of a namespace, or those that a dataclass shows."""
    if isinstance(value, SimpleNamespace | argparse.Namespace):
        return vars(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        shown = [field.name for field in dataclasses.fields(value) if field.repr]
        if isinstance(value, Game) and value.states != value.sides**value.memory:
            shown.append("states")
        return {name: getattr(value, name, None) for name in shown}
    return None


def _declared(value: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()


def _at_default(value: Any) -> set[str]:
    """The names of the fields that have their default values."""
    return {
        field.name
        for field in _declared(value)
        if describe(getattr(value, field.name, None)) == describe(_default(value.__class__, field))
    }


@functools.lru_cache(1024)
def _default(cls: Any, field: dataclasses.Field[Any]) -> Any:
    """A class with an `__init__` of its own, such as `Game`, declares its defaults there."""
    if cls is Game and field.name == "memory":
        return Game(1).memory
    if callable(field.default_factory):
        return field.default_factory()
    parameter = inspect.signature(cls.__init__).parameters.get(field.name)
    return field.default if parameter is None else parameter.default


def describe(value: Any, depth: int = _DEPTH) -> Any:
    """`value` as JSON. Functions give their name, and objects of other kinds their type."""
    if value is None or isinstance(value, str | int | float | np.bool_ | np.integer | np.floating):
        simple = plain(value)
        return str(simple) if isinstance(simple, float) and not math.isfinite(simple) else simple
    if isinstance(value, Enum | PurePath | range):
        return str(value)
    if _is_graph(value):
        with suppress(ValueError):  # a matrix may be no graph
            graph = Graph(value)
            return _describe_edges(graph) + _describe_labels(graph)
    if isinstance(value, FixedArray):
        return {name_of(value): describe(value.values, depth)}
    if isinstance(value, np.ndarray):
        if value.size > _MOST_ITEMS and not value.dtype.hasobject:
            return f"array {value.shape} {_hash(value.tobytes())}"
        value = value.tolist() if value.ndim else [value.item()]
    if depth and (fields := fields_of(value)) is not None:
        return {name_of(value): describe(fields, depth)}
    if depth and isinstance(value, Mapping):
        items = itertools.islice(value.items(), _MOST_ITEMS)
        return {str(describe(key, 1)): describe(item, depth - 1) for key, item in items}
    if depth and isinstance(value, Set):
        value = sorted(value, key=lambda item: str(describe(item, depth - 1)))
    if depth and isinstance(value, list | tuple):
        rest = [item if isinstance(item, str | Real) else None for item in value[_MOST_ITEMS:]]
        more = [f"and {len(rest)} more {_hash(rest)}"] if rest else []
        return [describe(item, depth - 1) for item in value[:_MOST_ITEMS]] + more
    return f"<{name_of(value)}>"


def still_describes(stored: Any, value: Any) -> bool:
    """Whether `stored` describes `value`, or did before its dataclasses gained defaulted fields."""
    if stored in (describe(value), f"<{name_of(value)}>"):
        return True
    if _is_graph(value):  # Stores of 0.3.0 and before do not describe a graph's labels.
        return bool(stored == describe(value).partition(_LABELLED)[0])
    if isinstance(value, np.ndarray) and isinstance(stored, list):
        return still_describes(stored, value.tolist())
    if (fields := fields_of(value)) is not None:
        if not isinstance(stored, dict) or (stored := stored.get(name_of(value))) is None:
            return False
        hidden = {field.name for field in _declared(value)}  # format 1 has those too
        hidden = (hidden | {name for name in stored if name.startswith("_")}) - fields.keys()
        stored = {name: item for name, item in stored.items() if name not in hidden}
        gained = _at_default(value).difference(stored)
        value = {name: item for name, item in fields.items() if name not in gained}
    if isinstance(value, Mapping) and isinstance(stored, dict) and stored.keys() == value.keys():
        return all(still_describes(stored[key], value[key]) for key in stored)
    if isinstance(value, list | tuple) and isinstance(stored, list) and len(stored) == len(value):
        return all(map(still_describes, stored, value))
    return False


def label_of(value: Any) -> str:
    """What stands for an object on the grid. Seeds follow from it, so defaults are left out."""
    text = _as_code(value, _DEPTH)
    if len(text) <= _LONGEST_LABEL:
        return text
    return f"{text[: _LONGEST_LABEL - 20]}...{_hash(text)}"


def _as_code(value: Any, depth: int) -> str:
    def listed(items: Any, named: Mapping[Any, Any]) -> str:
        parts = [_as_code(item, depth - 1) for item in items]
        parts += [f"{name}={_as_code(item, depth - 1)}" for name, item in named.items()]
        return ", ".join(parts)

    if not depth:
        return "..."
    if is_plain(value):
        return repr(plain(value))
    if _is_graph(value):  # Seeds follow from this text, and renaming the nodes keeps them.
        return str(describe(value)).partition(_LABELLED)[0]
    if isinstance(value, functools.partial):
        return f"{_as_code(value.func, depth)}({listed(value.args, value.keywords)})"
    if (fields := fields_of(value)) is not None:
        left_out = _at_default(value)
        given = {name: item for name, item in fields.items() if name not in left_out}
        return f"{type(value).__name__}({listed((), given)})"
    if isinstance(value, FixedArray):
        return f"{type(value).__name__}({_as_code(value.values, depth)})"
    if isinstance(value, Mapping):
        return f"dict({listed((), value)})"
    if isinstance(value, list | tuple | np.ndarray) and len(value) <= _MOST_ITEMS:
        return f"[{listed(value, {})}]"
    return str(getattr(value, "__name__", None) or describe(value))
