"""These agents play the evolutionary Minority Game of Johnson, Hui, Jonson and Lo.

The prize for a win is Hod and Nakar's addition.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import Actions, Words
from minority_agents.copies import by_agent
from minority_agents.learners.rewards import losers
from minority_env import Game, Outcome, Parts, Policy, checks, compiled, lanes


@dataclass(frozen=True)
class Evolving(Policy):
    """Each agent follows the trend with a chance p, its gene, and draws a new one if it does badly.

    The trend is the side that won when the present state last occurred. Genes start uniform.

    Attributes:
        prize: An agent's score is `prize * wins - losses` since its gene was drawn.
        threshold: The gene is redrawn when the score falls below this.
        mutation: The new gene is uniform in a range this wide about the old, reflected at 0 and 1.
            At 2, the widest, that makes it uniform on [0, 1] whatever the old gene was.
    """

    prize: checks.PerAgent = 1.0
    threshold: checks.PerAgent = -4.0
    mutation: checks.PerAgent = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            prize=checks.per_agent("prize", self.prize, "[0, 1e100]", self.n),
            threshold=checks.per_agent("threshold", self.threshold, "(-inf, 0]", self.n),
            mutation=checks.per_agent("mutation", self.mutation, "[0, 2]", self.n),
        )

    def spawn(self, game: Game, rng: np.random.Generator) -> "EvolvingCohort":
        blocks = lanes.blocks_for(self.n)
        return EvolvingCohort(
            n=self.n,
            follow_chances=lanes.to_blocks(rng.random(self.n)),
            wins=lanes.zeros((blocks,), np.float64),
            losses=lanes.zeros((blocks,), np.float64),
            trend=rng.integers(2, size=game.states, dtype=np.int8),
            choices=np.zeros(blocks, np.int64),
            prize=lanes.to_blocks(np.full(self.n, self.prize)),
            threshold=lanes.to_blocks(np.full(self.n, self.threshold)),
            mutation=lanes.to_blocks(np.full(self.n, self.mutation)),
        )

    def footprint(self, game: Game) -> int:
        return lanes.blocks_for(self.n) * lanes.LANES * 64 + game.states


@compiled(cache=True)
@Parts(
    per_agent=["follow_chances", "wins", "losses"],
    shared=["trend"],
    anew=["n", "choices", "prize", "threshold", "mutation"],
)
class EvolvingCohort(NamedTuple):
    """Each agent has a gene, and counts its wins and losses since that was drawn."""

    n: int
    follow_chances: lanes.Blocks  # The genes.
    wins: lanes.Blocks
    losses: lanes.Blocks
    trend: NDArray[np.int8]  # (states,): the side that last won in each.
    choices: Words
    prize: lanes.Blocks
    threshold: lanes.Blocks
    mutation: lanes.Blocks

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def genes(self) -> NDArray[np.float64]:
        """A copy of each agent's chance p to follow the trend."""
        return by_agent(self.follow_chances, self.n)

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        for block in range(len(self.choices)):
            followers = lanes.bernoulli(self.follow_chances[block], 1.0, lanes.EVERYONE, rng)
            self.choices[block] = followers if self.trend[state] else ~followers
        return lanes.Packed(self.choices)

    def after_round(self, outcome: Outcome, actions: Actions) -> None:
        self.trend[outcome.state] = outcome.winner

    def learn(self, outcome: Outcome, actions: Actions, rng: np.random.Generator) -> None:
        for block, played_one in enumerate(lanes.words_of(actions, self.choices)):
            wins, losses = self.wins[block], self.losses[block]
            winners = losers(outcome, ~played_one)  # They would have lost on the other side.
            wins = lanes.where(winners, wins + 1, wins)
            losses = lanes.where(losers(outcome, played_one), losses + 1, losses)
            score = self.prize[block] * wins - losses
            failed = lanes.bits(score < self.threshold[block])
            self.wins[block] = lanes.where(failed, 0.0, wins)
            self.losses[block] = lanes.where(failed, 0.0, losses)
            if failed:
                self.mutate(block, failed, rng)

    def mutate(self, block: int, agents: lanes.Word, rng: np.random.Generator) -> None:
        """Draw new genes for these agents of a block."""
        old = self.follow_chances[block]
        new = old + self.mutation[block] * (lanes.uniform(old, agents, rng) - 0.5)
        above_zero = lanes.maximum(new, 0 - new)  # This reflects it at 0, and the next line at 1.
        reflected = lanes.minimum(above_zero, 2 - new)
        self.follow_chances[block] = lanes.where(agents, reflected, old)
