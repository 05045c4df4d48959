"""The protocol of a cohort, and the calls that the game, or a cohort that wraps another, makes."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env._jit.closures import Closure
from minority_env._jit.compilation import compiled, is_compiled
from minority_env._jit.overloads import compiles_as
from minority_env.game.outcomes import AnyOutcome

__all__ = [
    "Closure",
    "Cohort",
    "Ring",
    "after_round",
    "compiles",
    "learn",
    "learns_packed",
    "next_history",
    "stakes_of",
    "wrapping",
]

Class = TypeVar("Class", bound=type)


class Cohort(Protocol):
    """The changing state of a group of agents, and their rules.

    A NamedTuple marked `@compiled` runs as machine code. Any other object runs as plain Python.
    Beside `act` it has these methods, of which only `learn` is required:

    - `learn(outcome, actions)`, or `learn(outcome, actions, rng)`, updates the agents from the
      round that is being paid. Under a delay `actions`, `outcome.state` and `outcome.next_state`
      are those of the earlier round, and it is not called in the first `delay` rounds.
    - `after_round(outcome, actions)` comes before that in every round, with the round just played.
    - `after_pay(rewards, everyone)`, in plain Python only, ends every round. It gets what an
      environment's seats would: each agent's pay, and in a local game all seats' actions.

    In a market it may have `stakes`, an array with each agent's stake, which is read after `act`.
    """

    def act(self, state: Any, rng: np.random.Generator, /) -> Any:
        """Return an array with each agent's action, drawing only from `rng`.

        In a local game `state` is an array with each agent's own.
        """

    @property
    def learn(self) -> Callable[..., None]: ...


@compiled
class Ring(NamedTuple):
    """A row for each of the latest rounds, such as notes that wait for a delayed reward.

    Give it `delay + 1` rows, and use it so:

        ring.rows[ring.ago(0)] = note  # in act
        ring.advance()                 # in after_round: on to the slot with the oldest note
        note = ring.rows[ring.ago(0)]  # in learn: the note on the round that is being paid
    """

    rows: NDArray[Any]
    newest: NDArray[np.int64]
    """(1,): the index of the newest row."""

    def ago(self, rounds: int) -> np.uint64:
        """Return the index of the row that was the newest so many rounds ago, up to `len(rows)`."""
        row = self.newest[0] - rounds
        if row < 0:
            row += len(self.rows)
        return np.uint64(row)

    def advance(self) -> None:
        """Make the oldest row the newest."""
        self.newest[0] = self.ago(len(self.rows) - 1)


@compiled
def next_history(state: int, winner: int, sides: int, states: int) -> int:
    """Return the last winners as a number, once `winner` joins them (Eq. 3 of Zhang et al.)."""
    if sides == 2:  # This spares a division.
        return (state << 1 | winner) & (states - 1)
    return (state * sides + winner) % states


def compiles(cohort: Cohort) -> bool:
    """Return whether a cohort runs as machine code. It does not if its `compiles` is False."""
    return is_compiled(type(cohort)) and _declared(cohort, "compiles", True)


def learns_packed(cohort: Cohort) -> bool:
    """Return whether a cohort declares that it gives and takes its actions as `lanes.Packed`."""
    return _declared(cohort, "learns_packed", False)


def _declared(cohort: Cohort, name: str, default: bool) -> bool:
    return bool(getattr(cohort, name)) if hasattr(type(cohort), name) else default


def wrapping(cls: Class) -> Class:
    """Decorate a cohort that holds another as `inner`, and passes its actions on unread.

    It shows the inner cohort's attributes, and runs as plain Python if that one does.
    """

    def inner_attribute(self: Any, name: str) -> Any:
        if name == "inner" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.inner, name)

    wrapper: Any = cls
    wrapper._wraps_inner = True
    wrapper.__getattr__ = inner_attribute
    wrapper.compiles = property(lambda self: compiles(self.inner))
    wrapper.learns_packed = property(lambda self: learns_packed(self.inner))
    return cls


@functools.lru_cache(256)
def _takes_rng(function: Callable[..., None]) -> bool:
    return "rng" in inspect.signature(function).parameters


def learn(cohort: Cohort, outcome: AnyOutcome, actions: object, rng: np.random.Generator) -> None:
    """Call a cohort's `learn`, with `rng` if it takes one."""
    method = cohort.learn
    if _takes_rng(getattr(method, "__func__", method)):
        method(outcome, actions, rng)
    else:
        method(outcome, actions)


def _compiled_learn(cls: Cohort) -> Callable[..., None]:
    if _takes_rng(cls.learn):
        return lambda cohort, outcome, actions, rng: cohort.learn(outcome, actions, rng)
    return lambda cohort, outcome, actions, rng: cohort.learn(outcome, actions)


def after_round(cohort: Cohort, outcome: AnyOutcome, actions: object) -> None:
    """Call a cohort's `after_round`, if it has one."""
    if hasattr(cohort, "after_round"):
        cohort.after_round(outcome, actions)


def _compiled_after_round(cls: type) -> Callable[..., None]:
    if hasattr(cls, "after_round"):
        return lambda cohort, outcome, actions: cohort.after_round(outcome, actions)
    if hasattr(cls, "_wraps_inner"):  # In Python such a wrapper shows the inner cohort's method.
        return lambda cohort, outcome, actions: after_round(cohort.inner, outcome, actions)
    return lambda cohort, outcome, actions: None


def stakes_of(cohort: Cohort) -> ArrayLike:
    """Return a cohort's `stakes`, or those of a cohort that it wraps, or else 1."""
    holder: Any = cohort
    # A default for `getattr` would also hide an AttributeError that a property raises.
    if hasattr(type(cohort), "stakes"):
        stakes: ArrayLike = holder.stakes
        return stakes
    if hasattr(cohort, "_wraps_inner") and "stakes" not in getattr(cohort, "__dict__", ()):
        return stakes_of(holder.inner)
    return getattr(cohort, "stakes", 1.0)


def _compiled_stakes_of(cls: type[NamedTuple]) -> Callable[..., ArrayLike]:
    if "stakes" in cls._fields:
        return lambda cohort: cohort.stakes
    if hasattr(cls, "stakes"):
        raise TypeError(f"{cls.__name__}'s stakes must be a field, and not a property or a method")
    if hasattr(cls, "_wraps_inner"):
        return lambda cohort: stakes_of(cohort.inner)
    return lambda cohort: 1.0


compiles_as(stakes_of, _compiled_stakes_of)
compiles_as(learn, _compiled_learn)
compiles_as(after_round, _compiled_after_round)
