"""Turns a cohort, compiled or not, into two function addresses that the game's loop calls.

Each kind of cohort is thus compiled once, whatever others it plays with.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import extending, typeof, types
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit import compilation, diagnostics
from minority_env._jit.compilation import kernel
from minority_env._jit.native import (
    Handle,
    address_of,
    borrow,
    call_python,
)
from minority_env._jit.specializing import is_editable, specialize
from minority_env.game.policy import Cohort, Policy
from minority_env.game.rules import MAX_MEMORY, Outcome

_ACT = types.int64(types.int64, types.int64)
_LEARN = types.int64(types.int64, typeof(Outcome(0, 0, 0, 0, 0, 0.0)))
# Masking a state changes nothing, but spares each index the test for being negative.
_STATE_BITS = 2**MAX_MEMORY - 1
_ILLEGAL = "{}: act must return a 1-D array with one action, 0 or 1, for each agent"


class IllegalActions(ValueError):
    def __str__(self) -> str:
        return _ILLEGAL.format(*self.args)


class Seating(NamedTuple):
    """The loop calls `act(handle, state)`, which returns the attendance, and then `learn`."""

    act: int
    learn: int
    handle: int
    keeper: object
    """Keeps alive what `handle` points at."""
    editable: bool = False
    """Whether it is a user's compiled code, which must be seated again to follow their edits."""


def seat(
    policy: Policy, cohort: Cohort, rng: np.random.Generator, row: NDArray[np.int8]
) -> Seating:
    """Seat a cohort whose actions go to the start of `row`, which has a block of room to spare."""
    name = type(policy).__name__
    if not all(callable(getattr(cohort, method, None)) for method in ("act", "learn")):
        raise TypeError(
            f"{name}.spawn must return a cohort with act and learn methods, "
            f"not a {type(cohort).__name__}"
        )
    actions = row[: policy.n]
    if not compilation.is_compiled(type(cohort)):
        visitor = _PythonCohort(name, cohort, rng, actions)
        act, learn = _python_addresses()
        return Seating(act, learn, id(visitor), visitor)
    played = actions.view()
    played.flags.writeable = False
    blocks = lanes.Blocks((lanes.blocks_for(policy.n), lanes.LANES), np.int8, row)
    try:
        lent = Handle(_Seat(cohort, rng, actions, played, blocks))
    except TypeError as error:
        mend = "Hold only numeric arrays, numbers and tuples of those"
        raise diagnostics.refusal(name, str(error), mend) from None
    act, learn = specialize(name, lent.layout, ((_act, _ACT), (_learn, _LEARN)))
    return Seating(act, learn, lent.address, lent, editable=is_editable(lent.layout))


class _Seat(NamedTuple):
    cohort: Cohort
    rng: np.random.Generator
    actions: NDArray[np.int8]
    played: NDArray[np.int8]
    action_blocks: lanes.Blocks


TYPE: Any = None  # `specialize` sets these two for each kind of cohort
NAME = ""


def _act(handle: int, state: int) -> int:
    seat = borrow(handle, TYPE)
    attendance = _accept(seat.cohort.act(state & _STATE_BITS, seat.rng), seat)
    if attendance < 0:
        raise IllegalActions(NAME)
    return attendance


def _learn(handle: int, outcome: Outcome) -> int:
    seat = borrow(handle, TYPE)
    state, next_state = outcome.state & _STATE_BITS, outcome.next_state & _STATE_BITS
    seat.cohort.learn(Outcome(state, next_state, *outcome[2:]), seat.played)
    return 0


def _accept(chosen: Any, seat: _Seat) -> int:
    """Write down what `act` returned and count it, or return -1 if it is not legal."""
    raise NotImplementedError("only compiled code calls this")


def _accept_array(chosen: Any, seat: _Seat) -> int:
    actions = seat.actions
    if len(chosen) != len(actions):
        return -1
    ones = zeros = np.int32(0)
    for agent in range(len(actions)):
        actions[agent] = chosen[agent] == 1
        ones = np.int32(ones + (chosen[agent] == 1))
        zeros = np.int32(zeros + (chosen[agent] == 0))
    return int(ones) if ones + zeros == len(actions) else -1


def _accept_packed(chosen: Any, seat: _Seat) -> int:
    words, blocks = chosen.words, seat.action_blocks
    if len(words) != len(blocks):
        return -1
    attendance = word = 0
    for block in range(len(blocks)):
        word = words[block]
        attendance += lanes.count(word)
        # Idle lanes spill onto the seats of later cohorts, which have yet to act.
        blocks[block] = lanes.where(word, lanes.like(blocks[block], 1), 0)
    idle = word & (-2 << ((len(seat.actions) - 1) % lanes.LANES))
    return attendance - lanes.count(idle)


def _choose_accept(chosen: Any, seat: Any) -> Any:
    if getattr(chosen, "instance_class", None) is lanes.Packed:
        return _accept_packed
    if isinstance(chosen, types.List) or (isinstance(chosen, types.Array) and chosen.ndim == 1):
        return _accept_array
    return lambda chosen, seat: -1


extending.overload(_accept, strict=False, jit_options={"forceinline": True})(_choose_accept)


class _PythonCohort(NamedTuple):
    name: str
    cohort: Cohort
    rng: np.random.Generator
    actions: NDArray[np.int8]

    def __call__(self, state: int, *rest: Any) -> int:
        """Act, given a state, or learn, given all the fields of an outcome."""
        if rest:
            self.cohort.learn(Outcome(state, *rest), self.actions.copy())
            return 0
        chosen = self.cohort.act(state, self.rng)
        if isinstance(chosen, lanes.Packed):
            chosen = lanes.unpack(chosen.words)[: len(self.actions)]
        chosen = np.asarray(chosen)
        if chosen.shape != self.actions.shape:
            found = f"shape {chosen.shape} for {len(self.actions)} agents"
            raise ValueError(f"{_ILLEGAL.format(self.name)}, not {found}")
        ones = chosen == 1
        attendance = int(np.count_nonzero(ones))
        if attendance + np.count_nonzero(chosen == 0) != len(chosen):
            found = repr(chosen[~ones & (chosen != 0)].tolist()[0])
            raise ValueError(f"{_ILLEGAL.format(self.name)}, not {found}")
        self.actions[:] = ones
        return attendance


@kernel(_ACT)
def _python_act(handle: int, state: int) -> Any:
    return call_python(handle, (state,))


@kernel(_LEARN)
def _python_learn(handle: int, outcome: Outcome) -> Any:
    return call_python(handle, outcome)


@functools.cache
def _python_addresses() -> tuple[int, int]:
    return address_of(_python_act()), address_of(_python_learn())
