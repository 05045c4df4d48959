"""Carries a cohort's agents into a cohort of another size, or into one for another game."""

import copy
import random
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from minority_env import checks, lanes

Class = TypeVar("Class", bound=type)


@dataclass(frozen=True, kw_only=True)
class Parts:
    """Decorates a cohort's class, and names each of its fields or attributes once.

    Its agents can then be resized, and carried into another game or one with a delay.

    Attributes:
        per_agent: What each agent has drawn or learned: an array or a list with the agents along
            its first axis, `lanes.Blocks`, or an object with `Parts` of its own.
        shared: What is carried on whole, such as one network for all.
        anew: What `spawn` makes again: settings, room to work in, and notes on actions that wait
            for a delayed reward.
    """

    per_agent: Collection[str] = ()
    shared: Collection[str] = ()
    anew: Collection[str] = ()

    def __post_init__(self) -> None:
        for kind, names in vars(self).items():
            if isinstance(names, str):
                raise TypeError(f"{kind} takes a list of names, such as [{names!r}]")

    def __call__(self, cls: Class) -> Class:
        cls._parts = self  # type: ignore[attr-defined]
        return cls


def _parts_of(cohort: Any) -> dict[str, Any]:
    if hasattr(type(cohort), "_fields"):
        return dict(zip(cohort._fields, cohort, strict=True))
    slots = {name: getattr(cohort, name, None) for name in getattr(type(cohort), "__slots__", ())}
    return slots | getattr(cohort, "__dict__", {})


@dataclass(frozen=True)
class Move:
    """Of the first `kept` of `old_n` agents of the policy `name`, into a cohort of `new_n`."""

    name: str
    old_n: int
    new_n: int
    kept: int
    same_actions: bool
    same_states: bool

    def carried(self, old: Any, new: Any, path: str = "the cohort") -> Any:
        """`new`, with what the agents of `old` have learned. Both may be changed."""
        if not hasattr(type(old), "_parts"):
            raise self._refusal(
                f"{path}, a {type(old).__name__}, does not declare its parts. Decorate its class "
                "with @Parts(per_agent=[...], shared=[...], anew=[...])"
            )
        if type(old) is not type(new) or not self.same_actions:
            raise self._refusal(
                "they learned another game: keep graph, watch and resources as they were"
            )
        parts, before, after = type(old)._parts, _parts_of(old), _parts_of(new)
        named = [*parts.per_agent, *parts.shared, *parts.anew]
        for name in before.keys() | named:
            if named.count(name) != 1 or name not in before.keys() & after.keys():
                raise self._refusal(
                    f"{type(old).__name__}'s Parts must name once each part that spawn makes, and "
                    f"no other: see {name!r}"
                )
        changes = {name: self._each(before[name], after[name], name) for name in parts.per_agent}
        changes |= {name: self._whole(before[name], after[name], name) for name in parts.shared}
        if isinstance(new, tuple):
            return new._replace(**changes)  # type: ignore[attr-defined]
        for name, part in changes.items():
            object.__setattr__(new, name, part)
        return new

    def _each(self, old: Any, new: Any, name: str) -> Any:
        if isinstance(old, lanes.Blocks):
            if old.shape[:-2] != new.shape[:-2]:
                raise self._misfit(name)
            lanes.from_blocks(new, self.kept)[...] = lanes.from_blocks(old, self.kept)
            return new
        if isinstance(old, list) and (len(old), len(new)) == (self.old_n, self.new_n):
            return [self._whole(item, new[0], name) for item in old[: self.kept]] + new[self.kept :]
        if not isinstance(old, list | np.ndarray):
            return self.carried(old, new, name)
        rest = np.shape(old)[1:]
        if (np.shape(old), np.shape(new)) != ((self.old_n, *rest), (self.new_n, *rest)):
            raise self._misfit(name)
        return np.concatenate([old[: self.kept], new[self.kept :]])

    def _whole(self, old: Any, new: Any, name: str) -> Any:
        if hasattr(old, "shape") and hasattr(new, "shape"):
            fits = old.shape == new.shape
        else:  # nothing tells whether a dict or a network depends on the states
            fits = self.same_states or np.isscalar(old)
        if not fits:
            raise self._misfit(name)
        return old

    def _misfit(self, name: str) -> ValueError:
        return self._refusal(
            f"{name} does not fit. Keep the memory and resources as they were, and declare as "
            "per_agent just the parts that have the agents along their first axis"
        )

    def _refusal(self, cause: str) -> ValueError:
        return checks.CannotPlay(
            f"{self.name}'s agents cannot be carried into this game, because {cause}, "
            f"or give {self.name} a carried_on method of its own"
        )


def copy_with_new_draws(cohort: Any, rng: np.random.Generator) -> Any:
    """A deep copy. Generators that it holds are seeded anew, or all copies would draw alike."""
    copies: dict[int, Any] = {}
    copied = copy.deepcopy(cohort, copies)
    for generator in filter(_is_generator, copies.values()):
        seed = int(rng.integers(2**32))
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(seed).state
        else:
            (getattr(generator, "manual_seed", None) or generator.seed)(seed)
    return copied


def _is_generator(part: Any) -> bool:
    """NumPy's, Python's or PyTorch's."""
    known = np.random.Generator | np.random.RandomState | random.Random
    return isinstance(part, known) or hasattr(type(part), "manual_seed")
