"""Plays classical agents in the two-sided game, where an entry of a table is one bit."""

from typing import NamedTuple

import numpy as np

from minority_agents.aliases import Actions, Integers, Words
from minority_agents.papers.classical.ledgers import Ledger
from minority_agents.papers.classical.market_impact import Impact, NoImpact, scores_in_rewards
from minority_agents.papers.picking import OneOfMany, OneOfTwo
from minority_env import Outcome, compiled, lanes
from minority_env._support.arrays import Floats, read_only


@compiled(cache=True)
class PackedStrategies(NamedTuple):
    """Offers the strategies as `picking.Options`, with a word for each block's actions."""

    size: int
    advice: Words  # (strategies, blocks): each table's entry for this round's state.
    points: lanes.Blocks
    impact: NoImpact | Impact

    def score(self, strategy: int, block: int) -> lanes.Block:
        return self.impact.score(self.points, strategy, block)

    def first(self, block: int) -> lanes.Word:
        self.impact.adopt(0, block, lanes.EVERYONE)
        return self.advice[0, block]

    def contested(self, strategy: int, block: int, picks: lanes.Word) -> lanes.Word:
        return self.impact.contested(picks ^ self.advice[strategy, block])

    def adopt(self, strategy: int, block: int, agents: lanes.Word, picks: lanes.Word) -> lanes.Word:
        self.impact.adopt(strategy, block, agents)
        switching = agents & (picks ^ self.advice[strategy, block])
        return picks ^ switching


@compiled(cache=True)
class TwoSides(NamedTuple):
    """Holds the tables and scores of classical agents who choose between two sides."""

    n: int
    strategy_count: int
    points_per_reward: float
    entries: Words  # (states, strategies, blocks)
    ledger: Ledger
    impact: NoImpact | Impact
    picker: OneOfTwo | OneOfMany
    choices: Words  # (blocks,)

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def tables(self) -> Integers:
        """A copy of the tables, as (agents, strategies, states)."""
        return read_only(lanes.unpack(self.entries)[..., : self.n].T)

    @property
    def strategies(self) -> Integers:
        """The same as `tables`, by the literature's other name for them."""
        return self.tables

    @property
    def scores(self) -> Floats:
        """A copy of the scores in units of reward, as (agents, strategies)."""
        return scores_in_rewards(self.ledger, self.impact, self.points_per_reward, self.n)

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        self.ledger.prepare()
        advice = self.entries[state]
        options = PackedStrategies(self.strategy_count, advice, self.ledger.points, self.impact)
        for block in range(len(self.choices)):
            self.choices[block] = self.picker.pick(options, block, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Actions) -> None:
        points = self.ledger.points
        self.ledger.fade(points)
        for block in range(len(self.choices)):
            for strategy in range(self.strategy_count):
                advised_one = self.entries[outcome.state, strategy, block]
                old = points[strategy, block]
                points[strategy, block] = lanes.where(
                    advised_one, old + outcome.points, old + outcome.points_zero
                )
        self.impact.reward_use(self.ledger)
