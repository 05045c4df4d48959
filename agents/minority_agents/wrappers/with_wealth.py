"""Gives the agents of any policy a wealth, of which they stake a share in a market.

    stake = share * wealth,    wealth <- max(wealth + pay, 0)

This is after Challet, Chessa, Marsili and Zhang (cond-mat/0011042), and Galla and Zhang
(arXiv:0908.2347).
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from minority_agents.aliases import Actions, AnyOutcome, State
from minority_agents.copies import by_agent
from minority_agents.wrappers.with_stakes import STAKES, spawn_without_stakes
from minority_env import Cohort, Game, Wrapper, checks, cohorts, compiled, lanes
from minority_env._support.arrays import Floats

RUINED = 1e-250
"""A smaller wealth becomes 0. It would otherwise decay into subnormal numbers, which are slow."""


@dataclass(frozen=True)
class WithWealth(Wrapper):
    """Each agent of `policy` stakes a share of its wealth, and adds its pay to that wealth.

    Wealth stops at 0. The agents still learn from what a unit stake earns. `cohort.wealth` shows
    each agent's wealth, and `Simulation.population` carries it on.

    Attributes:
        share: From 0 to 1. One number, or one for each agent.
        wealth: What a new agent starts with. One number, or one for each agent.
        carried: The wealth of agents who have played before, as `population` leaves it.
    """

    share: checks.PerAgent = 0.1
    wealth: checks.PerAgent = 1.0
    carried: checks.AgentArray | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            share=checks.per_agent("share", self.share, "[0, 1]", self.n),
            wealth=checks.per_agent("wealth", self.wealth, STAKES, self.n),
            carried=checks.agent_array("carried", self.carried, "[0, inf)", self.n, ()),
        )

    def spawn(self, game: Game, rng: np.random.Generator) -> "WealthyCohort":
        wealth = np.full(self.n, self.wealth, np.float64)
        if self.carried is not None:
            wealth[self.carried.agents] = self.carried.values
        positions = lanes.zeros((game.delay + 1, lanes.blocks_for(self.n)), np.float64)
        return WealthyCohort(
            inner=spawn_without_stakes(self, game, rng),
            stakes=np.multiply(self.share, wealth),
            capital=lanes.to_blocks(wealth),
            share=lanes.to_blocks(np.full(self.n, self.share)),
            positions=cohorts.Ring(positions, np.zeros(1, np.int64)),
        )

    def carried_on(self, cohort: "WealthyCohort", game: Game) -> Self:
        carried = self.around_carried(cohort.inner, game)
        carried.store(carried=checks.AgentArray(cohort.wealth))
        return carried

    def footprint(self, game: Game) -> int:
        return super().footprint(game) + 8 * (game.delay + 6) * (self.n + lanes.LANES)


@compiled(cache=True)
@cohorts.wrapping
class WealthyCohort(NamedTuple):
    """Passes the game's calls on to `inner`, and keeps each agent's wealth."""

    inner: Cohort
    stakes: Floats
    capital: lanes.Blocks  # Each agent's wealth.
    share: lanes.Blocks
    positions: cohorts.Ring  # The stakes that are yet to be paid, each with the sign of its side.

    @property
    def wealth(self) -> Floats:
        """A copy of each agent's wealth."""
        return by_agent(self.capital, len(self.stakes))

    def act(self, state: State, rng: np.random.Generator) -> object:
        capital, share = lanes.flat(self.capital), lanes.flat(self.share)
        for agent in range(len(self.stakes)):
            self.stakes[agent] = share[agent] * capital[agent]
        return self.inner.act(state, rng)

    def after_round(self, outcome: AnyOutcome, actions: Actions) -> None:
        # Wealth moves here and not in `learn`, so that `Frozen` agents are still paid.
        taken = self.positions.rows[self.positions.ago(0)]
        self.positions.advance()
        due = self.positions.rows[self.positions.ago(0)]  # Without a delay this is `taken`.
        buyers_reward = outcome.rewards[1]
        for block in range(len(self.capital)):
            capital = self.capital[block]
            taken[block] = lanes.signed(self.share[block] * capital, actions, block)
            capital = capital + due[block] * buyers_reward
            self.capital[block] = lanes.where(lanes.bits(capital < RUINED), 0.0, capital)
        cohorts.after_round(self.inner, outcome, actions)

    def learn(self, outcome: AnyOutcome, actions: Actions, rng: np.random.Generator) -> None:
        cohorts.learn(self.inner, outcome, actions, rng)
