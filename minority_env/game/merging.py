"""Carries any cohort's agents into a cohort of another size, or into one for another game.

Spawning both from one seed shows which parts depend on the size or the game, and along which axes.
Only one of the two may change at a time, or an axis of states could pass for one of agents.
"""

import copy
import pickle
import random
from dataclasses import dataclass, field
from types import NoneType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from minority_env import lanes


class Versions(NamedTuple):
    """A cohort, or one part of it."""

    carried: Any
    new: Any
    before: Any
    """Newly spawned as `carried` was."""
    after: Any
    """Spawned as `new` was, but from the seed of `before`."""

    def at(self, key: Any) -> "Versions":
        return Versions(*(each[key] for each in self))

    def is_setting(self) -> bool:
        """Whether it follows from the size or the game, and is neither drawn nor learned."""
        carried, new, before, after = self
        return _same(carried, before) and _same(new, after) and not _same(before, after)


@dataclass
class Merger:
    """Carries the first `kept` of `old_n` agents of the policy `name` into a cohort of `new_n`."""

    name: str
    old_n: int
    new_n: int
    kept: int
    _done: dict[int, Any] = field(default_factory=dict)  # so that shared parts stay shared

    def merged(self, part: Versions, path: str = "cohort") -> Any:
        """`part.new`, with what the agents of `part.carried` have learned. Both may be changed."""
        carried, new, before, after = part
        if id(carried) in self._done:
            return self._done[id(carried)]
        if hasattr(type(carried), "is_scratch") and carried.is_scratch:
            return new
        kind = type(carried) if len(set(map(type, part))) == 1 else NoneType
        if issubclass(kind, np.ndarray) and carried.ndim:
            self._done[id(carried)] = new if part.is_setting() else self._array(part, path)
            return self._done[id(carried)]
        if _is_generator(carried) or (self.old_n == self.new_n and _same(before, after)):
            return carried
        if issubclass(kind, tuple | list) and len(set(map(len, part))) == 1:
            names = getattr(carried, "_fields", range(len(carried)))
            items = [self.merged(part.at(at), f"{path}.{name}") for at, name in enumerate(names)]
            return tuple.__new__(kind, items) if issubclass(kind, tuple) else items
        if _same(before, after):
            return carried
        if part.is_setting():
            return new
        if issubclass(kind, tuple | list | dict) and len(before) != len(after):
            return self._items(part, path)
        if getattr(carried, "shape", None) != getattr(new, "shape", None):
            raise self._refusal(path)
        if issubclass(kind, dict) or (kind is not NoneType and hasattr(carried, "__dict__")):
            return self._entries(part, path)
        same_agents = self.old_n == self.new_n and type(before) is type(after)
        if same_agents or np.isscalar(carried) or hasattr(carried, "shape"):
            return carried
        raise self._refusal(path)

    def _entries(self, part: Versions, path: str) -> Any:
        """Those of a dict, or an object's attributes."""
        self._done[id(part.carried)] = part.carried
        entries = Versions(*(each if isinstance(each, dict) else vars(each) for each in part))
        for key in [key for key in entries.carried if all(key in each for each in entries)]:
            entries.carried[key] = self.merged(entries.at(key), f"{path}.{key}")
        return part.carried

    def _items(self, part: Versions, path: str) -> Any:
        """A sequence or dict with an item for each agent."""
        carried, new = part[:2]
        if list(map(len, part)) != [self.old_n, self.new_n] * 2:
            raise self._refusal(path)
        if not isinstance(carried, dict):
            return carried[: self.kept] + new[self.kept :]
        new.update({key: carried[key] for key in list(new)[: self.kept] if key in carried})
        return new

    def _array(self, part: Versions, path: str) -> Any:
        carried, new, before, after = part
        sizes = self.old_n, self.new_n
        blocks = lanes.blocks_for(self.old_n), lanes.blocks_for(self.new_n)
        if before.dtype != after.dtype and before.dtype.kind not in "SU":
            raise self._refusal(path)
        if carried.dtype != new.dtype:  # a plain cohort may have replaced integers with floats
            new = new.astype(np.result_type(carried, new))
        source, target = carried, new
        if isinstance(carried, lanes.Blocks) and before.shape[-2:-1] + after.shape[-2:-1] == blocks:
            source, target = map(lanes.from_blocks, (carried, new), sizes)
        elif before.shape == after.shape:
            return carried
        if source.ndim != target.ndim:
            raise self._refusal(path)
        lengths = list(zip(source.shape, target.shape, strict=True))
        if blocks[0] != blocks[1] and lengths[-1] == blocks != sizes and new.dtype == np.int64:
            bits = lanes.unpack(new)
            bits[..., : self.kept] = lanes.unpack(carried)[..., : self.kept]
            return np.ascontiguousarray(lanes.pack(bits.reshape(*new.shape, lanes.LANES)))
        if any(old != now and (old, now) != sizes for old, now in lengths):
            raise self._refusal(path)
        index = tuple(slice(self.kept if old != now else None) for old, now in lengths)
        new.flags.writeable = True
        target[index] = source[index]
        return new

    def _refusal(self, path: str) -> ValueError:
        if self.old_n == self.new_n:
            cause = "does not fit it: keep the memory, delay, payoff and resources as they were"
        else:
            cause = "cannot be cut or extended agent by agent: keep the number of agents"
        return ValueError(
            f"{self.name}'s agents cannot be carried into this game, because {path} {cause}, "
            f"or give {self.name} a carried_on method of its own"
        )


def copy_with_new_draws(cohort: Any, rng: np.random.Generator) -> Any:
    """A deep copy. Generators that it holds are seeded anew, or all copies would draw alike."""
    copies: dict[int, Any] = {}
    twin = copy.deepcopy(cohort, copies)
    for generator in filter(_is_generator, copies.values()):
        seed = int(rng.integers(2**32))
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(seed).state
        else:
            (getattr(generator, "manual_seed", None) or generator.seed)(seed)
    return twin


def _is_generator(part: Any) -> bool:
    """NumPy's, Python's or PyTorch's."""
    known = np.random.Generator | np.random.RandomState | random.Random
    return isinstance(part, known) or hasattr(type(part), "manual_seed")


def _same(first: Any, second: Any) -> bool:
    if hasattr(type(first), "detach") and type(first) is type(second) and hasattr(first, "shape"):
        return bool(first.shape == second.shape and first.equal(second))  # tensors' pickles differ
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray) and first.dtype != object:
        return np.array_equal(first, second, equal_nan=first.dtype.kind == "f")
    try:
        return bool(first is second or cloudpickle.dumps(first) == cloudpickle.dumps(second))
    except (pickle.PicklingError, TypeError):
        return False
