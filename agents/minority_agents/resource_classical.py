"""`Classical` agents in a game with resources, after Chow and Chau's multi-choice game."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.copies import read_only
from minority_agents.ledgers import Ledger
from minority_agents.market_impact import Impact, NoImpact
from minority_agents.resource_tables import credit, random_tables
from minority_env import Game, ResourceOutcome, compiled, lanes

if TYPE_CHECKING:
    from minority_agents.classical import Best, Classical, Thermal


def classical_cohort(
    policy: "Classical",
    game: Game,
    rng: np.random.Generator,
    ledger: Ledger,
    choice: "Best | Thermal",
) -> "ResourceClassicalCohort":
    entries = random_tables(game, (game.states, policy.strategies), policy.n, rng)
    if policy.tables is not None:
        lanes.from_blocks(entries, len(policy.tables))[...] = policy.starting_tables(game)
    return ResourceClassicalCohort(
        n=policy.n,
        # The usual count gets code of its own, without the loops over strategies.
        strategy_count=lanes.Constant(2) if policy.strategies == 2 else policy.strategies,
        points_per_reward=game.points_per_reward,
        entries=entries,
        ledger=ledger,
        impact=_impact(policy, game, entries),
        choice=choice,
        choices=lanes.zeros((lanes.blocks_for(policy.n),), entries.dtype),
    )


def _impact(policy: "Classical", game: Game, entries: lanes.Blocks) -> NoImpact | Impact:
    """An idle table would have cost its agent 2 / n wherever it names another resource."""
    if policy.impact == 0:
        return NoImpact()
    if entries.max(initial=0) >= game.sides:
        raise ValueError(
            "market impact is worked out for tables that always name a resource, and these "
            "abstain: leave impact at 0"
        )
    bonus = 2 * (game.sides - 1) * game.points_per_reward / (game.sides * game.n)
    blocks = lanes.blocks_for(policy.n)
    return Impact(
        lanes.setting(np.multiply(policy.impact, bonus)),
        lanes.zeros((policy.strategies, blocks), np.float64),
        lanes.zeros((blocks,), np.int32),
    )


@compiled(cache=True)
class ResourceClassicalCohort(NamedTuple):
    n: int
    strategy_count: int
    points_per_reward: float
    entries: lanes.Blocks  # (states, strategies, blocks)
    ledger: Ledger
    impact: NoImpact | Impact
    choice: "Best | Thermal"
    choices: lanes.Blocks  # (blocks,)

    @property
    def tables(self) -> NDArray[Any]:
        """(agents, strategies, states): a copy of the tables."""
        return read_only(lanes.from_blocks(self.entries, self.n).T.copy())

    @property
    def strategies(self) -> NDArray[Any]:
        """`tables`, by the literature's other name for them."""
        return self.tables

    @property
    def scores(self) -> NDArray[np.float64]:
        """(agents, strategies): a copy of the scores, in units of reward."""
        points = lanes.from_blocks(self.ledger.totals() + self.impact.bonuses(), self.n)
        return read_only(points.T / self.points_per_reward)

    def act(self, state: int, rng: np.random.Generator) -> NDArray[Any]:
        self.ledger.prepare()
        for block in range(len(self.choices)):
            self.choices[block] = self.choose(state, block, rng)
        return lanes.flat(self.choices)[: self.n]

    def choose(self, state: int, block: int, rng: np.random.Generator) -> lanes.Block:
        """Each strategy in turn replaces the pick with its share of the weight so far."""
        points, impact = self.ledger.points, self.impact
        best = impact.standing(points, 0, block)
        for strategy in range(1, self.strategy_count):
            best = lanes.maximum(best, impact.standing(points, strategy, block))
        picked = self.entries[state, 0, block]
        total = self.choice.weight(block, impact.standing(points, 0, block), best)
        impact.adopt(0, block, lanes.EVERYONE)
        for strategy in range(1, self.strategy_count):
            said = self.entries[state, strategy, block]
            weight = self.choice.weight(block, impact.standing(points, strategy, block), best)
            total = total + weight
            among = impact.contested(lanes.bits(said != picked))
            adopters = lanes.bernoulli(weight, total, among, rng)
            impact.adopt(strategy, block, adopters)
            picked = lanes.where(adopters, said, picked)
        return picked

    def learn(self, outcome: ResourceOutcome, actions: Any) -> None:
        for strategy in range(self.strategy_count):
            said = self.entries[outcome.state, strategy]
            credit(self.ledger.points[strategy], said, outcome.points)
        for block in range(len(self.choices)):
            self.impact.reward_use(block)
