"""Lets a cohort declare its parts, so that its agents can be carried into another cohort."""

import sys
from collections import Counter
from collections.abc import Collection, Sized
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray

from minority_env import checks, lanes
from minority_env.game.links import Links, attributes_of

if TYPE_CHECKING:
    import torch

Class = TypeVar("Class", bound=type)
Holder = TypeVar("Holder")
Array: TypeAlias = "NDArray[np.generic] | torch.Tensor"


@dataclass(frozen=True, kw_only=True)
class Parts:
    """Decorates a cohort's class, and names each of its fields or attributes once.

    Its agents can then be resized, and carried into another game or one with a delay. A part that
    refers to another, as an optimiser does to a network's weights, refers to it afterwards too.

    Attributes:
        per_agent: What each agent has drawn or learned: an array, a tensor or a list with the
            agents along its first axis, `lanes.Blocks`, or an object with `Parts` of its own.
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


@dataclass
class Transfer:
    """Puts what the first `kept` agents of an old cohort have learned into a new cohort.

    Attributes:
        policy_name: The name by which errors call the policy.
        old_n: The number of agents in the old cohort.
        new_n: The number of agents in the new cohort.
        kept: The number of agents who are carried on. The others stay as they were spawned.
        replaced: Those of the first `kept` agents who stay as they were spawned too.
        same_actions: Whether the old and the new game have the same actions.
        same_states: Whether the two games have the same number of states.
        links: The objects that give way to others, so that references to them can follow.
    """

    policy_name: str
    old_n: int
    new_n: int
    kept: int
    replaced: list[int]
    same_actions: bool
    same_states: bool
    links: Links
    _made_anew: list[tuple[str, object]] = field(default_factory=list, init=False)

    def carry(self, old: object, new: Holder) -> Holder:
        """Return `new` with the carried parts of `old`. Both cohorts may be changed."""
        merged = self._merge(old, new, "the cohort")
        self.links.pair_contents()
        for name, part in self._made_anew:
            if self.links.is_replaced(part):
                raise self._fault(
                    f"{name} is declared anew, but a carried part holds the very same object. "
                    "Declare the two alike, or let spawn make a copy for each"
                )
        return self.links.relink(merged)

    def _merge(self, old: object, new: Holder, name: str) -> Holder:
        """Give `new`, which is the cohort or a part with `Parts` of its own, the carried parts."""
        parts = self._declared_parts(old, new, name)
        before, after = _parts_of(old), _parts_of(new)
        carried = {}
        for part in parts.per_agent:
            carried[part] = self._resize(before[part], after.get(part), part)
        for part in parts.shared:
            self._check_fit(before[part], after.get(part), part)
            self.links.pair(discarded=after.get(part), kept=before[part])
            carried[part] = before[part]
        self._made_anew += [(part, after[part]) for part in parts.anew if part in after]

        merged = _with_parts(new, carried)
        self.links.replace(old, new, by=merged)
        return merged

    def _declared_parts(self, old: object, new: object, name: str) -> Parts:
        """Return the `Parts` of `old`, after checking that they account for all that it holds."""
        class_name = type(old).__name__
        parts: Parts | None = getattr(type(old), "_parts", None)
        if parts is None:
            raise self._fault(
                f"{name}, a {class_name}, does not declare its parts. A cohort needs "
                "@Parts(per_agent=[...], shared=[...], anew=[...]) on its class, as does a "
                "per_agent part that is no array, tensor or list. Declare them"
            )
        if type(old) is not type(new) or not self.same_actions:
            raise self._refusal(
                "they learned another game: keep graph, watch and resources as they were"
            )
        # A part that is made anew need not exist yet: `act` or `learn` may be the first to set it.
        held = _parts_of(old)
        carried = [*parts.per_agent, *parts.shared]
        mentions = Counter([*carried, *parts.anew])
        for part in [*held, *_parts_of(new), *mentions]:
            if mentions[part] != 1 or (part in carried and part not in held):
                raise self._fault(
                    f"{class_name}'s Parts must name each of its parts once, and carry only parts "
                    f"that it has: see {part!r}"
                )
        return parts

    def _resize(self, old: object, new: object, name: str) -> object:
        """Return a per-agent part with the kept agents of `old`, and the others of `new`."""
        if self.links.are_replaced_alike(old, new):  # It is a second name for another part.
            return self.links.replacement_of(old)
        if old is None and new is None:  # The agents have yet to fill it.
            return None
        if new is None:  # Only playing makes it.
            can_be_cut = isinstance(old, list) or _is_array(old)
            has_newcomers = self.kept < self.new_n or self.replaced
            if has_newcomers or not can_be_cut or isinstance(old, lanes.Blocks):
                raise self._refusal(
                    f"spawn does not make {name}, so it cannot be resized. Make it in spawn"
                )
            new = old

        joined: object
        if isinstance(old, lanes.Blocks):
            joined = self._join_blocks(old, new, name)
        elif isinstance(old, list):
            joined = self._join_lists(old, new, name)
        elif _is_array(old):
            joined = self._join_arrays(old, new, name)
        else:
            return self._merge(old, new, name)
        self.links.replace(old, new, by=joined)
        return joined

    def _join_blocks(self, old: lanes.Blocks, new: object, name: str) -> lanes.Blocks:
        if not isinstance(new, lanes.Blocks) or old.shape[:-2] != new.shape[:-2]:
            raise self._misfit(name)
        veterans = self._veterans()
        carried = lanes.from_blocks(old, self.kept)[..., veterans]
        lanes.from_blocks(new, self.kept)[..., veterans] = carried
        return new

    def _join_lists(self, old: list[object], new: object, name: str) -> list[object]:
        if not isinstance(new, list) or not self._have_a_row_each(old, new):
            raise self._misfit(name)
        joined = new[: self.new_n]
        veterans = set(self._veterans().tolist())
        for agent in range(self.new_n):
            if agent in veterans:
                self._check_fit(old[agent], new[agent], name)
                self.links.pair(discarded=new[agent], kept=old[agent])
                joined[agent] = old[agent]
            else:
                # A newcomer stays, even where a carried neighbour refers to it.
                self.links.replace(new[agent], by=new[agent])
        return joined

    def _join_arrays(self, old: Array, new: object, name: str) -> Array:
        if not _is_array(new) or old.ndim == 0 or new.ndim == 0:
            raise self._misfit(name)
        if old.shape[1:] != new.shape[1:] or not self._have_a_row_each(old, new):
            raise self._misfit(name)
        veterans, newcomers = old[: self.kept], new[self.kept : self.new_n]
        if isinstance(veterans, np.ndarray):
            array = np.concatenate([veterans, np.asarray(newcomers)])
            array[self.replaced] = np.asarray(new)[self.replaced]
            return array

        import torch

        joined = torch.cat([veterans, torch.as_tensor(newcomers)]).detach()
        joined[self.replaced] = torch.as_tensor(new)[self.replaced].detach().to(joined.dtype)
        if isinstance(old, torch.nn.Parameter):
            return torch.nn.Parameter(joined, old.requires_grad)
        return joined.requires_grad_(isinstance(old, torch.Tensor) and old.requires_grad)

    def _veterans(self) -> NDArray[np.int64]:
        """Return the agents who are carried on."""
        return np.delete(np.arange(self.kept), self.replaced)

    def _have_a_row_each(self, old: Sized, new: Sized) -> bool:
        """Tell whether both have a row for each agent. `old` may stand in for a missing `new`."""
        return len(old) == self.old_n and (new is old or len(new) == self.new_n)

    def _check_fit(self, old: object, new: object, name: str) -> None:
        """Refuse to carry `old` whole if it may have been shaped by another game."""
        if hasattr(old, "shape") and hasattr(new, "shape"):
            fits = old.shape == new.shape
        else:  # Nothing tells whether a dict or a network depends on the states.
            fits = self.same_states or old is None or np.isscalar(old)
        if not fits:
            raise self._misfit(name)

    def _misfit(self, name: str) -> ValueError:
        return self._refusal(
            f"{name} does not fit. Keep the memory and resources as they were, and declare as "
            "per_agent just the parts that have the agents along their first axis"
        )

    def _refusal(self, cause: str) -> ValueError:
        """Return the error for agents who do not fit this game."""
        return checks.CannotPlay(self._message(cause))

    def _fault(self, cause: str) -> ValueError:
        """Return the error for a wrong declaration, which `evaluate` must not pass over."""
        return ValueError(self._message(cause))

    def _message(self, cause: str) -> str:
        return (
            f"{self.policy_name}'s agents cannot be carried into this game, because {cause}, "
            f"or give {self.policy_name} a carried_on method of its own"
        )


def _parts_of(holder: object) -> dict[str, object]:
    """Return a NamedTuple's fields, or any other object's attributes, by name."""
    if isinstance(holder, tuple) and hasattr(holder, "_fields"):
        return dict(zip(holder._fields, holder, strict=True))
    return attributes_of(holder)


def _with_parts(holder: Holder, parts: dict[str, object]) -> Holder:
    """Return a changed copy of a NamedTuple, or any other object changed in place."""
    if isinstance(holder, tuple):
        return holder._replace(**parts)  # type: ignore[attr-defined, no-any-return]
    for name, part in parts.items():
        object.__setattr__(holder, name, part)  # It may be a frozen dataclass.
    return holder


def _is_array(part: object) -> TypeGuard[Array]:
    torch = sys.modules.get("torch")  # There is no tensor unless the user has imported PyTorch.
    return isinstance(part, np.ndarray) or (torch is not None and isinstance(part, torch.Tensor))
