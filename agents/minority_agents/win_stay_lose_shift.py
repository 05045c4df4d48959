"""Win-stay-lose-shift, the stochastic Minority Game of Reents, Metzler and Kinzel."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.per_state import PerState
from minority_agents.rewards import losers
from minority_env import Cohort, Game, Outcome, ResourceOutcome, checks, compiled, lanes


@dataclass(frozen=True)
class WinStayLoseShift(PerState):
    """Each agent starts anywhere and repeats the action last paid, unless that lost.

    An action loses if another paid more.

    Attributes:
        shift: The chance that a loser takes another action, each alike.
    """

    shift: checks.PerAgent = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(shift=checks.per_agent("shift", self.shift, "[0, 1]", self.n))

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        choices = rng.integers(game.actions, size=(self.tables(game), self.n), dtype=np.int16)
        shift = np.full(self.n, self.shift)
        if game.resources is not None:
            return AnyActions(choices, shift, self.per_state)
        words = np.zeros(lanes.blocks_for(self.n), np.int64)
        return TwoSides(
            lanes.to_blocks(choices, np.int8), lanes.to_blocks(shift), words, self.per_state
        )


@compiled(cache=True)
class AnyActions(NamedTuple):
    choices: NDArray[np.int16]  # (tables, agents)
    shift: NDArray[np.float64]
    per_state: bool

    def act(self, state: int, rng: np.random.Generator) -> NDArray[np.int16]:
        choices: NDArray[np.int16] = self.choices[state * self.per_state]
        return choices

    def learn(
        self, outcome: ResourceOutcome, actions: NDArray[np.int16], rng: np.random.Generator
    ) -> None:
        best, choices = outcome.rewards.max(), self.choices[outcome.state * self.per_state]
        for agent, played in enumerate(actions):
            choices[agent] = played
            if outcome.reward(played) < best and rng.random() < self.shift[agent]:
                other = int(rng.random() * (len(outcome.rewards) - 1))
                choices[agent] = other + (other >= played)


@compiled(cache=True)
class TwoSides(NamedTuple):
    sides: lanes.Blocks  # (tables, blocks)
    shift: lanes.Blocks
    choices: NDArray[np.int64]
    per_state: bool

    @property
    def learns_packed(self) -> bool:
        return True

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        for block in range(len(self.choices)):
            self.choices[block] = lanes.bits(self.sides[state * self.per_state, block] == 1)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Any, rng: np.random.Generator) -> None:
        table = outcome.state * self.per_state
        for block, played_one in enumerate(lanes.words_of(actions, self.choices)):
            shifters = lanes.bernoulli(self.shift[block], 1.0, losers(outcome, played_one), rng)
            zeros = lanes.like(self.sides[table, block], 0)
            self.sides[table, block] = lanes.where(played_one ^ shifters, 1, zeros)
