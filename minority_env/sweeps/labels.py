"""A label is the short text that stands for an object on the grid, and reads as its code does.

Seeds follow from labels, so a release must not change one. That is why a label names no module,
and leaves out the fields that have their default values.
"""

import functools
from collections.abc import Iterable, Mapping

import numpy as np

from minority_env._support.fixed import FixedArray
from minority_env.sweeps.descriptions import (
    MAX_DEPTH,
    MAX_ITEMS,
    describe,
    describe_without_node_labels,
    fields_at_default,
    fields_of,
    may_be_graph,
    short_hash,
)
from minority_env.sweeps.values import is_plain, plain

_LONGEST_LABEL = 100
_KEPT_OF_A_LONGER_ONE = 80


def label_of(value: object) -> str:
    """Return the label of an object, such as "Classical(n=31, strategies=3)"."""
    text = _as_code(value, MAX_DEPTH)
    if len(text) <= _LONGEST_LABEL:
        return text
    return f"{text[:_KEPT_OF_A_LONGER_ONE]}...{short_hash(text)}"


def _as_code(value: object, depth: int) -> str:
    if depth == 0:
        return "..."
    if is_plain(value):
        return repr(plain(value))
    if may_be_graph(value):  # Renaming a graph's nodes keeps its seeds.
        return describe_without_node_labels(value)
    if isinstance(value, functools.partial):
        return f"{_as_code(value.func, depth)}({_as_arguments(value.args, value.keywords, depth)})"
    if (fields := fields_of(value)) is not None:
        left_out = fields_at_default(value)
        given = {name: item for name, item in fields.items() if name not in left_out}
        return f"{type(value).__name__}({_as_arguments((), given, depth)})"
    if isinstance(value, FixedArray):
        return f"{type(value).__name__}({_as_code(value.values, depth)})"
    if isinstance(value, Mapping):
        return f"dict({_as_arguments((), value, depth)})"
    if isinstance(value, list | tuple | np.ndarray) and len(value) <= MAX_ITEMS:
        return f"[{_as_arguments(value, {}, depth)}]"
    return str(getattr(value, "__name__", None) or describe(value))


def _as_arguments(positional: Iterable[object], keywords: Mapping[str, object], depth: int) -> str:
    parts = [_as_code(item, depth - 1) for item in positional]
    parts += [f"{name}={_as_code(item, depth - 1)}" for name, item in keywords.items()]
    return ", ".join(parts)
