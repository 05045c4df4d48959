"""Holds the rules by which a wrapped cohort's own state follows from the rounds.

Each rule has `first`, which gives the state of the first round, and `after`, which gives the state
that follows a round. Both take the cohort's `own` state so far.
"""

from typing import NamedTuple, TypeAlias

from minority_agents.aliases import AnyOutcome
from minority_env import Outcome, cohorts, compiled


@compiled(cache=True)
class Winners(NamedTuple):
    """The state is the last few winners, as the digits of a number."""

    sides: int
    states: int
    shown: int  # The game's own state tells this many apart, by the newest winners.

    def first(self, own: int, game_state: int) -> int:
        older_winners = own - own % self.shown
        return older_winners + game_state % self.shown

    def after(self, own: int, outcome: AnyOutcome) -> int:
        return cohorts.next_history(own, int(outcome.winner), self.sides, self.states)


@compiled(cache=True)
class Attendance(NamedTuple):
    """The state is the last round's attendance."""

    states: int

    def first(self, own: int, game_state: int) -> int:
        return own

    def after(self, own: int, outcome: Outcome) -> int:
        return outcome.attendance


class StateOutOfRange(ValueError):
    """A user's function gave no legal state. Compiled code can raise it, but cannot format text."""

    def __str__(self) -> str:
        state, states = self.args
        return (
            f"WithState's function gave {state}, but a state is a whole number from 0 to "
            f"{states - 1}: fix the function, or pass its number of values as states"
        )


@compiled(cache=True)
class Computed(NamedTuple):
    """The state is what a user's function makes of the last round's outcome."""

    function: cohorts.Closure
    states: int

    def first(self, own: int, game_state: int) -> int:
        return own

    def after(self, own: int, outcome: AnyOutcome) -> int:
        state = self.function.call(outcome)
        if not (0 <= state < self.states and state == int(state)):
            raise StateOutOfRange(state + 0, self.states)  # Adding 0 makes a number of a boolean.
        return int(state)


StateRule: TypeAlias = Winners | Attendance | Computed
