"""Turns a cohort, compiled or not, into the function addresses that the game's loop calls.

Each kind of cohort is thus compiled once, whatever others it plays with.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from minority_env import lanes
from minority_env._jit import diagnostics
from minority_env._jit.compilation import kernel
from minority_env._jit.native import Handle, address_of, borrow, call_python
from minority_env._jit.overloads import compiles_as
from minority_env._jit.specializing import is_editable, specialize
from minority_env.engine.board import Board, Row
from minority_env.game.cohorts import Cohort, after_round, compiles, learn
from minority_env.game.rules import MAX_STATES

_MOST_OUTCOMES = 1024
SIGNATURE = "int64(int64, int64)"
STATE_BITS = MAX_STATES - 1
"""Masking a state changes nothing, but spares each index the test for being negative."""


class IllegalActions(ValueError):
    """A cohort's `act` returned something that cannot be played."""

    def __str__(self) -> str:
        name, actions, *found = self.args
        legal = "0 or 1" if actions == 2 else f"from 0 to {actions - 1}"
        rule = f"{name}: act must return a 1-D array with one action, {legal}, for each agent"
        return ", not ".join([rule, *found])


class Seats(Protocol):
    """A cohort's part of the board. Each kind of game has its own, written for numba."""

    @property
    def actions(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def played(self) -> Any:
        """The actions of the last round, as the cohort gets them."""

    @property
    def paid(self) -> Any:
        """The actions that the last round paid."""

    def take_array(self, chosen: Any) -> bool:
        """Write the actions down and count them. Returns whether they are legal."""

    def take_words(self, words: Any) -> bool: ...

    def outcome(self, now: Any, then: Any, learning: bool) -> Any:
        """The round `now` in the states of `then`. A learner sees its own payoff's winner."""

    def take_checked(self, chosen: Any) -> None:
        """`take_array` for plain Python, whose actions are known to be legal."""


class Player(NamedTuple):
    """All that a cohort's functions work on."""

    cohort: Cohort
    rng: np.random.Generator
    seats: Seats
    now: Row
    paid: Row


class Callbacks(NamedTuple):
    """Each method as a function's address and its first argument, or empty if there is none."""

    act: tuple[int, ...]
    learn: tuple[int, ...]
    after_round: tuple[int, ...]
    keeper: object
    """Keeps alive what those point at."""
    editable: bool = False
    """Whether it is a user's compiled code, which must be seated again to follow their edits."""

    def take_over(self, cohort: Cohort) -> bool:
        """Play `cohort` from now on, if that is compiled alike."""
        return isinstance(self.keeper, Handle) and self.keeper.replace_first(cohort)


def list_calls(cohorts: dict[int, Callbacks], board: Board) -> None:
    """Fill a board's rows `acting`, `watching` and `learning`, in the order of the cohorts."""
    lists: list[list[int]] = [[], [], []]
    acting, watching, learning = lists
    for _, cohort in sorted(cohorts.items()):
        acting += cohort.act
        watching += cohort.after_round
        learning += cohort.after_round + cohort.learn
    for row, calls in zip((board.acting, board.watching, board.learning), lists, strict=True):
        row[: len(calls) + 1] = *calls, 0


def seat(name: str, player: Player) -> Callbacks:
    watches = hasattr(player.cohort, "after_round")
    if not compiles(player.cohort):
        visitor = _PythonPlayer(name, *player, {})
        methods = visitor.act, visitor.learn, visitor.after_round
        act, teach, watch = ((python_address(), id(method)) for method in methods)
        return Callbacks(act, teach, watch if watches else (), methods)
    try:
        handle = Handle(player)
    except TypeError as error:
        fix = "Hold only numeric arrays, numbers and tuples of those"
        raise diagnostics.refusal(name, str(error), fix) from None
    entries = _act, _learn, _after_round
    found = specialize(name, handle.layout, tuple((f, SIGNATURE) for f in entries[: 2 + watches]))
    calls = [(function, handle.address) for function in found]
    watching = calls[2] if watches else ()
    return Callbacks(calls[0], calls[1], watching, handle, is_editable(handle.layout))


TYPE: Any = None  # `specialize` sets these two for each kind of cohort
NAME = ""


def _act(handle: int, state: int) -> int:
    player = borrow(handle, TYPE)
    if not _take(player.cohort.act(state & STATE_BITS, player.rng), player.seats):
        raise IllegalActions(NAME, player.seats.actions)
    return 0


def _after_round(handle: int, _: int) -> int:
    player = borrow(handle, TYPE)
    outcome = player.seats.outcome(player.now, player.now, False)
    after_round(player.cohort, outcome, player.seats.played)
    return 0


def _learn(handle: int, _: int) -> int:
    player = borrow(handle, TYPE)
    outcome = player.seats.outcome(player.now, player.paid, True)
    learn(player.cohort, outcome, player.seats.paid, player.rng)
    return 0


def _take(chosen: Any, seats: Seats) -> bool:
    raise NotImplementedError("only compiled code calls this")


def _compiled_take(cls: Any) -> Callable[..., Any]:
    if cls is lanes.Packed:
        return lambda chosen, seats: seats.take_words(chosen.words)
    if cls is list:
        return lambda chosen, seats: seats.take_array(chosen)
    return lambda chosen, seats: False


compiles_as(_take, _compiled_take)


class _PythonPlayer(NamedTuple):
    """It gets copies of all arrays, since it may keep them."""

    name: str
    cohort: Cohort
    rng: np.random.Generator
    seats: Seats
    now: Row
    paid: Row
    outcomes: dict[tuple[int, ...], Any]
    """Two-sided ones by their facts: they keep recurring, and are slow to work out in Python."""

    def act(self, state: int) -> int:
        chosen, seats = self.cohort.act(state, self.rng), self.seats
        if isinstance(chosen, lanes.Packed):
            if not seats.take_words(chosen.words):
                raise IllegalActions(self.name, seats.actions)
            return 0
        chosen = np.asarray(chosen)
        if chosen.shape != (seats.size,):
            found = f"shape {chosen.shape} for {seats.size} agents"
            raise IllegalActions(self.name, seats.actions, found)
        if chosen.dtype != bool and not (legal := _legal(chosen, seats.actions)).all():
            raise IllegalActions(self.name, seats.actions, repr(chosen[~legal].tolist()[0]))
        seats.take_checked(chosen)
        return 0

    def after_round(self, _: int) -> int:
        after_round(self.cohort, self._outcome(self.now, False), _copied(self.seats.played))
        return 0

    def learn(self, _: int) -> int:
        learn(self.cohort, self._outcome(self.paid, True), _copied(self.seats.paid), self.rng)
        return 0

    def _outcome(self, then: Row, learning: bool) -> Any:
        now, states = self.now[:6].tolist(), then[:2].tolist()
        if (outcome := self.outcomes.get(facts := (*now, *states, learning))) is not None:
            return outcome
        outcome = self.seats.outcome(now, states, learning)
        if isinstance(outcome.attendance, np.ndarray):
            return _copied(outcome)
        if len(self.outcomes) < _MOST_OUTCOMES:
            self.outcomes[facts] = outcome
        return outcome


def _legal(chosen: Any, actions: int) -> Any:
    if actions == 2 or chosen.dtype.kind not in "iuf":
        return (chosen == 0) | (chosen == 1)
    return (chosen >= 0) & (chosen < actions) & (np.floor(chosen) == chosen)


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    return value._make(part.copy() if isinstance(part, np.ndarray) else part for part in value)


@kernel(SIGNATURE)
def _call_python(handle: int, number: int) -> Any:
    return call_python(handle, (number,))


@functools.cache
def python_address() -> int:
    """A compiled function that passes its second argument to the callable with the first as id."""
    return address_of(_call_python())
