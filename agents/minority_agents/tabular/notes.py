"""Keeps the chances that agents gave their actions until those actions are paid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import Game, cohorts, compiled, lanes


@compiled(cache=True)
class ChanceNotes(NamedTuple):
    """The rows of a rule that does not read `seen.chance` are never written, and take no time."""

    chances: cohorts.Ring
    """(delay + 1, actions, blocks)."""
    is_written: NDArray[np.bool_]
    """(delay + 1,)."""

    def to_write(self, wanted: bool) -> lanes.Blocks:
        """Return the row for the round that is being played."""
        row = self.chances.ago(0)
        self.is_written[row] = wanted
        return self.chances.rows[row]  # type: ignore[no-any-return]

    def to_read(self, wanted: bool) -> lanes.Blocks:
        """Return the row of the round that is being paid."""
        row = self.chances.ago(0)
        if wanted and not self.is_written[row]:
            raise RuntimeError(
                "the rule was edited to read seen.chance while actions were waiting for their pay, "
                "and their chances were not kept: make a new simulation"
            )
        return self.chances.rows[row]  # type: ignore[no-any-return]


def chance_notes(game: Game, n: int) -> ChanceNotes:
    """Return room for the chances of `n` agents."""
    rows = lanes.zeros((game.delay + 1, game.actions, lanes.blocks_for(n)), np.float64)
    return ChanceNotes(cohorts.Ring(rows, np.zeros(1, np.int64)), np.zeros(game.delay + 1, bool))
