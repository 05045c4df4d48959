"""Turns a player, compiled or not, into the two callbacks that the game's loop calls.

Each class of cohort is thus compiled once, whatever other cohorts it plays with.
"""

from typing import NamedTuple

from minority_env._jit import diagnostics
from minority_env._jit.callbacks import SIGNATURE, Callback, python_callback
from minority_env._jit.native import Handle
from minority_env._jit.specializing import specialize
from minority_env.engine.players import Player, see_result, take_turn
from minority_env.engine.python_players import PythonPlayer


class Connection(NamedTuple):
    """The callbacks of one cohort, with what keeps their addresses valid."""

    act: Callback
    learn: Callback
    handle: Handle | None = None
    """The `Player` of a compiled cohort, as compiled code borrows it."""
    methods: object = None
    """The methods of a `PythonPlayer`, which the callbacks know only by their ids."""


def connect_python(player: PythonPlayer) -> Connection:
    """Return callbacks that take the GIL and call a plain Python cohort."""
    act, learn = player.act, player.learn
    return Connection(python_callback(act), python_callback(learn), methods=(act, learn))


def connect_compiled(name: str, player: Player) -> Connection:
    """Return the callbacks of a compiled cohort, compiling it if need be."""
    if hasattr(player.cohort, "after_pay"):
        advice = "Use learn or after_round"
        raise diagnostics.refusal(name, "after_pay is for plain Python.", advice)
    try:
        handle = Handle(player)
    except TypeError as error:
        advice = "Hold only numeric arrays, numbers and tuples of those"
        raise diagnostics.refusal(name, str(error), advice) from None
    entries = (take_turn, SIGNATURE), (see_result, SIGNATURE)
    act, learn = specialize(name, handle.layout, entries)
    return Connection(Callback(act, handle.address), Callback(learn, handle.address), handle)
