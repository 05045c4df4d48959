"""Exp3, the bandit algorithm for adversaries, of Auer, Cesa-Bianchi, Freund and Schapire."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.choosing import pick, softmax
from minority_agents.copies import read_only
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
        return TwoSides(self.n, lead, lanes.to_blocks(gamma), words, ring, *shared)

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
    exploration: lanes.Blocks
    choices: NDArray[np.int64]
    chances: Unpaid  # p(1)
    scale: UnitScale
    per_state: bool

    @property
    def scores(self) -> NDArray[np.float64]:
        """(agents, tables, 2): a copy of L, less L(0)."""
        return read_only(lanes.from_blocks(self.lead, self.n).T[..., None] * [0, 1])

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        for block in range(len(self.choices)):
            gamma = self.exploration[block]
            p = (1 - gamma) * lanes.logistic(self.lead[state * self.per_state, block]) + gamma / 2
            self.chances.notes[self.chances.row[0], block] = p
            self.choices[block] = lanes.bernoulli(p, 1.0, lanes.EVERYONE, rng)
        return lanes.Packed(self.choices)

    def after_round(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        self.chances.advance()

    def learn(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        for block in range(len(self.choices)):
            here, played_one = (
                (outcome.state * self.per_state, block),
                lanes.word_at(actions, block),
            )
            p, rate = self.chances.notes[self.chances.row[0], block], self.exploration[block] / 2
            up = self.scale.reward(outcome, 1) / p
            down = self.scale.reward(outcome, 0) / (p - 1)
            self.lead[here] = self.lead[here] + rate * lanes.where(played_one, up, down)
