"""The memory in which a match keeps its latest rounds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env.game import columns
from minority_env.game.cohorts import Ring
from minority_env.game.columns import Row
from minority_env.game.rules import Game

# These index `RecentRounds.rows`. A game without a delay has only the first.
_NOW = 0
_PAID = 1
_FIRST_WAITING = 2


class RecentRounds(NamedTuple):
    """The rows of a match, and in a local game the agents' states."""

    rows: NDArray[np.int64]
    own_states: Ring
    """(delay + 2, n): each agent's state, from the coming round back to the one being paid. The
    rows are empty unless the game is local."""

    @property
    def now(self) -> Row:
        """The round being played, and after that the round just played."""
        row: Row = self.rows[_NOW]
        return row

    @property
    def paid(self) -> Row:
        """The round whose actions `now` pays."""
        row: Row = self.rows[_PAID if len(self.rows) > 1 else _NOW]
        return row

    @property
    def waiting(self) -> Ring:
        """The rounds whose actions are not yet paid."""
        return Ring(self.rows[_FIRST_WAITING:], self.now[columns.NEWEST_WAITING_ROW :][:1])

    @property
    def finished(self) -> int:
        """The number of rounds that have been played to their end."""
        return int(self.rows[_NOW, columns.ROUNDS_FINISHED])

    @property
    def half_learned(self) -> bool:
        """Whether an error stopped the last round after some cohorts had learned from it."""
        return bool(self.rows[_NOW, columns.ROUNDS_DECIDED] != self.finished)

    def restart(self, game: Game, state: ArrayLike, cohorts: int) -> None:
        """Go back to round 0, which will be played in `state`."""
        self.rows.fill(0)
        # Nobody played the rows that wait at first, so the first paid cohort is past the last one.
        self.rows[_FIRST_WAITING:, columns.FIRST_PAID_COHORT] = cohorts
        if game.local:
            self.own_states.rows[:] = state
        else:
            self.rows[_NOW, columns.NEXT_STATE] = state

    def withhold_first_cohorts_pay(self) -> None:
        """Pay cohort 0 nothing for the actions that wait now, since a stand-in chose them."""
        first_paid = self.rows[_FIRST_WAITING:, columns.FIRST_PAID_COHORT]
        np.maximum(first_paid, 1, out=first_paid)


def empty_rounds(game: Game, row_width: int) -> RecentRounds:
    """Return room for the rounds of a game."""
    rows = _FIRST_WAITING + game.delay if game.delay else 1
    agents = game.n if game.local else 0
    own_states = Ring(np.zeros((game.delay + 2, agents), np.int32), np.zeros(1, np.int64))
    return RecentRounds(np.zeros((rows, row_width), np.int64), own_states)


def rounds_footprint(game: Game, cohorts: int) -> int:
    """Return the most bytes that `empty_rounds` needs, in any kind of game."""
    attendances = 8 * cohorts * game.actions
    padding = 64 * cohorts  # A cohort's actions may fill whole blocks.
    facts = 8 * columns.COHORT_ATTENDANCES + attendances + padding
    actions = 2 * game.n  # They are int16 at most.
    states = 4 * game.n if game.local else 0
    return (facts + actions + states) * (game.delay + 2)
