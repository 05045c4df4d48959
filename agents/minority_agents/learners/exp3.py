"""Exp3 is Auer, Cesa-Bianchi, Freund and Schapire's bandit algorithm for adversaries."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from minority_agents.aliases import Actions, State, Words
from minority_agents.copies import as_scores
from minority_agents.learners.pinned_draws import PinnedDraws
from minority_agents.learners.rewards import require_bounds
from minority_agents.tables import highest
from minority_agents.tabular.choices import Softmax
from minority_agents.tabular.choosers import Exploring, normalize
from minority_agents.tabular.picking import ByLot, by_lot
from minority_agents.tabular.rules import OneAgent
from minority_agents.tabular.seen import Seen, UnitScale, unit_scale
from minority_env import Cohort, Game, Outcome, Parts, checks, cohorts, compiled, lanes
from minority_env._support.arrays import Floats


@dataclass(frozen=True)
class Exp3(PinnedDraws):
    """Each agent sees only its own reward r, scaled to [0, 1], and scores each of K actions.

        p = (1 - exploration) softmax(L) + exploration / K
        L(played) <- L(played) + exploration r / (K p(played))

    Under a delay, p is the chance with which that action was played at the time. The cohort's
    `scores` are L, or with two sides L less L(0).

    Attributes:
        exploration: The share of choices made at random, up to 1. It is the learning rate too.
    """

    exploration: checks.PerAgent = 0.1

    initial: ClassVar[float] = 0.0  # type: ignore[misc]  # It is no setting of this learner.
    _values_name = "scores"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            exploration=checks.per_agent("exploration", self.exploration, "[1e-12, 1]", self.n)
        )

    def updated(self: OneAgent, value: float, seen: Seen) -> float:
        gain: float = self.exploration / seen.action_count * (seen.scaled_reward / seen.chance)
        return value + gain if seen.played else value

    def choice(self) -> Softmax:
        return Softmax(1.0, epsilon=self.exploration)

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        require_bounds(game)
        if not (game.packable and self._has_rule_of(Exp3)):
            return super().spawn(game, rng)
        blocks = lanes.blocks_for(self.n)
        chances = lanes.zeros((game.delay + 1, blocks), np.float64)
        return Leads(
            n=self.n,
            lead=lanes.zeros((self.tables(game), blocks), np.float64),
            exploration=lanes.setting(self.exploration),
            chances=cohorts.Ring(chances, np.zeros(1, np.int64)),
            scale=unit_scale(game),
            choices=np.zeros(blocks, np.int64),
            per_state=self.per_state,
        )

    def footprint(self, game: Game) -> int:
        return 2 * super().footprint(game)

    def _picker_of_actions(self, game: Game) -> ByLot:
        if not self._has_rule_of(Exp3):
            return super()._picker_of_actions(game)
        shape = 1 if game.local else self.tables(game), game.actions, lanes.blocks_for(self.n)
        softmax = RememberedSoftmax(lanes.zeros(shape, np.float64), lanes.zeros(shape, np.float64))
        softmax.exponentials.fill(1)
        # A draw by lot asks only for weights, so the softmax need not pick between two actions.
        exploring = Exploring(softmax, lanes.setting(self.exploration))  # type: ignore[arg-type]
        return by_lot(exploring, self.n, game.actions)


@compiled(cache=True)
class RememberedSoftmax(NamedTuple):
    """Weighs the actions by `math.exp`, on whose last bit a seed's scores depend.

    That function is slow, and few exponents change in a round, so its results are remembered.
    """

    exponents: lanes.Blocks  # (tables, actions, blocks), with one table if states are not shared.
    exponentials: lanes.Blocks

    def weights(self, values: lanes.Blocks, state: State, spare: lanes.Blocks) -> lanes.Blocks:
        table = lanes.at(state, 0) if len(self.exponents) > 1 else 0
        for block in range(values.shape[1]):
            best = highest(values, block)
            for action in range(len(values)):
                self.remember(table, action, block, values[action, block] - best)
        return self.exponentials[table]  # type: ignore[no-any-return]

    def remember(self, table: int, action: int, block: int, exponents: lanes.Block) -> None:
        changed = lanes.bits(exponents != self.exponents[table, action, block])
        self.exponents[table, action, block] = exponents
        while changed:
            lane, changed = lanes.take_first(changed)
            place = table, action, np.uint64(block * lanes.LANES + lane)
            lanes.flat(self.exponentials)[place] = math.exp(lanes.flat(self.exponents)[place])

    def chances(self, weights: lanes.Blocks, chances: lanes.Blocks) -> None:
        normalize(weights, chances)


@compiled(cache=True)
@Parts(per_agent=["lead"], anew=["n", "exploration", "chances", "scale", "choices", "per_state"])
class Leads(NamedTuple):
    """Plays the two-sided game with one number for each agent, the lead of side 1.

    Two sums would round differently, and so give a seed another game. The formulas are long, so
    they go by strips, which fit in the registers.
    """

    n: int
    lead: lanes.Blocks  # (tables, blocks): L(1) - L(0), which moves by at most 1 a round.
    exploration: lanes.Setting
    chances: cohorts.Ring  # (delay + 1, blocks): p(1).
    scale: UnitScale
    choices: Words
    per_state: bool

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def scores(self) -> Floats:
        """(agents, tables, 2): a copy of L, less L(0)."""
        return as_scores(self.lead, self.n)

    @property
    def values(self) -> Floats:
        return self.scores

    def strip_count(self) -> int:
        return (self.n + lanes.STRIP - 1) // lanes.STRIP

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        lead = lanes.strips(self.lead)
        chances = lanes.strips(self.chances.rows)
        table = state if self.per_state else 0
        row = self.chances.ago(0)
        for strip in range(self.strip_count()):
            exploration = lanes.at(lanes.strips(self.exploration), strip)
            softmax = lanes.logistic(lead[table, strip])
            chances[row, strip] = (1 - exploration) * softmax + exploration / 2
        for block in range(len(self.choices)):
            chance = self.chances.rows[row, block]
            self.choices[block] = lanes.bernoulli(chance, 1.0, lanes.EVERYONE, rng)
        return lanes.Packed(self.choices)

    def after_round(self, outcome: Outcome, actions: Actions) -> None:
        self.chances.advance()

    def learn(self, outcome: Outcome, actions: Actions) -> None:
        reward_of_zero = self.scale.scaled(outcome.reward(0))
        reward_of_one = self.scale.scaled(outcome.reward(1))
        lead = lanes.strips(self.lead)
        chances = lanes.strips(self.chances.rows)
        played_one = lanes.strips(lanes.words_of(actions, self.choices))
        table = outcome.state if self.per_state else 0
        row = self.chances.ago(0)
        for strip in range(self.strip_count()):
            chance = chances[row, strip]
            rate = lanes.at(lanes.strips(self.exploration), strip) / 2
            ones = played_one[strip]
            reward = lanes.where(ones, lanes.like(chance, reward_of_one), reward_of_zero)
            # Side 0's chance is taken as negative, since its reward lowers the lead.
            estimate = reward / lanes.where(ones, chance, chance - 1)
            lead[table, strip] = lead[table, strip] + rate * estimate
