"""Asks a user's payoff in each round, since a table of all attendances would be too large."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.callbacks import SIGNATURE, Callback, python_callback
from minority_env._jit.compilation import is_compiled
from minority_env._jit.native import Handle, NumbaType, borrow
from minority_env._jit.specializing import specialize
from minority_env._support.arrays import Floats, Integers, read_only
from minority_env.game.payoffs import (
    MAX_REWARD,
    PayoffFunction,
    extra_parameters,
    name_of,
    wanted_parameters,
)

if TYPE_CHECKING:
    from minority_env.game.rules import Game


class BadRewards(ValueError):
    """A user's payoff returned something that cannot be paid."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} must return a reward for each resource, "
            f"neither NaN nor beyond {MAX_REWARD:g}"
        )


class _Question(NamedTuple):
    """A payoff function, its arguments, and the array that takes its answer."""

    function: PayoffFunction
    extras: tuple[int | NDArray[np.int64], ...]
    """The arguments that follow the attendance."""
    attendance: Integers
    rewards: Floats

    def ask_python(self, _: int) -> int:
        answer = np.asarray(self.function(self.attendance.copy(), *self.extras))
        fits = answer.dtype.kind in "biuf" and answer.shape == self.rewards.shape
        if not (fits and (abs(answer) <= MAX_REWARD).all()):
            raise BadRewards(name_of(self.function))
        self.rewards[:] = answer
        return 0


# `specialize` sets these two for each compiled payoff.
TYPE: NumbaType = None
NAME = ""


def _ask_compiled(handle: int, _: int) -> int:
    question = borrow(handle, TYPE)
    answer = question.function(question.attendance, *question.extras)
    if len(answer) != len(question.rewards):
        raise BadRewards(NAME)
    for resource in range(len(answer)):
        if not abs(answer[resource]) <= MAX_REWARD:
            raise BadRewards(NAME)
        question.rewards[resource] = answer[resource]
    return 0


def payoff_callback(
    function: PayoffFunction, game: Game, attendance: Integers, rewards: Floats
) -> tuple[Callback, object]:
    """Return a callback that fills `rewards` by `function`, and an object that keeps it valid."""
    question = _Question(function, _extras(function, game), attendance, rewards)
    if not is_compiled(function):
        method = question.ask_python
        return python_callback(method), method
    handle = Handle(question)
    (address,) = specialize(name_of(function), handle.layout, ((_ask_compiled, SIGNATURE),))
    return Callback(address, handle.address), handle


def _extras(function: PayoffFunction, game: Game) -> tuple[int | NDArray[np.int64], ...]:
    """Return the values of the parameters `n` and `capacity`, in the order in which they stand."""
    wanted = wanted_parameters(function)
    leading = extra_parameters(function)[: len(wanted)]
    if wanted != [each.name for each in leading if each.kind != each.KEYWORD_ONLY]:
        raise TypeError(
            f"with resources, {name_of(function)} gets n and capacity by position: put them "
            "straight after the attendance"
        )
    offered: dict[str, int | NDArray[np.int64]] = {"n": game.n}
    if isinstance(game.resources, tuple):
        offered["capacity"] = read_only(np.array(game.resources, np.int64))
    elif "capacity" in wanted:
        raise ValueError(
            f"{name_of(function)} takes a capacity, and these resources have none: give each "
            "one, as in resources=[50, 30, 20]"
        )
    return tuple(offered[name] for name in wanted)
