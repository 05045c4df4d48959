"""How a cohort reads its states: the one that all share, or those of its own agents."""

from typing import NamedTuple, Protocol

from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Integers
from minority_env.game import columns
from minority_env.game.cohorts import Ring
from minority_env.game.columns import Row
from minority_env.game.outcomes import State
from minority_env.game.states import MAX_STATES

# Masking changes no state. It tells the compiler that a state is never negative, which spares a
# test wherever a cohort uses one as an index.
_STATE_BITS = MAX_STATES - 1


class StateView(Protocol):
    """The states that one cohort is shown."""

    def to_act_in(self, shared_state: int) -> State:
        """Return the state of the round that is about to be played."""

    def of_last_round(self) -> tuple[State, State]:
        """Return the state of the round just played, and the state that followed it."""

    def of_paid_round(self) -> tuple[State, State]:
        """Return the state of the round that is being paid, and the state that followed it."""


@compiled
class SharedStateView(NamedTuple):
    """The `StateView` of a game in which all agents share a state."""

    now: Row
    paid: Row

    def to_act_in(self, shared_state: int) -> int:
        return shared_state & _STATE_BITS

    def of_last_round(self) -> tuple[int, int]:
        return _states_in(self.now)

    def of_paid_round(self) -> tuple[int, int]:
        return _states_in(self.paid)


@compiled
def _states_in(row: Row) -> tuple[int, int]:
    return int(row[columns.STATE]) & _STATE_BITS, int(row[columns.NEXT_STATE]) & _STATE_BITS


@compiled
class OwnStatesView(NamedTuple):
    """The `StateView` of a cohort in a local game."""

    recent: Ring
    first_seat: int
    stop_seat: int

    def ago(self, rounds: int) -> Integers:
        states: Integers = self.recent.rows[self.recent.ago(rounds)]
        return states[self.first_seat : self.stop_seat]

    def to_act_in(self, shared_state: int) -> Integers:
        return self.ago(0)

    def of_last_round(self) -> tuple[Integers, Integers]:
        return self.ago(1), self.ago(0)

    def of_paid_round(self) -> tuple[Integers, Integers]:
        delay = len(self.recent.rows) - 2
        return self.ago(delay + 1), self.ago(delay)
