"""Roth and Erev's reinforcement: what has paid is played more often."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.choosing import pick
from minority_agents.copies import by_agent
from minority_agents.per_state import PerState
from minority_agents.rewards import UnitScale, unit_scale
from minority_env import Cohort, Game, Outcome, ResourceOutcome, checks, compiled, lanes

# A steady loser's propensities would fade to 0 and lose their ratio, so fading stops at _FAINT.
# A winner's unused propensity stops at _LEAST, short of subnormal numbers, which are slow.
_FAINT, _LEAST = 1e-100, 1e-200


@dataclass(frozen=True)
class RothErev(PerState):
    """Each agent picks in proportion to its propensities q, and earns r, scaled to [0, 1].

        q <- (1 - forgetting) q  for every action, and then  q(played) <- q(played) + r

    Attributes:
        initial: Every propensity at first. The larger it is, the slower the agent learns.
        forgetting: In [0, 1).
    """

    initial: checks.PerAgent = 1.0
    forgetting: checks.PerAgent = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            initial=checks.per_agent("initial", self.initial, "[1e-100, 1e100]", self.n),
            forgetting=checks.per_agent("forgetting", self.forgetting, "[0, 1)", self.n),
        )

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        q = np.broadcast_to(self.initial, (self.tables(game), game.actions, self.n))
        forgetting = np.full(self.n, self.forgetting)
        shared = unit_scale(game), self.per_state
        if game.resources is not None:
            choices = np.zeros(self.n, np.int16)
            return AnyActions(np.moveaxis(q, -1, 0).copy(), forgetting, choices, *shared)
        words = np.zeros(lanes.blocks_for(self.n), np.int64)
        return TwoSides(self.n, lanes.to_blocks(q), lanes.to_blocks(forgetting), words, *shared)


@compiled(cache=True)
class AnyActions(NamedTuple):
    propensities: NDArray[np.float64]  # (agents, tables, actions)
    forgetting: NDArray[np.float64]
    choices: NDArray[np.int16]
    scale: UnitScale
    per_state: bool

    def act(self, state: int, rng: np.random.Generator) -> NDArray[np.int16]:
        for agent in range(len(self.choices)):
            self.choices[agent] = pick(self.propensities[agent, state * self.per_state], rng)
        return self.choices

    def learn(self, outcome: ResourceOutcome, actions: NDArray[np.int16]) -> None:
        for agent, played in enumerate(actions):
            q = self.propensities[agent, outcome.state * self.per_state]
            if q.sum() > _FAINT:
                for action in range(len(q)):
                    q[action] = max((1 - self.forgetting[agent]) * q[action], _LEAST)
            q[played] += self.scale.reward(outcome, played)


@compiled(cache=True)
class TwoSides(NamedTuple):
    n: int
    q: lanes.Blocks  # (tables, sides, blocks)
    forgetting: lanes.Blocks
    choices: NDArray[np.int64]
    scale: UnitScale
    per_state: bool

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def propensities(self) -> NDArray[np.float64]:
        """(agents, tables, 2): a copy of q."""
        return by_agent(self.q, self.n)

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        table = state * self.per_state
        for block in range(len(self.choices)):
            zero, one = self.q[table, 0, block], self.q[table, 1, block]
            self.choices[block] = lanes.bernoulli(one, zero + one, lanes.EVERYONE, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Any) -> None:
        table = outcome.state * self.per_state
        for block, played_one in enumerate(lanes.words_of(actions, self.choices)):
            fading = lanes.bits(self.q[table, 0, block] + self.q[table, 1, block] > _FAINT)
            kept = 1 - self.forgetting[block]
            for side, players in enumerate((~played_one, played_one)):
                q = self.q[table, side, block]
                q = lanes.where(fading, lanes.maximum(kept * q, _LEAST), q)
                reward = self.scale.reward(outcome, side)
                self.q[table, side, block] = lanes.where(players, q + reward, q)
