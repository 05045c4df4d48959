"""Hedge, or exponential weights, is a rule for agents who see what every action paid."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from minority_agents.aliases import Actions, Words
from minority_agents.copies import as_scores
from minority_agents.learners.pinned_draws import PinnedDraws
from minority_agents.learners.rewards import (
    none_if_zero,
    reckoned_reward,
    regret_for_other_side,
    require_switches,
)
from minority_agents.tabular.choices import Softmax
from minority_agents.tabular.rules import OneAgent
from minority_agents.tabular.seen import Seen
from minority_env import Cohort, Game, Outcome, Parts, checks, compiled, lanes
from minority_env._support.arrays import Floats


@dataclass(frozen=True)
class Hedge(PinnedDraws):
    """Each agent sums what each action would have paid it, U, and picks by softmax(rate U).

    With two sides and the linear payoff this is Marsili and Challet's rule.
    For actions a = +-1 with the sum A,

        p(+1) = (1 + tanh y) / 2,    y <- y - rate (A - impact a) / n

    The cohort's `scores` are U less what the agent has earned, or with two sides U less U(0).

    Attributes:
        rate: The inverse temperature. 0 picks at random.
        impact: How far the agent allows for its own effect on another action's reward, in [0, 1].
    """

    rate: checks.PerAgent = 1.0
    impact: checks.PerAgent = 0.0

    initial: ClassVar[float] = 0.0  # type: ignore[misc]  # It is no setting of this learner.
    _values_name = "scores"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            rate=checks.per_agent("rate", self.rate, "[0, 1e100]", self.n),
            impact=checks.per_agent("impact", self.impact, "[0, 1]", self.n),
        )

    @property
    def impact_or_none(self) -> checks.PerAgent | None:
        return none_if_zero(self.impact)

    def updated(self: OneAgent, value: float, seen: Seen) -> float:
        return value + (reckoned_reward(seen, self.impact_or_none) - seen.earned)

    def choice(self) -> Softmax:
        return Softmax(self.rate)

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        require_switches(game, self.impact)
        if not (game.packable and self._has_rule_of(Hedge)):
            return super().spawn(game, rng)
        blocks = lanes.blocks_for(self.n)
        return Leads(
            n=self.n,
            lead=lanes.zeros((self.tables(game), blocks), np.float64),
            rate=lanes.to_blocks(np.full(self.n, self.rate)),
            impact=lanes.to_blocks(np.full(self.n, self.impact)),
            choices=np.zeros(blocks, np.int64),
            per_state=self.per_state,
        )


@compiled(cache=True)
@Parts(per_agent=["lead"], anew=["n", "rate", "impact", "choices", "per_state"])
class Leads(NamedTuple):
    """Plays the two-sided game with one number for each agent, the lead of side 1.

    Two sums would round differently, and so give a seed another game.
    """

    n: int
    lead: lanes.Blocks  # (tables, blocks): U(1) - U(0).
    rate: lanes.Blocks
    impact: lanes.Blocks
    choices: Words
    per_state: bool

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def scores(self) -> Floats:
        """(agents, tables, 2): a copy of U, less U(0)."""
        return as_scores(self.lead, self.n)

    @property
    def values(self) -> Floats:
        return self.scores

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        table = state if self.per_state else 0
        for block in range(len(self.choices)):
            log_odds = self.rate[block] * self.lead[table, block]
            self.choices[block] = lanes.boltzmann(log_odds, lanes.EVERYONE, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Actions) -> None:
        table = outcome.state if self.per_state else 0
        for block, played_one in enumerate(lanes.words_of(actions, self.choices)):
            lead = self.lead[table, block]
            after_one = lead - regret_for_other_side(outcome, 1, self.impact[block])
            after_zero = lead + regret_for_other_side(outcome, 0, self.impact[block])
            self.lead[table, block] = lanes.where(played_one, after_one, after_zero)
