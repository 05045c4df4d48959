"""Settings that change from round to round."""

import numpy as np
from numpy.typing import ArrayLike

from minority_env._support.fixed import FixedArray


class Schedule(FixedArray):
    """Whole numbers, one for each round from the first, repeated: capacities, or states."""

    def __init__(self, values: ArrayLike) -> None:
        given = np.asarray(values)
        if given.dtype.kind not in "biuf" or given.ndim != 1 or not len(given):
            raise ValueError(
                "a Schedule takes a sequence of one or more whole numbers, such as [40, 50, 60], "
                f"not {values!r:.80}"
            )
        if (wrong := ~(abs(given) < 2**53) | (np.floor(given) != given)).any():
            raise ValueError(
                f"a Schedule holds whole numbers, not {given[wrong][0]}: round them, as by np.floor"
            )
        super().__init__(given.astype(np.int64))

    def at(self, round: int) -> int:
        """The value in a round. The first is round 0."""
        return int(self.values[round % len(self)])
