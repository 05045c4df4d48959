"""Win-stay-lose-shift, the stochastic Minority Game of Reents, Metzler and Kinzel."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.learners.per_state import PerState
from minority_agents.learners.rewards import losers
from minority_env import Cohort, Game, Outcome, Parts, checks, compiled, lanes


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
        if not game.packable:
            settings = shift, self.per_state, game.kind.has_group_per_agent
            return AnyActions(choices.T.copy(), np.zeros(self.n, np.int16), *settings)
        words = np.zeros(lanes.blocks_for(self.n), np.int64)
        return TwoSides(
            lanes.to_blocks(choices, np.int8), lanes.to_blocks(shift), words, self.per_state
        )


@compiled(cache=True)
@Parts(per_agent=["places"], anew=["choices", "shift", "per_state", "on_graph"])
class AnyActions(NamedTuple):
    places: NDArray[np.int16]  # (agents, tables)
    choices: NDArray[np.int16]
    shift: NDArray[np.float64]
    per_state: bool
    on_graph: bool  # where each agent has a best reward of its own

    def act(self, state: Any, rng: np.random.Generator) -> NDArray[np.int16]:
        for agent in range(len(self.choices)):
            table = np.uint32(lanes.at(state, agent) * self.per_state)
            self.choices[agent] = self.places[agent, table]
        return self.choices

    def learn(self, outcome: Any, actions: NDArray[Any], rng: np.random.Generator) -> None:
        best = 0.0
        for agent, played in enumerate(actions):
            own, place = outcome.of(agent), np.int64(played)
            if agent == 0 or self.on_graph:
                best = max(own.rewards)
            if own.rewards[np.uint16(played)] < best and rng.random() < self.shift[agent]:
                other = int(rng.random() * (len(own.rewards) - 1))
                place = other + (other >= played)
            self.places[agent, np.uint32(own.state * self.per_state)] = place


@compiled(cache=True)
@Parts(per_agent=["sides"], anew=["shift", "choices", "per_state"])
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
