"""Settings that change from round to round."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env._jit.compilation import compiled
from minority_env._support.fixed import FixedArray


class Schedule(FixedArray):
    """A capacity or a state for each round. The numbers repeat once they are used up."""

    def __init__(self, values: ArrayLike) -> None:
        given = np.asarray(values)
        if given.dtype.kind not in "biuf" or given.ndim != 1 or not len(given):
            raise ValueError(
                "a Schedule takes a sequence of one or more whole numbers, such as [40, 50, 60], "
                f"not {values!r:.80}"
            )
        is_whole = (abs(given) < 2**53) & (np.floor(given) == given)
        if not is_whole.all():
            raise ValueError(
                f"a Schedule holds whole numbers, not {given[~is_whole][0]}: "
                "round them, as by np.floor"
            )
        super().__init__(given.astype(np.int64))

    def at(self, round: int) -> int:
        """Return the value in a round. The first is round 0."""
        return int(scheduled(self.values, round))


@compiled
def scheduled(values: NDArray[np.int64], round: int) -> int:
    """Return a schedule's value in a round."""
    if len(values) == 1:  # This spares the usual game a division in every round.
        return int(values[0])
    return int(values[round % len(values)])
