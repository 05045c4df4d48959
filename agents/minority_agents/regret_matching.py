"""Hart and Mas-Colell's regret matching, in its unconditional form."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.choosing import pick
from minority_agents.copies import by_agent
from minority_agents.per_state import PerState
from minority_agents.rewards import add_regrets, impacts, regret
from minority_env import Cohort, Game, Outcome, ResourceOutcome, checks, compiled, lanes


@dataclass(frozen=True)
class RegretMatching(PerState):
    """Each agent picks an action in proportion to its positive regret G, or any if it has none.

        G(action) <- G(action) + what that action would have paid - what was earned

    Attributes:
        impact: How far the agent allows for its own effect on another action's reward, in [0, 1].
    """

    impact: checks.PerAgent = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(impact=checks.per_agent("impact", self.impact, "[0, 1]", self.n))

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        if game.resources is not None:
            regrets = np.zeros((self.n, self.tables(game), game.actions))
            impact = impacts(self.impact, self.n, game)
            return AnyActions(regrets, impact, np.zeros(self.n, np.int16), self.per_state)
        return TwoSides(
            n=self.n,
            g=lanes.zeros((self.tables(game), 2, lanes.blocks_for(self.n)), np.float64),
            impact=lanes.setting(self.impact),
            choices=np.zeros(lanes.blocks_for(self.n), np.int64),
            per_state=self.per_state,
        )


@compiled(cache=True)
class AnyActions(NamedTuple):
    regrets: NDArray[np.float64]  # (agents, tables, actions)
    impact: NDArray[np.float64]
    choices: NDArray[np.int16]
    per_state: bool

    def act(self, state: int, rng: np.random.Generator) -> NDArray[np.int16]:
        for agent in range(len(self.choices)):
            self.choices[agent] = pick(self.regrets[agent, state * self.per_state], rng)
        return self.choices

    def learn(self, outcome: ResourceOutcome, actions: NDArray[np.int16]) -> None:
        for agent, played in enumerate(actions):
            regrets = self.regrets[agent, outcome.state * self.per_state]
            add_regrets(regrets, outcome, played, self.impact[agent])


@compiled(cache=True)
class TwoSides(NamedTuple):
    n: int
    g: lanes.Blocks  # (tables, sides, blocks)
    impact: lanes.Setting
    choices: NDArray[np.int64]
    per_state: bool

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def regrets(self) -> NDArray[np.float64]:
        """(agents, tables, 2): a copy of G."""
        return by_agent(self.g, self.n)

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        table = state * self.per_state
        for block in range(len(self.choices)):
            one = lanes.maximum(self.g[table, 1, block], 0.0)
            total = lanes.maximum(self.g[table, 0, block], 0.0) + one
            regretful = lanes.bits(total > 0)
            coins = lanes.coins(~regretful, rng)
            self.choices[block] = coins | lanes.bernoulli(one, total, regretful, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Any) -> None:
        for block, played_one in enumerate(lanes.words_of(actions, self.choices)):
            impact = lanes.at(self.impact, block)
            for side, players in enumerate((~played_one, played_one)):
                other = outcome.state * self.per_state, 1 - side, block
                g = self.g[other]
                self.g[other] = lanes.where(players, g + regret(outcome, side, impact), g)
