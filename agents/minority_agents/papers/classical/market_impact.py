"""Lets a classical agent allow for its own effect on the attendance, or not."""

from typing import NamedTuple

import numpy as np

from minority_agents.papers.classical.ledgers import Ledger
from minority_env import compiled, lanes
from minority_env._support.arrays import Floats, read_only


@compiled(cache=True)
class NoImpact(NamedTuple):
    """A strategy scores the same whether it is played or not."""

    def bonuses(self) -> float:
        """Return the extra points that each strategy has gained by being played."""
        return 0.0

    def score(self, points: lanes.Blocks, strategy: int, block: int) -> lanes.Block:
        """Return a strategy's points with its bonuses."""
        return points[strategy, block]

    def contested(self, disagreeing: lanes.Word) -> lanes.Word:
        """Return the agents for whom it matters which of two strategies is in use."""
        return disagreeing

    def adopt(self, strategy: int, block: int, agents: lanes.Word) -> None:
        """Note that `agents` now use `strategy`."""

    def reward_use(self, ledger: Ledger) -> None:
        """Give the strategies in use their bonus for this round."""


@compiled(cache=True)
class Impact(NamedTuple):
    """The strategy in use gains `bonus` extra points a round."""

    bonus: lanes.Setting
    uses: lanes.Blocks  # (strategies, blocks): counted apart, so that rounding cannot build up.
    in_use: lanes.Blocks  # (blocks,): the strategy that each agent last played.

    def bonuses(self) -> Floats:
        return np.asarray(self.bonus * self.uses)

    def score(self, points: lanes.Blocks, strategy: int, block: int) -> lanes.Block:
        return points[strategy, block] + lanes.at(self.bonus, block) * self.uses[strategy, block]

    def contested(self, disagreeing: lanes.Word) -> lanes.Word:
        return lanes.EVERYONE

    def adopt(self, strategy: int, block: int, agents: lanes.Word) -> None:
        self.in_use[block] = lanes.where(agents, strategy, self.in_use[block])

    def reward_use(self, ledger: Ledger) -> None:
        ledger.fade(self.uses)
        for block in range(len(self.in_use)):
            for strategy in range(len(self.uses)):
                uses = self.uses[strategy, block]
                used = lanes.bits(self.in_use[block] == strategy)
                self.uses[strategy, block] = lanes.where(used, uses + 1, uses)


def scores_in_rewards(
    ledger: Ledger, impact: NoImpact | Impact, points_per_reward: float | Floats, n: int
) -> Floats:
    """Return the scores of `n` agents with their bonuses, as (agents, strategies)."""
    points = lanes.from_blocks(ledger.totals() + impact.bonuses(), n)
    return read_only((points / points_per_reward).T)
