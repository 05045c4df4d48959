"""Keeps the references between a cohort's parts whole when some of the parts are replaced.

An optimiser that `spawn` has just made holds the weights of the network that `spawn` made. If that
network gives way to a carried one, the optimiser must get the carried weights, or it would train a
network that nobody plays.
"""

import functools
from collections import deque
from collections.abc import Iterable, Mapping
from enum import Enum
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value")

# Any two cohorts may hold the very same one of these, so it belongs to neither.
_CONSTANTS = int, float, str, bytes, np.generic, Enum, type, FunctionType, ModuleType, type(None)
_CONTAINERS = list, tuple, deque, dict, set, np.ndarray


def attributes_of(holder: object) -> dict[str, object]:
    """Return an object's attributes by name, with those in the slots of all its classes."""
    state = object.__getstate__(holder)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, None)
    return {**(in_dict or {}), **(in_slots or {})}


class Links:
    """Notes which objects give way to which, and then makes all references follow.

    Args:
        untouchable: This object, and all that it holds, is never replaced or changed. It is for
            the policy and the game, which outlive the cohorts that refer to them.
    """

    def __init__(self, untouchable: object) -> None:
        # Objects are known by their ids, so each is kept alive beside its id.
        self._untouchable = _reachable_from(untouchable)
        self._replacements: dict[int, tuple[object, object]] = {}
        self._pairs: deque[tuple[object, object]] = deque()
        self._relinked: dict[int, tuple[object, Any]] = {}

    def replace(self, *originals: object, by: object) -> None:
        """Note that `originals` give way to `by`. The first note on an object holds."""
        for original in originals:
            if self._is_replaceable(original):
                self._replacements.setdefault(id(original), (original, by))

    def pair(self, discarded: object, kept: object) -> None:
        """Note that `discarded` gives way to `kept`, and so does all that it holds."""
        self._pairs.append((discarded, kept))

    def pair_contents(self) -> None:
        """Replace each thing in a discarded object by what is in the same place in the kept one."""
        while self._pairs:
            discarded, kept = self._pairs.popleft()
            is_open = self._is_replaceable(discarded) and id(discarded) not in self._replacements
            if is_open and type(discarded) is type(kept):
                if not isinstance(discarded, tuple):  # A tuple is rebuilt from its items.
                    self.replace(discarded, by=kept)
                counterparts = _contents(kept)
                for place, item in _contents(discarded).items():
                    self.pair(item, counterparts.get(place))

    def replacement_of(self, original: object) -> object:
        """Return the object that `original` gives way to, which is itself if it stays."""
        if id(original) in self._replacements:
            return self._replacements[id(original)][1]
        return original

    def is_replaced(self, original: object) -> bool:
        """Tell whether `original` gives way to another object."""
        return self.replacement_of(original) is not original

    def are_replaced_alike(self, first: object, second: object) -> bool:
        """Tell whether two objects give way to the same one."""
        return self.is_replaced(first) and self.replacement_of(first) is self.replacement_of(second)

    def relink(self, value: Value) -> Value:
        """Return the replacement of `value`, with the replacement of all that it holds."""
        current: Any = self.replacement_of(value)
        if isinstance(current, _CONSTANTS) or id(current) in self._untouchable:
            return value
        if id(current) not in self._relinked:
            self._relinked[id(current)] = current, current  # It may hold itself.
            self._relinked[id(current)] = current, self._relink_contents(current)
        relinked: Value = self._relinked[id(current)][1]
        return relinked

    def _relink_contents(self, holder: object) -> object:
        """Change `holder` in place, or rebuild it if it is of a kind that cannot be changed."""
        if isinstance(holder, MethodType) and self._any_changes([holder.__self__]):
            return MethodType(holder.__func__, self.relink(holder.__self__))
        if type(holder) is functools.partial:
            call = holder.func, holder.args, holder.keywords
            if self._any_changes(call):
                function, arguments, keywords = self.relink(call)
                return functools.partial(function, *arguments, **keywords)
        if isinstance(holder, tuple) and self._any_changes(holder):
            return tuple.__new__(type(holder), map(self.relink, holder))

        if isinstance(holder, list | deque) and self._any_changes(holder):
            items = list(map(self.relink, holder))
            holder.clear()
            holder.extend(items)
        elif isinstance(holder, set) and self._any_changes(holder):
            members = set(map(self.relink, holder))
            holder.clear()
            holder.update(members)
        elif isinstance(holder, dict) and self._any_changes([*holder, *holder.values()]):
            entries = {self.relink(key): self.relink(item) for key, item in holder.items()}
            holder.clear()
            holder.update(entries)
        for name, attribute in attributes_of(holder).items():
            if self.relink(attribute) is not attribute:
                object.__setattr__(holder, name, self.relink(attribute))
        return holder

    def _any_changes(self, items: Iterable[object]) -> bool:
        """Relink every one of `items`, and tell whether any has become another object."""
        changes = [self.relink(item) is not item for item in items]
        return any(changes)

    def _is_replaceable(self, value: object) -> bool:
        """Tell whether `value` belongs to a cohort, and can hold what its agents have learned."""
        if isinstance(value, _CONSTANTS) or id(value) in self._untouchable:
            return False
        has_attributes = hasattr(value, "__dict__") or hasattr(value, "__slots__")
        return has_attributes or isinstance(value, _CONTAINERS)


def _contents(holder: object) -> Mapping[object, object]:
    """Return what an object holds, by its place there: an index, a key or an attribute's name."""
    contents: dict[object, object] = {}
    if isinstance(holder, list | tuple | deque):
        contents.update(enumerate(holder))
    elif isinstance(holder, dict):
        contents.update((("key", key), item) for key, item in holder.items())
    contents.update(attributes_of(holder).items())
    return contents


def _reachable_from(start: object) -> dict[int, object]:
    """Return `start` and all that it holds, however deep, by id."""
    found: dict[int, object] = {}
    waiting = [start]
    while waiting:
        value = waiting.pop()
        if not isinstance(value, _CONSTANTS) and id(value) not in found:
            found[id(value)] = value
            waiting.extend(_contents(value).values())
    return found
