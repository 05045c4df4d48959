"""Carries any cohort's agents into a cohort of another size, or one for another game.

Spawning both from one seed shows which parts depend on the size or the game, and along which axes.
"""

import pickle
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from minority_env import lanes


def merged(
    name: str, *, carried: Any, new: Any, before: Any, after: Any, sizes: tuple[int, int, int]
) -> Any:
    """`new`, with what the first agents of `carried` have learned. Both may be changed.

    Args:
        before, after: Newly spawned from one seed, as `carried` and as `new` were.
        sizes: The agents in `carried`, those in `new`, and how many to carry over.
    """
    old_n, new_n, kept = sizes
    done: dict[int, Any] = {}

    def merge(path: str, *parts: Any) -> Any:
        carried, new, before, after = parts
        if id(carried) in done:  # shared parts stay shared
            return done[id(carried)]
        same_kind = all(type(part) is type(carried) for part in parts)
        if same_kind and isinstance(carried, np.ndarray) and carried.ndim:
            done[id(carried)] = merge_arrays(path, *parts)
            return done[id(carried)]
        if kept == old_n == new_n and _same(before, after):
            return carried
        if same_kind and isinstance(carried, list) and list(map(len, parts[:2])) == [old_n, new_n]:
            return carried[:kept] + new[kept:]
        if same_kind and isinstance(carried, tuple | list) and len(set(map(len, parts))) == 1:
            names = getattr(carried, "_fields", range(len(carried)))
            items = [merge(f"{path}.{at}", *each) for at, *each in zip(names, *parts, strict=True)]
            return items if isinstance(carried, list) else tuple.__new__(type(carried), items)
        if _same(before, after):
            return carried
        if _same(carried, before):  # a setting
            return new
        if same_kind and (isinstance(carried, dict) or hasattr(carried, "__dict__")):
            done[id(carried)] = carried
            entries = [part if isinstance(part, dict) else vars(part) for part in parts]
            for key in [key for key in entries[0] if all(key in each for each in entries)]:
                entries[0][key] = merge(f"{path}.{key}", *(each[key] for each in entries))
            if not hasattr(carried, "shape"):
                return carried
        elif np.isscalar(carried) or (old_n == new_n and not hasattr(carried, "shape")):
            return carried
        if getattr(carried, "shape", 0) == getattr(new, "shape", 1):
            return carried
        raise _refusal(name, path)

    def merge_arrays(path: str, carried: Any, new: Any, before: Any, after: Any) -> Any:
        if not _same(before, after) and _same(carried, before):  # a setting
            return new
        target, source = new, carried
        blocks = lanes.blocks_for(old_n), lanes.blocks_for(new_n)
        if isinstance(carried, lanes.Blocks) and (carried.shape[-2], new.shape[-2]) == blocks:
            target, source = lanes.from_blocks(new, new_n), lanes.from_blocks(carried, old_n)
        lengths = list(zip(source.shape, target.shape, strict=True))
        if source.shape == target.shape and (kept == old_n or (old_n, new_n) not in lengths):
            return carried
        if blocks[0] != blocks[1] and lengths[-1] == blocks and carried.dtype == np.int64:
            return _merged_words(carried, new, kept)
        if any(old != now and (old, now) != (old_n, new_n) for old, now in lengths):
            raise _refusal(name, path)
        index = tuple(slice(kept if pair == (old_n, new_n) else None) for pair in lengths)
        new.flags.writeable = True
        target[index] = source[index]
        return new

    return merge("cohort", carried, new, before, after)


def _merged_words(carried: NDArray[np.int64], new: NDArray[np.int64], kept: int) -> Any:
    bits = lanes.unpack(new)
    bits[..., :kept] = lanes.unpack(carried)[..., :kept]
    return np.ascontiguousarray(lanes.pack(bits.reshape(*new.shape, lanes.LANES)))


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second, equal_nan=first.dtype.kind == "f")
    try:
        return bool(first is second or cloudpickle.dumps(first) == cloudpickle.dumps(second))
    except (pickle.PicklingError, TypeError):
        return False


def _refusal(name: str, path: str) -> ValueError:
    return ValueError(
        f"{name}'s agents cannot be carried into this game, because {path} would change in more "
        "than its number of agents: keep the memory, the delay and the resources as they were, "
        f"or give {name} a carried_on method of its own"
    )
