"""A description is JSON for a setting or an object on the grid, the same in every process.

A store keeps the descriptions, and compares them on resuming. They name no module, so a class may
move. A release must not change how a value is described.
"""

import argparse
import dataclasses
import functools
import hashlib
import inspect
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from enum import Enum
from numbers import Real
from pathlib import PurePath
from types import SimpleNamespace
from typing import Protocol, TypeAlias, TypeGuard

import numpy as np

from minority_env._support.fixed import FixedArray
from minority_env.game.graphs import Graph
from minority_env.game.rules import Game
from minority_env.sweeps.values import Value, plain

Json: TypeAlias = "Value | list[Json] | dict[str, Json]"

MAX_DEPTH = 8
"""Containers are opened to this depth."""
MAX_ITEMS = 1000
"""Beyond this many items of a list or an array, a hash stands for them."""

_BEFORE_NODE_LABELS = " with labels "


class _NetworkxGraph(Protocol):
    graph: dict[str, object]

    def nodes(self, data: bool) -> Iterable[object]: ...
    def edges(self, data: bool) -> Iterable[object]: ...


def name_of(value: object) -> str:
    """Return the name of a function or a class, or else that of the value's class."""
    if isinstance(value, functools.partial):
        return name_of(value.func)
    return str(getattr(value, "__qualname__", type(value).__qualname__))


def short_hash(content: object) -> str:
    """Return "#" and 16 digits that follow from these bytes, or from the `repr` of the rest."""
    data = content if isinstance(content, bytes) else repr(content).encode()
    return "#" + hashlib.sha256(data).hexdigest()[:16]


def is_networkx_graph(value: object) -> TypeGuard[_NetworkxGraph]:
    """Say whether `value` is a graph of networkx's, without importing that."""
    return hasattr(type(value), "is_multigraph")


def may_be_graph(value: object) -> bool:
    """Say whether `value` is a `Graph`, a graph of networkx's or a sparse matrix."""
    return type(value) is Graph or is_networkx_graph(value) or hasattr(type(value), "tocoo")


def fields_of(value: object) -> dict[str, object] | None:
    """Return the fields of a namespace or those that a dataclass shows, or None for the rest."""
    if isinstance(value, SimpleNamespace | argparse.Namespace):
        return vars(value)
    if isinstance(value, type) or not dataclasses.is_dataclass(value):
        return None
    shown = [field.name for field in dataclasses.fields(value) if field.repr]
    if isinstance(value, Game) and value.states != value.sides**value.memory:
        shown.append("states")
    return {name: getattr(value, name, None) for name in shown}


def fields_at_default(value: object) -> set[str]:
    """Return the names of a dataclass's fields that have their default values."""
    cls: type = type(value)
    return {
        field.name
        for field in _declared_fields(value)
        if describe(getattr(value, field.name, None)) == describe(_default(cls, field))
    }


def _declared_fields(value: object) -> "tuple[dataclasses.Field[object], ...]":
    return dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()


@functools.lru_cache(1024)
def _default(cls: type, field: "dataclasses.Field[object]") -> object:
    if cls is Game and field.name == "memory":
        return Game(1).memory  # The signature's default is None, which stands for this.
    if callable(field.default_factory):
        return field.default_factory()
    # A class with an `__init__` of its own, such as `Game`, declares its defaults there.
    initializer = inspect.getattr_static(cls, "__init__")
    parameter = inspect.signature(initializer).parameters.get(field.name)
    return field.default if parameter is None else parameter.default


def describe(value: object, depth: int = MAX_DEPTH) -> Json:
    """Return `value` as JSON. A function gives its name, and an unknown object its class's."""
    if value is None or isinstance(value, str | int | float | np.bool_ | np.integer | np.floating):
        simple = plain(value)
        if isinstance(simple, float) and not math.isfinite(simple):
            return str(simple)
        return simple
    if isinstance(value, Enum | PurePath | range):
        return str(value)
    if may_be_graph(value):
        with suppress(ValueError):  # A matrix may be no graph.
            graph = Graph(value)
            return _describe_edges(graph) + _describe_node_labels(graph)
    if isinstance(value, FixedArray):
        return {name_of(value): describe(value.values, depth)}
    if isinstance(value, np.ndarray):
        if value.size > MAX_ITEMS and not value.dtype.hasobject:
            return f"array {value.shape} {short_hash(value.tobytes())}"
        return describe(value.tolist() if value.ndim else [value.item()], depth)
    if depth > 0:
        if (fields := fields_of(value)) is not None:
            return {name_of(value): describe(fields, depth)}
        if isinstance(value, Mapping):
            items = itertools.islice(value.items(), MAX_ITEMS)
            return {str(describe(key, 1)): describe(item, depth - 1) for key, item in items}
        if isinstance(value, Set):
            ordered = sorted(value, key=lambda item: str(describe(item, depth - 1)))
            return _describe_items(ordered, depth - 1)
        if isinstance(value, list | tuple):
            return _describe_items(value, depth - 1)
    return f"<{name_of(value)}>"


def describe_without_node_labels(graph: object) -> str:
    """Describe a graph by its edges alone."""
    return str(describe(graph)).partition(_BEFORE_NODE_LABELS)[0]


def _describe_edges(graph: Graph) -> str:
    edges = graph.edges
    return f"Graph(n={graph.n}, arrows={len(edges)}, {short_hash(edges.tobytes())})"


def _describe_node_labels(graph: Graph) -> str:
    """Labels decide how `watch` is matched to `graph`, so they are part of the game."""
    if graph.labels is None or graph.labels == range(graph.n):
        return ""
    return _BEFORE_NODE_LABELS + short_hash([describe(label) for label in graph.labels])


def _describe_items(items: Sequence[object], depth: int) -> Json:
    descriptions = [describe(item, depth) for item in items[:MAX_ITEMS]]
    rest = [item if isinstance(item, str | Real) else None for item in items[MAX_ITEMS:]]
    if rest:
        descriptions.append(f"and {len(rest)} more {short_hash(rest)}")
    return descriptions


def still_describes(stored: Json, value: object) -> bool:
    """Say whether `stored` describes `value`, now or as an earlier release would have."""
    if stored in (describe(value), f"<{name_of(value)}>"):
        return True
    if may_be_graph(value):  # Stores of 0.3.0 and before do not describe a graph's labels.
        return stored == describe_without_node_labels(value)
    if isinstance(value, np.ndarray) and isinstance(stored, list):
        return still_describes(stored, value.tolist())
    if (fields := fields_of(value)) is not None:
        stored_fields = stored.get(name_of(value)) if isinstance(stored, dict) else None
        return isinstance(stored_fields, dict) and _fields_agree(stored_fields, fields, value)
    if isinstance(value, Mapping) and isinstance(stored, dict) and stored.keys() == value.keys():
        return all(still_describes(stored[key], value[key]) for key in stored)
    if isinstance(value, list | tuple) and isinstance(stored, list) and len(stored) == len(value):
        return all(map(still_describes, stored, value))
    return False


def _fields_agree(stored: dict[str, Json], fields: dict[str, object], owner: object) -> bool:
    """Compare the fields, but not those that are now hidden, or that are new and at default."""
    declared = {field.name for field in _declared_fields(owner)}
    private = {name for name in stored if name.startswith("_")}
    hidden = (declared | private) - fields.keys()  # Format 1 described these too.
    gained = fields_at_default(owner) - stored.keys()
    return still_describes(
        {name: item for name, item in stored.items() if name not in hidden},
        {name: item for name, item in fields.items() if name not in gained},
    )
