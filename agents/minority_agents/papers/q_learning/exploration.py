"""Picks the Q-learners who deviate from their better action in a round.

Each rule has `prepare`, which is called once a round, and `deviators`, which returns the agents of
a block who deviate. An agent's `shortfall` is its worse value less its better one, so at most 0.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import Words
from minority_env import checks, compiled, lanes

# Above this epsilon, deciding 64 agents at once is quicker than drawing the gaps.
_RARE = 0.1
# About this many words of deviations are drawn at a time.
_WORDS_AHEAD = 256


@compiled(cache=True)
class RareDeviations(NamedTuple):
    """Draws the geometric gaps between deviations, for many rounds at a time."""

    mean_gap: float
    schedule: Words  # (rounds * blocks,): who deviates. It is used up from its end.
    blocks: int
    start: NDArray[np.int64]  # (1,): where this round's words start in the schedule.

    def prepare(self, rng: np.random.Generator) -> None:
        if self.start[0] == 0:
            self.start[0] = len(self.schedule)
            _scatter_bits(self.schedule, self.mean_gap, rng)
        self.start[0] -= self.blocks

    def deviators(self, block: int, shortfall: lanes.Block, rng: np.random.Generator) -> lanes.Word:
        return self.schedule[np.uint64(self.start[0] + block)]


@compiled
def _scatter_bits(words: Words, mean_gap: float, rng: np.random.Generator) -> None:
    """Clear `words`, and then set bits in them with geometric gaps between."""
    for word in range(len(words)):
        words[word] = 0
    bit = np.int64(0)
    while True:
        gap = lanes.exponential(rng) * mean_gap
        fits = gap < len(words) * lanes.LANES - bit  # It is False for NaN, which is 0 * inf.
        if not fits:
            return  # Gaps have no memory, so the one that overshoots can be dropped.
        bit += np.int64(gap)
        words[np.uint64(bit // lanes.LANES)] |= np.int64(1) << (bit % lanes.LANES)
        bit += 1


@compiled(cache=True)
class Deviations(NamedTuple):
    """Draws for all agents each round, so it takes any epsilon, or one for each agent."""

    epsilon: lanes.Setting

    def prepare(self, rng: np.random.Generator) -> None:
        pass

    def deviators(self, block: int, shortfall: lanes.Block, rng: np.random.Generator) -> lanes.Word:
        return lanes.bernoulli(lanes.at(self.epsilon, block), 2.0, lanes.EVERYONE, rng)


@compiled(cache=True)
class Softmax(NamedTuple):
    """The worse action has weight exp(shortfall / temperature) against 1 for the better."""

    inverse_temperature: lanes.Setting

    def prepare(self, rng: np.random.Generator) -> None:
        pass

    def deviators(self, block: int, shortfall: lanes.Block, rng: np.random.Generator) -> lanes.Word:
        lead = shortfall * lanes.at(self.inverse_temperature, block)
        return lanes.boltzmann(lead, lanes.EVERYONE, rng)


Exploration: TypeAlias = RareDeviations | Deviations | Softmax


def epsilon_greedy(epsilon: checks.PerAgent, n: int) -> Exploration:
    """Return the quickest rule by which each of `n` agents deviates with probability epsilon / 2.

    An agent who explores picks either action, so only half of those deviate.
    """
    if not isinstance(epsilon, float) or epsilon > _RARE:
        return Deviations(lanes.setting(epsilon))
    blocks = lanes.blocks_for(n)
    rate = -math.log1p(-epsilon / 2)
    rounds_ahead = 1 + _WORDS_AHEAD // max(blocks, 1)
    return RareDeviations(
        mean_gap=1 / rate if rate else math.inf,
        schedule=np.zeros(rounds_ahead * blocks, np.int64),
        blocks=blocks,
        start=np.zeros(1, np.int64),
    )
