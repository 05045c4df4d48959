"""This is Hart and Mas-Colell's regret matching, in its unconditional form."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from minority_agents.aliases import Actions, Words
from minority_agents.copies import by_agent
from minority_agents.learners.pinned_draws import PinnedDraws
from minority_agents.learners.rewards import (
    none_if_zero,
    reckoned_reward,
    regret_for_other_side,
    require_switches,
)
from minority_agents.tabular.choices import Proportional
from minority_agents.tabular.rules import OneAgent
from minority_agents.tabular.seen import Seen
from minority_env import Cohort, Game, Outcome, Parts, checks, compiled, lanes
from minority_env._support.arrays import Floats


@dataclass(frozen=True)
class RegretMatching(PinnedDraws):
    """Each agent picks an action in proportion to its positive regret G, or any if it has none.

        G(action) <- G(action) + what that action would have paid - what was earned

    The cohort shows G as `regrets`.

    Attributes:
        impact: How far the agent allows for its own effect on another action's reward, in [0, 1].
    """

    impact: checks.PerAgent = 1.0

    initial: ClassVar[float] = 0.0  # type: ignore[misc]  # It is no setting of this learner.
    _values_name = "regrets"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(impact=checks.per_agent("impact", self.impact, "[0, 1]", self.n))

    @property
    def impact_or_none(self) -> checks.PerAgent | None:
        return none_if_zero(self.impact)

    def updated(self: OneAgent, value: float, seen: Seen) -> float:
        return value + (reckoned_reward(seen, self.impact_or_none) - seen.earned)

    def choice(self) -> Proportional:
        return Proportional()

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        require_switches(game, self.impact)
        if not (game.packable and self._has_rule_of(RegretMatching)):
            return super().spawn(game, rng)
        blocks = lanes.blocks_for(self.n)
        return SideRegrets(
            n=self.n,
            tables=lanes.zeros((self.tables(game), 2, blocks), np.float64),
            impact=lanes.setting(self.impact),
            choices=np.zeros(blocks, np.int64),
            per_state=self.per_state,
        )


@compiled(cache=True)
@Parts(per_agent=["tables"], anew=["n", "impact", "choices", "per_state"])
class SideRegrets(NamedTuple):
    """Plays the two-sided game in a fifth less time than `Tabular`'s cohort does.

    A seed's game also rests on the draws of its idle lanes, which play and learn as agents do.
    """

    n: int
    tables: lanes.Blocks  # (tables, sides, blocks): G.
    impact: lanes.Setting
    choices: Words
    per_state: bool

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def regrets(self) -> Floats:
        """(agents, tables, 2): a copy of G."""
        return by_agent(self.tables, self.n)

    @property
    def values(self) -> Floats:
        return self.regrets

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        table = state if self.per_state else 0
        for block in range(len(self.choices)):
            one = lanes.maximum(self.tables[table, 1, block], 0.0)
            total = lanes.maximum(self.tables[table, 0, block], 0.0) + one
            regretful = lanes.bits(total > 0)
            by_coin = lanes.coins(~regretful, rng)
            self.choices[block] = by_coin | lanes.bernoulli(one, total, regretful, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Actions) -> None:
        table = outcome.state if self.per_state else 0
        for block, played_one in enumerate(lanes.words_of(actions, self.choices)):
            impact = lanes.at(self.impact, block)
            for side, players in enumerate((~played_one, played_one)):
                old = self.tables[table, 1 - side, block]
                new = old + regret_for_other_side(outcome, side, impact)
                self.tables[table, 1 - side, block] = lanes.where(players, new, old)
