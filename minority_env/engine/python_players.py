"""The calls that each round makes to a cohort in plain Python."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.native import Handle, NumbaType, borrow
from minority_env._jit.specializing import kernel_for_layout
from minority_env._support.arrays import Floats, Integers
from minority_env.engine.players import IllegalActions, Player
from minority_env.game import columns
from minority_env.game.cohorts import learn, stakes_of
from minority_env.game.outcomes import AnyOutcome, State
from minority_env.game.rules import Game

Value = TypeVar("Value")

_MOST_REMEMBERED_OUTCOMES = 1024
_IMMUTABLE = frozenset({int, float, bool, tuple})


class PythonPlayer:
    """Does for a plain Python cohort what `take_turn` and `see_result` do for a compiled one.

    The cohort is given copies of all arrays, since it may keep them.

    Args:
        name: The policy's, for errors.
        last_actions: A function that returns all the seats' actions, for `after_pay`.
    """

    def __init__(
        self, name: str, player: Player, game: Game, last_actions: Callable[[], Integers]
    ) -> None:
        self._name = name
        self._player = player
        self._last_actions = last_actions if game.local else None
        self._outcomes_can_be_cached = game.kind.outcomes_can_be_cached and not game.local
        self._stakes_desk = Handle(player.desk) if game.kind.has_stakes else None
        self._outcomes: dict[tuple[object, ...], AnyOutcome] = {}

    def act(self, shared_state: int) -> int:
        """Ask the cohort for its actions, check them, and hand them in."""
        cohort, rng, desk, states, _, _ = self._player
        chosen = cohort.act(_copied(states.to_act_in(shared_state)), rng)
        if isinstance(chosen, lanes.Packed):
            if not desk.take_words(chosen.words):
                raise IllegalActions(self._name, desk.action_count)
        else:
            desk.take_checked(self._checked(np.asarray(chosen)))
        if self._stakes_desk is not None:
            _take_stakes(self._stakes_desk.layout)(self._stakes_desk.address, self._stakes())
        return 0

    def _stakes(self) -> Floats:
        """Return a copy of the cohort's stakes. The desk checks their number and their values."""
        stakes = np.asarray(stakes_of(self._player.cohort))
        if stakes.dtype.kind not in "biuf" or stakes.ndim > 1:
            raise ValueError(
                f"{self._name}: stakes must be a 1-D array with a number for each agent, "
                f"not {stakes!r:.80}"
            )
        if stakes.ndim == 0:
            return np.full(self._player.desk.size, stakes, np.float64)
        return stakes.astype(np.float64, order="C")

    def _checked(self, chosen: NDArray[Any]) -> NDArray[np.number]:
        desk = self._player.desk
        if chosen.shape != (desk.size,):
            found = f"shape {chosen.shape} for {desk.size} agents"
            raise IllegalActions(self._name, desk.action_count, found)
        if chosen.dtype == bool:
            return chosen
        if desk.action_count == 2:
            legal = (chosen == 0) | (chosen == 1)
        elif chosen.dtype.kind not in "iuf":
            legal = np.isin(chosen, range(desk.action_count))
        else:
            legal = (chosen >= 0) & (chosen < desk.action_count) & (np.floor(chosen) == chosen)
        if not legal.all():
            raise IllegalActions(self._name, desk.action_count, repr(chosen[~legal].tolist()[0]))
        return chosen

    def learn(self, first_paid_cohort: int) -> int:
        """Call the cohort's `after_round`, `learn` and `after_pay`, in that order."""
        cohort, rng, desk, states, _, number = self._player
        if hasattr(cohort, "after_round"):
            outcome = self._outcome(*states.of_last_round(), own_payoff_decides=False)
            cohort.after_round(outcome, _copied(desk.played))
        outcome = self._outcome(*states.of_paid_round(), own_payoff_decides=True)
        is_paid = number >= first_paid_cohort
        if is_paid:
            learn(cohort, outcome, _copied(desk.paid_actions), rng)
        if hasattr(cohort, "after_pay"):
            rewards = desk.paid_rewards(outcome) if is_paid else np.zeros(desk.size)
            cohort.after_pay(rewards, self._last_actions() if self._last_actions else None)
        return 0

    def _outcome(self, state: State, next_state: State, own_payoff_decides: bool) -> AnyOutcome:
        desk = self._player.desk
        # A desk reads only the row's first columns, and Python's integers are quicker than NumPy's.
        facts = self._player.now[: columns.NEXT_CAPACITY + 1].tolist()
        if not self._outcomes_can_be_cached:
            return _copied(desk.outcome(facts, state, next_state, own_payoff_decides))
        # Working an outcome out in Python takes longer than the rest of the round.
        key = *facts, state, next_state, own_payoff_decides
        outcome = self._outcomes.get(key)
        if outcome is None:
            outcome = desk.outcome(facts, state, next_state, own_payoff_decides)
            if len(self._outcomes) < _MOST_REMEMBERED_OUTCOMES:
                self._outcomes[key] = outcome
        return outcome


def _copied(value: Value) -> Value:
    """Return `value` with copies of its arrays, and with Python's numbers for NumPy's."""
    if type(value) in _IMMUTABLE:
        return value
    copy: Any = value
    if isinstance(value, np.ndarray):
        copy = value.copy()
    elif isinstance(value, np.generic):
        copy = value.item()
    elif hasattr(value, "_make"):  # It is a NamedTuple, such as an outcome.
        copy = value._make([each if type(each) in _IMMUTABLE else _copied(each) for each in copy])
    return copy  # type: ignore[no-any-return]


TYPE: NumbaType = None  # `kernel_for_layout` sets this to the type of the desk.


@kernel_for_layout("void(i8, f8[::1])")
def _take_stakes(desk: int, stakes: Floats) -> None:
    borrow(desk, TYPE).take_stakes(stakes)
