"""A cohort at play: the calls that each round makes to a compiled cohort."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._jit.native import NumbaType, borrow
from minority_env._jit.overloads import compiles_as
from minority_env.engine.state_views import StateView
from minority_env.game.cohorts import Cohort, after_round, learn, stakes_of
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Desk


class IllegalActions(ValueError):
    """A cohort's `act` returned something that cannot be played.

    Its arguments are the policy's name, the number of actions, and perhaps what was found. Compiled
    code cannot format text, so the message is made only when it is read.
    """

    def __str__(self) -> str:
        name, action_count, *found = self.args
        legal = "0 or 1" if action_count == 2 else f"from 0 to {action_count - 1}"
        message = f"{name}: act must return a 1-D array with one action, {legal}, for each agent"
        return f"{message}, not {found[0]}" if found else message


@compiled
class Player(NamedTuple):
    """A cohort, with all else that it needs to take part in a round."""

    cohort: Cohort
    rng: np.random.Generator
    desk: Desk
    states: StateView
    now: Row
    number: int
    """The cohort's number in the lineup."""


# `specialize` compiles the next two functions for each type of player, and sets these for each.
TYPE: NumbaType = None
NAME = ""

# As callbacks they are given the address of a player, and in an inlined loop the player itself. A
# callback that only called a method would have numba optimise the whole cohort once more.


@compiled
def take_turn(lent: int | Player, shared_state: int) -> int:
    """Ask a cohort for its actions, and hand them in."""
    player: Player = borrow(lent, TYPE)
    chosen = player.cohort.act(player.states.to_act_in(shared_state), player.rng)
    if not _hand_in(chosen, player.desk):
        raise IllegalActions(NAME, player.desk.action_count)
    _hand_in_stakes(player.desk, player.cohort)
    return 0


@compiled
def see_result(lent: int | Player, first_paid_cohort: int) -> int:
    """Show a cohort the round just played. If that pays its actions, let it learn."""
    player: Player = borrow(lent, TYPE)
    desk = player.desk
    state, next_state = player.states.of_last_round()
    # `after_round` follows the game, so it is told the winner that enters the history.
    outcome = desk.outcome(player.now, state, next_state, own_payoff_decides=False)
    after_round(player.cohort, outcome, desk.played)
    if player.number >= first_paid_cohort:
        # The rewards are those of this round. The states and actions are the paid round's.
        state, next_state = player.states.of_paid_round()
        outcome = desk.outcome(player.now, state, next_state, own_payoff_decides=True)
        learn(player.cohort, outcome, desk.paid_actions, player.rng)
    return 0


def _hand_in(chosen: object, desk: Desk) -> bool:
    """Give the desk whatever `act` returned. numba picks the body by the type of `chosen`."""
    raise NotImplementedError("only compiled code calls this")


def _compiled_hand_in(chosen_class: type | None) -> Callable[..., bool]:
    if chosen_class is lanes.Packed:
        return lambda chosen, desk: desk.take_words(chosen.words)
    if chosen_class is list:  # `compiles_as` calls a 1-D array a list too.
        return lambda chosen, desk: desk.take_array(chosen)
    return lambda chosen, desk: False


compiles_as(_hand_in, _compiled_hand_in)


def _hand_in_stakes(desk: Desk, cohort: Cohort) -> None:
    """Give the cohort's stakes to a desk that takes any. It raises if they are illegal."""
    raise NotImplementedError("only compiled code calls this")


def _compiled_hand_in_stakes(desk_class: type) -> Callable[..., None]:
    if hasattr(desk_class, "take_stakes"):
        return lambda desk, cohort: desk.take_stakes(stakes_of(cohort))
    return lambda desk, cohort: None


compiles_as(_hand_in_stakes, _compiled_hand_in_stakes)
