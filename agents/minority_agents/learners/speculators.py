"""Speculators play Challet and Marsili's grand-canonical game (Phys. Rev. E 68, 036132)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import Integers, State
from minority_agents.copies import by_agent
from minority_agents.papers.classical.any_actions import Strategies
from minority_agents.papers.classical.market_impact import NoImpact
from minority_agents.papers.classical.policy import MAX_STRATEGIES
from minority_agents.papers.picking import BEST_OF_MANY, OneOfMany
from minority_agents.tables import action_type, credit, highest, random_tables, tables_bytes
from minority_env import Game, Parts, Policy, ResourceOutcome, checks, compiled, lanes
from minority_env._support.arrays import read_only


@dataclass(frozen=True)
class Speculators(Policy):
    """Each agent holds random tables. It plays the best one while that one's score is above 0.

    A table scores what it would have earned less `threshold`, whether it is played or not. Scores
    start at 0, so all abstain at first. Ties are broken at random. The game needs `abstain=True`.

    Attributes:
        threshold: epsilon, the cost of a round. It is in units of A, which is n times the reward,
            under the linear and majority payoffs, and in units of reward under others. One number,
            or one for each agent.
        strategies: The number of tables that each agent draws.
    """

    threshold: checks.PerAgent = 0.0
    strategies: int = 1

    plays_resources = plays_graphs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            threshold=checks.per_agent("threshold", self.threshold, "[-1e15, 1e15]", self.n),
            strategies=checks.whole("strategies", self.strategies, 1, MAX_STRATEGIES),
        )

    def spawn(self, game: Game, rng: np.random.Generator) -> "SpeculatorCohort":
        if not game.abstain:
            raise checks.CannotPlay(
                "Speculators stay out while their tables lose: set abstain=True"
            )
        points_per_unit = game.points_per_reward
        if game.payoff in ("linear", "majority"):  # The threshold is then in units of A.
            points_per_unit = points_per_unit / game.group_sizes
        unit = float(np.max(points_per_unit, initial=0))  # It is the same for all the agents.
        blocks = lanes.blocks_for(self.n)
        return SpeculatorCohort(
            n=self.n,
            unit=unit,
            scored_in=np.array([unit]),
            cost=lanes.setting(np.multiply(self.threshold, unit)),
            entries=random_tables(game, (game.states, self.strategies), self.n, rng),
            points=lanes.zeros((self.strategies, blocks), np.float64),
            picker=OneOfMany(BEST_OF_MANY),
            impact=NoImpact(),
            abstain=game.sides,
            choices=lanes.zeros((blocks,), action_type(game)),
            spare=lanes.zeros((self.strategies, blocks), action_type(game)),
        )

    def footprint(self, game: Game) -> int:
        per_block = game.states * tables_bytes(game) + 32 * lanes.LANES
        return lanes.blocks_for(self.n) * self.strategies * per_block

    def why_no_attractor(self, game: Game) -> str:
        return "the search follows two-sided games, in which nobody abstains"


@compiled(cache=True)
@Parts(
    per_agent=["entries", "points"],
    shared=["scored_in"],
    anew=["n", "unit", "cost", "picker", "impact", "abstain", "choices", "spare"],
)
class SpeculatorCohort(NamedTuple):
    """Each agent holds its tables and their scores."""

    n: int
    unit: float  # The points in a unit of the threshold.
    scored_in: NDArray[np.float64]  # (1,): the unit of `points`, which carried agents bring along.
    cost: lanes.Setting  # The threshold, in points.
    entries: lanes.Blocks  # (states, strategies, blocks)
    points: lanes.Blocks  # (strategies, blocks)
    picker: OneOfMany
    impact: NoImpact
    abstain: int  # The action by which an agent stays out.
    choices: lanes.Blocks  # (blocks,)
    spare: lanes.Blocks  # (strategies, blocks): room for `lanes.rows`.

    @property
    def tables(self) -> Integers:
        """A copy of the tables: (agents, strategies, states), or with one (agents, states)."""
        tables = by_agent(self.entries, self.n).swapaxes(1, 2)
        return tables[:, 0] if len(self.points) == 1 else tables

    @property
    def scores(self) -> NDArray[np.float64]:
        """The scores in the threshold's units: (agents, strategies), or with one (agents,)."""
        scores = read_only(by_agent(self.points, self.n) / self.scored_in)
        return scores[:, 0] if len(self.points) == 1 else scores

    def act(self, state: State, rng: np.random.Generator) -> Integers:
        advice = lanes.rows(self.entries, state, self.spare)
        options = Strategies(len(self.points), advice, self.points, self.impact)
        for block in range(len(self.choices)):
            hopeful = lanes.bits(highest(self.points, block) > 0)
            picks = self.picker.pick(options, block, rng)
            self.choices[block] = lanes.where(hopeful, picks, self.abstain)
        return lanes.flat(self.choices)[: self.n]

    def learn(self, outcome: ResourceOutcome, actions: Integers) -> None:
        if self.scored_in[0] != self.unit:  # The agents were carried from a game with other points.
            for table in range(len(self.points)):
                for block in range(len(self.choices)):
                    points = self.points[table, block]
                    self.points[table, block] = points * self.unit / self.scored_in[0]
            self.scored_in[0] = self.unit
        credit(self.points, lanes.rows(self.entries, outcome.state, self.spare), outcome, self.n)
        for table in range(len(self.points)):
            for block in range(len(self.choices)):
                self.points[table, block] = self.points[table, block] - lanes.at(self.cost, block)
