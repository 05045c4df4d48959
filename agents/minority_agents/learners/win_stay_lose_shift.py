"""Win-stay-lose-shift is the rule of the stochastic Minority Game of Reents, Metzler and Kinzel."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import Actions, AnyOutcome, Integers, State, Words
from minority_agents.learners.rewards import losers
from minority_agents.learners.switching import another_action
from minority_agents.per_state import PerState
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
        first = rng.integers(game.actions, size=(self.tables(game), self.n), dtype=np.int16)
        shift = np.full(self.n, self.shift)
        if game.packable:
            return TwoSides(
                sides=lanes.to_blocks(first, np.int8),
                shift=lanes.to_blocks(shift),
                choices=np.zeros(lanes.blocks_for(self.n), np.int64),
                per_state=self.per_state,
            )
        return AnyActions(
            places=first.T.copy(),
            choices=np.zeros(self.n, np.int16),
            shift=shift,
            per_state=self.per_state,
            on_graph=game.kind.has_group_per_agent,
        )


@compiled(cache=True)
@Parts(per_agent=["places"], anew=["choices", "shift", "per_state", "on_graph"])
class AnyActions(NamedTuple):
    """Plays the rule with resources or on graphs."""

    places: NDArray[np.int16]  # (agents, tables): the action that each will repeat.
    choices: NDArray[np.int16]
    shift: NDArray[np.float64]
    per_state: bool
    on_graph: bool  # On a graph, each agent has a best reward of its own.

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.int16]:
        for agent in range(len(self.choices)):
            own_state = lanes.at(state, agent)
            table = np.uint32(own_state if self.per_state else 0)
            self.choices[agent] = self.places[agent, table]
        return self.choices

    def learn(self, outcome: AnyOutcome, actions: Integers, rng: np.random.Generator) -> None:
        best = 0.0
        for agent, played in enumerate(actions):
            seen = outcome.of(agent)
            if agent == 0 or self.on_graph:
                best = max(seen.rewards)
            place = int(played)
            lost = seen.rewards[np.uint16(played)] < best
            if lost and rng.random() < self.shift[agent]:
                place = another_action(place, len(seen.rewards), rng)
            table = np.uint32(seen.state if self.per_state else 0)
            self.places[agent, table] = place


@compiled(cache=True)
@Parts(per_agent=["sides"], anew=["shift", "choices", "per_state"])
class TwoSides(NamedTuple):
    """Plays the rule in the two-sided game, where an action is one bit."""

    sides: lanes.Blocks  # (tables, blocks): the side that each agent will repeat.
    shift: lanes.Blocks
    choices: Words
    per_state: bool

    @property
    def learns_packed(self) -> bool:
        return True

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        table = state if self.per_state else 0
        for block in range(len(self.choices)):
            self.choices[block] = lanes.bits(self.sides[table, block] == 1)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Actions, rng: np.random.Generator) -> None:
        table = outcome.state if self.per_state else 0
        for block, played_one in enumerate(lanes.words_of(actions, self.choices)):
            shifters = lanes.bernoulli(self.shift[block], 1.0, losers(outcome, played_one), rng)
            zeros = lanes.like(self.sides[table, block], 0)
            self.sides[table, block] = lanes.where(played_one ^ shifters, 1, zeros)
