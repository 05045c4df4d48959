"""A ledger keeps the scores of classical agents' strategies, in one of three ways.

Scores are counted in the game's whole points, so that equal scores stay exactly equal.
"""

import functools
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import Words
from minority_env import compiled, lanes

# Banking more often than once in this many rounds costs more than narrow numbers save.
_SHORTEST_PERIOD = 16


@compiled(cache=True)
class ExactLedger(NamedTuple):
    """Keeps scores as they are, for any payoff. Whole numbers are exact in float64 to 2 ** 53."""

    points: lanes.Blocks  # (strategies, blocks): what agents compare and add to.

    def totals(self) -> NDArray[np.float64]:
        """Return a copy of the whole scores."""
        return np.array(self.points)

    def prepare(self) -> None:
        """Make `points` ready to be compared. It is called at the start of each round."""

    def fade(self, scores: lanes.Blocks) -> None:
        """Apply a round's forgetting to `scores`, which have the shape of `points`."""


@compiled(cache=True)
class FadingLedger(NamedTuple):
    """Keeps only the share `kept` of each score from one round to the next."""

    points: lanes.Blocks
    kept: lanes.Setting

    def totals(self) -> NDArray[np.float64]:
        return np.array(self.points)

    def prepare(self) -> None:
        pass

    def fade(self, scores: lanes.Blocks) -> None:
        for strategy in range(len(scores)):
            for block in range(scores.shape[1]):
                lanes.short_loop()
                scores[strategy, block] = scores[strategy, block] * lanes.at(self.kept, block)


@compiled(cache=True)
class BankedLedger(NamedTuple):
    """Keeps narrow integers that are in the order of the scores, as many more fit in a register.

    It serves when rewards are small whole points, and agents only ask which score is best.

    A score is `banked + points`. Once in a `period`, the bank takes all of it except how far the
    strategy trails the best. A strategy that trails by more than `far_behind` keeps only that much
    in `points`, which is enough to keep it behind until the next banking. A block of agents skips
    the banking while none of its strategies is far behind and its points have room.
    """

    points: lanes.Blocks  # (strategies, blocks) of narrow integers
    banked: lanes.Blocks  # (strategies, blocks) of int64
    period: int
    far_behind: int
    rounds_left: NDArray[np.int64]  # (1,): until the next banking.
    unsettled: Words  # (blocks,): the agents whose points alone may misstate the order.

    def totals(self) -> NDArray[np.float64]:
        return np.asarray(self.banked + self.points, float)

    def prepare(self) -> None:
        if self.rounds_left[0] <= 0:
            self.rounds_left[0] = self.period
            for block in range(len(self.unsettled)):
                for strategy in range(len(self.points)):
                    points = self.points[strategy, block]
                    size = lanes.maximum(points, 0 - points)  # Blocks have no `abs` or negation.
                    self.unsettled[block] |= lanes.bits(size > self.far_behind)
                if self.unsettled[block]:
                    self.unsettled[block] = self.bank(block)
        self.rounds_left[0] -= 1

    def fade(self, scores: lanes.Blocks) -> None:
        pass

    def bank(self, block: int) -> lanes.Word:
        """Bank one block's points, and return the agents who have a strategy far behind."""
        points, banked = self.points, self.banked
        best = banked[0, block] + points[0, block]
        for strategy in range(1, len(points)):
            best = lanes.maximum(best, banked[strategy, block] + points[strategy, block])
        with_stragglers = np.int64(0)
        for strategy in range(len(points)):
            score = banked[strategy, block] + points[strategy, block]
            behind = lanes.maximum(score - best, -self.far_behind)
            points[strategy, block] = lanes.like(points[strategy, block], behind)
            banked[strategy, block] = score - behind
            with_stragglers |= lanes.bits(points[strategy, block] == -self.far_behind)
        return with_stragglers


Ledger: TypeAlias = ExactLedger | FadingLedger | BankedLedger


def ordering_ledger(points: NDArray[np.float64], largest_step: float) -> Ledger:
    """Return the quickest ledger that keeps the order of the scores.

    Args:
        points: The scores to start with, as (strategies, agents). They are whole numbers.
        largest_step: The most that a score can gain or lose in a round.
    """
    plan = _narrowest_plan(largest_step)
    all_zero = np.count_nonzero(points) == 0  # As is usual, and it makes spawning quicker.
    if plan is None or not (all_zero or abs(points).max() < 2**62):
        return ExactLedger(lanes.to_blocks(points))
    strategies, agents = points.shape
    blocks = lanes.blocks_for(agents)
    shape = strategies, blocks
    return BankedLedger(
        points=lanes.zeros(shape, plan.dtype),
        banked=lanes.zeros(shape, np.int64) if all_zero else lanes.to_blocks(points, np.int64),
        period=plan.period,
        far_behind=plan.far_behind,
        rounds_left=np.zeros(1, np.int64),
        unsettled=np.array([lanes.EVERYONE] * blocks, np.int64),
    )


class _BankingPlan(NamedTuple):
    dtype: type
    period: int
    far_behind: int


@functools.lru_cache(64)
def _narrowest_plan(largest_step: float) -> _BankingPlan | None:
    """Return the plan with the narrowest type of points, or None if no type is wide enough."""
    if not math.isfinite(largest_step):
        return None
    step = max(round(largest_step), 1)
    for dtype in np.int8, np.int16, np.int32:
        # A strategy that trails by more than 2 * step * period cannot draw level within a period,
        # and there must be room for it to fall by step * period more.
        period = (np.iinfo(dtype).max - 1) // (3 * step)
        if period >= _SHORTEST_PERIOD:
            return _BankingPlan(dtype, period, far_behind=2 * step * period + 1)
    return None
