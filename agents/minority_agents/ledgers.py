"""Ways to keep the scores of classical agents' strategies.

Scores are counted in the game's whole points, so that equal scores stay exactly equal.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import compiled, lanes

# A strategy that trails by more than 2 * _PERIOD cannot draw level within _PERIOD rounds, and
# -_FAR_BEHIND - _PERIOD still fits in a byte.
_PERIOD = 42
_FAR_BEHIND = 2 * _PERIOD + 1


@compiled(cache=True)
class ExactLedger(NamedTuple):
    """Any payoff. Whole numbers are exact in float64 up to 2 ** 53."""

    points: lanes.Blocks  # (strategies, blocks)

    def totals(self) -> NDArray[np.float64]:
        return np.array(self.points)

    def prepare(self) -> None:
        pass


@compiled(cache=True)
class ByteLedger(NamedTuple):
    """The sign payoff, when only the order of scores matters: eight times as many to a register.

    A score is `banked + points`. Every so often the bank takes all but how far each strategy
    trails the best, and for one far behind only enough of that to keep it behind until next time.
    """

    points: lanes.Blocks  # (strategies, blocks) of int8
    banked: lanes.Blocks  # of int64
    rounds_left: NDArray[np.int64]  # (1,)

    def totals(self) -> NDArray[np.float64]:
        return np.asarray(self.banked + self.points, float)

    def prepare(self) -> None:
        points, banked = self.points, self.banked
        if self.rounds_left[0] <= 0:
            self.rounds_left[0] = _PERIOD
            for block in range(points.shape[1]):
                best = banked[0, block] + points[0, block]
                for strategy in range(1, len(points)):
                    best = lanes.maximum(best, banked[strategy, block] + points[strategy, block])
                for strategy in range(len(points)):
                    score = banked[strategy, block] + points[strategy, block]
                    behind = lanes.maximum(score - best, -_FAR_BEHIND)
                    points[strategy, block] = lanes.like(points[strategy, block], behind)
                    banked[strategy, block] = score - behind
        self.rounds_left[0] -= 1


Ledger: TypeAlias = ExactLedger | ByteLedger
