"""Plays classical agents with resources or on graphs, where an entry of a table is a number."""

from typing import NamedTuple

import numpy as np

from minority_agents.aliases import AnyOutcome, Integers, State
from minority_agents.papers.classical.ledgers import Ledger
from minority_agents.papers.classical.market_impact import Impact, NoImpact, scores_in_rewards
from minority_agents.papers.picking import OneOfMany, OneOfTwo
from minority_agents.tables import credit
from minority_env import compiled, lanes
from minority_env._support.arrays import Floats, read_only


@compiled(cache=True)
class Strategies(NamedTuple):
    """Offers the strategies as `picking.Options`, with a number for each agent's action."""

    size: int
    advice: lanes.Blocks  # (strategies, blocks): each table's entry for this round's state.
    points: lanes.Blocks
    impact: NoImpact | Impact

    def score(self, strategy: int, block: int) -> lanes.Block:
        return self.impact.score(self.points, strategy, block)

    def first(self, block: int) -> lanes.Block:
        self.impact.adopt(0, block, lanes.EVERYONE)
        return self.advice[0, block]

    def contested(self, strategy: int, block: int, picks: lanes.Block) -> lanes.Word:
        return self.impact.contested(lanes.bits(picks != self.advice[strategy, block]))

    def adopt(
        self, strategy: int, block: int, agents: lanes.Word, picks: lanes.Block
    ) -> lanes.Block:
        self.impact.adopt(strategy, block, agents)
        return lanes.where(agents, self.advice[strategy, block], picks)


@compiled(cache=True)
class AnyActions(NamedTuple):
    """Holds the tables and scores of classical agents who have any number of actions."""

    n: int
    strategy_count: int
    points_per_reward: float | Floats  # On a graph each agent may have its own.
    entries: lanes.Blocks  # (states, strategies, blocks)
    ledger: Ledger
    impact: NoImpact | Impact
    picker: OneOfTwo | OneOfMany
    choices: lanes.Blocks  # (blocks,)
    spare: lanes.Blocks  # (strategies, blocks): room for `lanes.rows`.

    @property
    def tables(self) -> Integers:
        """A copy of the tables, as (agents, strategies, states)."""
        return read_only(lanes.from_blocks(self.entries, self.n).T.copy())

    @property
    def strategies(self) -> Integers:
        """The same as `tables`, by the literature's other name for them."""
        return self.tables

    @property
    def scores(self) -> Floats:
        """A copy of the scores in units of reward, as (agents, strategies)."""
        return scores_in_rewards(self.ledger, self.impact, self.points_per_reward, self.n)

    def act(self, state: State, rng: np.random.Generator) -> Integers:
        self.ledger.prepare()
        advice = lanes.rows(self.entries, state, self.spare)
        options = Strategies(self.strategy_count, advice, self.ledger.points, self.impact)
        for block in range(len(self.choices)):
            self.choices[block] = self.picker.pick(options, block, rng)
        return lanes.flat(self.choices)[: self.n]

    def learn(self, outcome: AnyOutcome, actions: Integers) -> None:
        self.ledger.fade(self.ledger.points)
        advice = lanes.rows(self.entries, outcome.state, self.spare)
        credit(self.ledger.points, advice, outcome, self.n)
        self.impact.reward_use(self.ledger)
