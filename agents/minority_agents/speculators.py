"""The speculators of Challet and Marsili's grand-canonical game (Phys. Rev. E 68, 036132)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.copies import read_only
from minority_agents.resource_tables import action_type, credit, random_tables, tables_bytes
from minority_env import Game, Policy, ResourceOutcome, checks, compiled, lanes


@dataclass(frozen=True)
class Speculators(Policy):
    """Each agent holds one random table. It plays while the table's score is above 0.

    A table scores what it would have earned less `threshold`, whether it is played or not. Scores
    start at 0, so all abstain at first. The game needs `abstain=True`.

    Attributes:
        threshold: epsilon, the cost of a round. It is in units of A, which is n times the reward,
            under the linear and majority payoffs, and in units of reward under others. One number,
            or one for each agent.
    """

    threshold: checks.PerAgent = 0.0

    plays_resources = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(threshold=checks.per_agent("threshold", self.threshold, "[-1e15, 1e15]", self.n))

    def spawn(self, game: Game, rng: np.random.Generator) -> "SpeculatorCohort":
        if not game.abstain:
            raise ValueError("Speculators stay out while their tables lose: set abstain=True")
        unit = game.points_per_reward / (game.n if game.payoff in ("linear", "majority") else 1)
        blocks = lanes.blocks_for(self.n)
        return SpeculatorCohort(
            n=self.n,
            unit=unit,
            cost=lanes.setting(np.multiply(self.threshold, unit)),
            entries=random_tables(game, (game.states,), self.n, rng),
            points=lanes.zeros((blocks,), np.float64),
            gains=np.zeros(game.sides),
            choices=lanes.zeros((blocks,), action_type(game)),
        )

    def footprint(self, game: Game) -> int:
        per_block = game.states * tables_bytes(game) + 32 * lanes.LANES
        return lanes.blocks_for(self.n) * per_block + 8 * game.sides

    def why_no_attractor(self, game: Game) -> str:
        return "the search follows two-sided games, in which nobody abstains"


@compiled(cache=True)
class SpeculatorCohort(NamedTuple):
    n: int
    unit: float
    """The points in a unit of the threshold."""
    cost: lanes.Setting
    entries: lanes.Blocks  # (states, blocks)
    points: lanes.Blocks  # (blocks,)
    gains: NDArray[np.float64]  # (resources,): the last round's points
    choices: lanes.Blocks  # (blocks,)

    @property
    def tables(self) -> NDArray[Any]:
        """(agents, states): a copy of the tables."""
        return read_only(lanes.from_blocks(self.entries, self.n).T.copy())

    @property
    def scores(self) -> NDArray[np.float64]:
        """(agents,): a copy of the scores, in the units of the threshold."""
        return read_only(lanes.from_blocks(self.points, self.n) / self.unit)

    def act(self, state: int, rng: np.random.Generator) -> NDArray[Any]:
        abstain = len(self.gains)
        for block in range(len(self.choices)):
            hopeful = lanes.bits(self.points[block] > 0)
            self.choices[block] = lanes.where(hopeful, self.entries[state, block], abstain)
        return lanes.flat(self.choices)[: self.n]

    def learn(self, outcome: ResourceOutcome, actions: Any) -> None:
        for resource in range(len(self.gains)):
            self.gains[resource] = outcome.points[resource]
        credit(self.points, self.entries[outcome.state], self.gains)
        for block in range(len(self.points)):
            self.points[block] = self.points[block] - lanes.at(self.cost, block)
