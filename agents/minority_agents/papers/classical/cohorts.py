"""Classical agents at play: with a bit for each entry of a table, or with any number of actions."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.papers.classical.ledgers import Ledger
from minority_agents.papers.classical.market_impact import Impact, NoImpact
from minority_agents.papers.picking import OneOfMany, OneOfTwo
from minority_agents.tables import credit
from minority_env import Outcome, compiled, lanes
from minority_env._support.arrays import read_only


@compiled(cache=True)
class PackedStrategies(NamedTuple):
    """The options that `picking` takes, given what each strategy says in this round."""

    size: int
    said: Any  # (strategies, blocks)
    points: lanes.Blocks
    impact: NoImpact | Impact

    def standing(self, strategy: int, block: int) -> lanes.Block:
        return self.impact.standing(self.points, strategy, block)

    def first(self, block: int) -> Any:
        self.impact.adopt(0, block, lanes.EVERYONE)
        return self.said[0, block]

    def contested(self, strategy: int, block: int, picked: Any) -> lanes.Word:
        return self.impact.contested(picked ^ self.said[strategy, block])

    def adopt(self, strategy: int, block: int, agents: lanes.Word, picked: Any) -> Any:
        self.impact.adopt(strategy, block, agents)
        return picked ^ agents & (picked ^ self.said[strategy, block])


@compiled(cache=True)
class Strategies(PackedStrategies):
    __slots__ = ()

    def contested(self, strategy: int, block: int, picked: Any) -> lanes.Word:
        return self.impact.contested(lanes.bits(picked != self.said[strategy, block]))

    def adopt(self, strategy: int, block: int, agents: lanes.Word, picked: Any) -> Any:
        self.impact.adopt(strategy, block, agents)
        return lanes.where(agents, self.said[strategy, block], picked)


@compiled(cache=True)
class ClassicalCohort(NamedTuple):
    n: int
    strategy_count: int
    points_per_reward: Any
    entries: Any  # (states, strategies, blocks)
    ledger: Ledger
    impact: NoImpact | Impact
    picker: OneOfTwo | OneOfMany
    choices: Any  # (blocks,)
    spare: Any  # (strategies, blocks): room for `lanes.rows`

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
        return read_only((points / self.points_per_reward).T)

    def act(self, state: Any, rng: np.random.Generator) -> Any:
        self.ledger.prepare()
        said = lanes.rows(self.entries, state, self.spare)
        options = Strategies(self.strategy_count, said, self.ledger.points, self.impact)
        for block in range(len(self.choices)):
            self.choices[block] = self.picker.pick(options, block, rng)
        return lanes.flat(self.choices)[: self.n]

    def learn(self, outcome: Any, actions: Any) -> None:
        self.ledger.fade(self.ledger.points)
        said = lanes.rows(self.entries, outcome.state, self.spare)
        credit(self.ledger.points, said, outcome, self.n)
        self.impact.reward_use(self.ledger)


@compiled(cache=True)
class TwoSides(ClassicalCohort):
    """`entries` and `choices` are words."""

    __slots__ = ()

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def tables(self) -> NDArray[Any]:
        return read_only(lanes.unpack(self.entries)[..., : self.n].T)

    def act(self, state: int, rng: np.random.Generator) -> Any:
        self.ledger.prepare()
        said = self.entries[state]
        options = PackedStrategies(self.strategy_count, said, self.ledger.points, self.impact)
        for block in range(len(self.choices)):
            self.choices[block] = self.picker.pick(options, block, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Any) -> None:
        points, one, zero = self.ledger.points, outcome.points, outcome.points_zero
        self.ledger.fade(points)
        for block in range(len(self.choices)):
            for strategy in range(self.strategy_count):
                said_one, old = (
                    self.entries[outcome.state, strategy, block],
                    points[strategy, block],
                )
                points[strategy, block] = lanes.where(said_one, old + one, old + zero)
        self.impact.reward_use(self.ledger)
