"""What a learner notes when it acts, kept until that round is paid."""

import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import compiled


@compiled(cache=True)
class Unpaid(NamedTuple):
    """A ring of delay + 1 rows. `act` writes `notes[row[0]]`, and `learn` reads it."""

    notes: Any
    row: NDArray[np.int64]  # (1,)

    def advance(self) -> None:
        """Call this from `after_round`. It moves on to the oldest row, which is paid next."""
        self.row[0] = self.row[0] + 1 if self.row[0] + 1 < len(self.notes) else 0


def unpaid(notes: Any) -> Unpaid:
    """An empty ring like `notes`. Agents who carry on take one, and so fit any delay."""
    empty = copy.deepcopy(notes)
    empty[...] = 0
    return Unpaid(empty, np.zeros(1, np.int64))
