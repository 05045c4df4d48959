"""Joins the memories of several cohorts into one for a single call, and parts them again.

Such a memory is an array or a tensor, or a tuple, list or dict of memories. The arrays are joined
along their first axis.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np

from minority_env.envs.answers import is_tensor

Array: TypeAlias = Any
"""A NumPy array or a PyTorch tensor. PyTorch may not be installed."""


def joined(memories: Sequence[object]) -> object:
    """Return a copy of these memories as one. They must all have the same `form_of`."""
    return _for_each_array(_concatenate, *memories)


def part_of(memory: object, index: int, count: int) -> object:
    """Return a copy of the part with this `index`, of a memory that joins `count` memories."""

    def part(array: Array) -> Array:
        length = len(array) // count
        return _concatenate(array[index * length : (index + 1) * length])

    return _for_each_array(part, memory)


def form_of(memory: object) -> Hashable:
    """Return all that two memories must share, so that joining them changes neither."""
    return repr(_for_each_array(lambda array: (array.dtype, array.shape, array.device), memory))


def require_row_for_each(memory: object, agents: int) -> None:
    """Refuse a memory that could not be parted among the agents."""

    def check(array: Array) -> None:
        is_array = isinstance(array, np.ndarray) or is_tensor(array)
        if not (is_array and array.shape[:1] == (agents,)):
            found = f"the shape {tuple(array.shape)}" if is_array else f"{array!r:.80}"
            raise ValueError(
                f"with rowwise=True, the memory of {agents} agents must be an array or a tensor "
                f"with {agents} rows, or a tuple, list or dict of those, but it holds {found}: "
                "put the agents on the first axis, or leave rowwise out"
            )

    _for_each_array(check, memory)


def _for_each_array(function: Callable[..., object], *memories: Any) -> object:
    """Call `function` with the arrays that have the same place in each memory.

    Return the results, nested as the memories are.
    """
    first = memories[0]
    if type(first) is dict:
        return {key: _for_each_array(function, *(each[key] for each in memories)) for key in first}
    if type(first) in (tuple, list):
        places = zip(*memories, strict=True)
        return type(first)(_for_each_array(function, *parts) for parts in places)
    return function(*memories)


def _concatenate(*arrays: Array) -> Array:
    """Return the arrays end to end, in new memory."""
    if is_tensor(arrays[0]):
        import torch

        return torch.cat(arrays).detach()
    return np.concatenate(arrays)
