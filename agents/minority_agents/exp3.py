"""Exp3, the bandit algorithm for adversaries, of Auer, Cesa-Bianchi, Freund and Schapire."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.choosing import pick, softmax
from minority_agents.copies import as_scores
from minority_agents.per_state import PerState
from minority_agents.rewards import UnitScale, unit_scale
from minority_agents.unpaid import Unpaid, unpaid
from minority_env import Cohort, Game, Outcome, Policy, ResourceOutcome, checks, compiled, lanes


@dataclass(frozen=True)
class Exp3(PerState):
    """Each agent sees only its own reward r, scaled to [0, 1], and scores each of K actions.

        p = (1 - exploration) softmax(L) + exploration / K
        L(played) <- L(played) + exploration r / (K p(played))

    Under a delay, p is the chance with which that action was played at the time.

    Attributes:
        exploration: The share of choices made at random, up to 1. It is the learning rate too.
    """

    exploration: checks.PerAgent = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            exploration=checks.per_agent("exploration", self.exploration, "[1e-12, 1]", self.n)
        )

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        gamma, chances = np.full(self.n, self.exploration), np.zeros((game.delay + 1, self.n))
        shared = unit_scale(game), self.per_state
        if game.resources is not None:
            scores = np.zeros((self.n, self.tables(game), game.actions))
            p, choices = np.zeros(game.actions), np.zeros(self.n, np.int16)
            return AnyActions(scores, gamma, p, choices, unpaid(chances), *shared)
        lead = lanes.zeros((self.tables(game), lanes.blocks_for(self.n)), np.float64)
        words, ring = np.zeros(lanes.blocks_for(self.n), np.int64), unpaid(lanes.to_blocks(chances))
        return TwoSides(self.n, lead, lanes.setting(self.exploration), words, ring, *shared)

    def footprint(self, game: Game) -> int:
        return super().footprint(game) + 24 * (game.delay + 1) * (self.n + lanes.LANES)

    def carried_on(self, cohort: Any, game: Game) -> Policy:
        return super().carried_on(cohort._replace(chances=unpaid(cohort.chances.notes)), game)


@compiled(cache=True)
class AnyActions(NamedTuple):
    scores: NDArray[np.float64]  # (agents, tables, actions): L
    exploration: NDArray[np.float64]
    p: NDArray[np.float64]  # (actions,): room to work in
    choices: NDArray[np.int16]
    chances: Unpaid  # p(played)
    scale: UnitScale
    per_state: bool

    def act(self, state: int, rng: np.random.Generator) -> NDArray[np.int16]:
        p, chances = self.p, self.chances.notes[self.chances.row[0]]
        for agent, gamma in enumerate(self.exploration):
            softmax(self.scores[agent, state * self.per_state], 1.0, p)
            for action in range(len(p)):
                p[action] = (1 - gamma) * p[action] + gamma / len(p)
            self.choices[agent] = played = pick(p, rng)
            chances[agent] = p[played]
        return self.choices

    def after_round(self, outcome: ResourceOutcome, actions: NDArray[np.int16]) -> None:
        self.chances.advance()

    def learn(self, outcome: ResourceOutcome, actions: NDArray[np.int16]) -> None:
        chances = self.chances.notes[self.chances.row[0]]
        for agent, played in enumerate(actions):
            estimate = self.scale.reward(outcome, played) / chances[agent]
            rate = self.exploration[agent] / len(self.p)
            self.scores[agent, outcome.state * self.per_state, played] += rate * estimate


@compiled(cache=True)
class TwoSides(NamedTuple):
    n: int
    lead: lanes.Blocks  # (tables, blocks): L(1) - L(0), which moves by at most 1 a round
    exploration: lanes.Setting
    choices: NDArray[np.int64]
    chances: Unpaid  # p(1)
    scale: UnitScale
    per_state: bool

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def scores(self) -> NDArray[np.float64]:
        """(agents, tables, 2): a copy of L, less L(0)."""
        return as_scores(self.lead, self.n)

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        lead, chances = lanes.strips(self.lead), lanes.strips(self.chances.notes)
        table, row = state * self.per_state, self.chances.row[0]
        for strip in range(-(-self.n // lanes.STRIP)):
            gamma = lanes.at(lanes.strips(self.exploration), strip)
            chances[row, strip] = (1 - gamma) * lanes.logistic(lead[table, strip]) + gamma / 2
        for block in range(len(self.choices)):
            p = self.chances.notes[row, block]
            self.choices[block] = lanes.bernoulli(p, 1.0, lanes.EVERYONE, rng)
        return lanes.Packed(self.choices)

    def after_round(self, outcome: Outcome, actions: Any) -> None:
        self.chances.advance()

    def learn(self, outcome: Outcome, actions: Any) -> None:
        zero, one = self.scale.reward(outcome, 0), self.scale.reward(outcome, 1)
        lead, chances = lanes.strips(self.lead), lanes.strips(self.chances.notes)
        played = lanes.strips(lanes.words_of(actions, self.choices))
        table, row = outcome.state * self.per_state, self.chances.row[0]
        for strip in range(-(-self.n // lanes.STRIP)):
            p, rate = chances[row, strip], lanes.at(lanes.strips(self.exploration), strip) / 2
            reward = lanes.where(played[strip], lanes.like(p, one), zero)
            estimate = reward / lanes.where(played[strip], p, p - 1)  # side 0's lowers the lead
            lead[table, strip] = lead[table, strip] + rate * estimate
