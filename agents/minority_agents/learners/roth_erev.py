"""In Roth and Erev's reinforcement learning, an action that has paid is played more often."""

from dataclasses import dataclass

import numpy as np

from minority_agents.learners.pinned_draws import PinnedDraws
from minority_agents.learners.rewards import require_bounds
from minority_agents.tabular.choices import Proportional
from minority_agents.tabular.rules import OneAgent
from minority_agents.tabular.seen import Seen
from minority_env import Cohort, Game, checks, lanes

# A steady loser's propensities would fade to 0 and lose their ratio, so they stop at this total.
_FAINTEST_TOTAL = 1e-100
# A winner's unused propensity stops here, short of the subnormal numbers, which are slow.
_LEAST_PROPENSITY = 1e-200


@dataclass(frozen=True)
class RothErev(PinnedDraws):
    """Each agent picks in proportion to its propensities q, and earns r, scaled to [0, 1].

        q <- (1 - forgetting) q  for every action, and then  q(played) <- q(played) + r

    The cohort shows q as `propensities`.

    Attributes:
        initial: Every propensity at first. The larger it is, the slower the agent learns.
        forgetting: The share of each propensity that is lost in a round, in [0, 1).
    """

    initial: checks.PerAgent = 1.0
    forgetting: checks.PerAgent = 0.0

    _values_name = "propensities"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            initial=checks.per_agent("initial", self.initial, "[1e-100, 1e100]", self.n),
            forgetting=checks.per_agent("forgetting", self.forgetting, "[0, 1)", self.n),
        )

    def updated(self: OneAgent, value: float, seen: Seen) -> float:
        if seen.total > _FAINTEST_TOTAL:
            value = lanes.maximum((1 - self.forgetting) * value, _LEAST_PROPENSITY)
        # Outside the `if`, the division is made once for all the agents.
        reward = seen.scaled_reward
        return value + reward if seen.played else value

    def choice(self) -> Proportional:
        return Proportional()

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        require_bounds(game)
        return super().spawn(game, rng)
