"""Picks one of several options for each agent of a block. An option is a strategy or an action."""

from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from minority_env import compiled, lanes

Picks: TypeAlias = lanes.Block | lanes.Word
"""The action of each agent of a block. With two sides it may be a word, with a bit for each."""


class Options(Protocol):
    """The agents choose among these, a block of agents at a time."""

    @property
    def size(self) -> int:
        """The number of options."""

    def score(self, option: int, block: int) -> lanes.Block:
        """Return how highly each agent rates the option."""

    def first(self, block: int) -> Picks:
        """Let all the agents take option 0, and return what they would then play."""

    def contested(self, option: int, block: int, picks: Picks) -> lanes.Word:
        """Return the agents for whom it matters whether they take the option instead."""

    def adopt(self, option: int, block: int, agents: lanes.Word, picks: Picks) -> Picks:
        """Let `agents` take the option instead, and return what all would then play."""


@compiled(cache=True)
class Best(NamedTuple):
    """Only the best options have weight (Eq. 4 of Zhang et al., arXiv:2509.11161)."""

    zeros: lanes.Blocks  # (1,): weights take its type, which must be able to count the options.

    def weight(self, block: int, score: lanes.Block, best: lanes.Block) -> lanes.Block:
        return lanes.where(lanes.bits(score == best), lanes.like(self.zeros[0], 1), 0)

    def second_of_two(
        self,
        block: int,
        first: lanes.Block,
        second: lanes.Block,
        among: lanes.Word,
        rng: np.random.Generator,
    ) -> lanes.Word:
        """Return those of the agents `among` who take the second option, given the two scores."""
        tied = among & lanes.bits(second == first)
        ahead = among & lanes.bits(second > first)
        return ahead | lanes.coins(tied, rng)


BEST_OF_FEW = Best(lanes.zeros((1,), np.int8))
BEST_OF_MANY = Best(lanes.zeros((1,), np.float64))


@compiled(cache=True)
class Thermal(NamedTuple):
    """Each option has a Boltzmann weight, which is 1 for the best."""

    inverse_temperature: lanes.Setting

    def weight(self, block: int, score: lanes.Block, best: lanes.Block) -> lanes.Block:
        return lanes.decay((score - best) * lanes.at(self.inverse_temperature, block))

    def second_of_two(
        self,
        block: int,
        first: lanes.Block,
        second: lanes.Block,
        among: lanes.Word,
        rng: np.random.Generator,
    ) -> lanes.Word:
        lead = (second - first) * lanes.at(self.inverse_temperature, block)
        return lanes.boltzmann(lead, among, rng)


@compiled(cache=True)
class OneOfMany(NamedTuple):
    """Picks among any number of options, in proportion to their weights."""

    weighting: Best | Thermal

    def pick(self, options: Options, block: int, rng: np.random.Generator) -> Picks:
        """Let each option in turn replace the pick, with its share of the weight so far."""
        best = options.score(0, block)
        for option in range(1, options.size):
            lanes.short_loop()
            best = lanes.maximum(best, options.score(option, block))
        picks = options.first(block)
        total = self.weighting.weight(block, options.score(0, block), best)
        for option in range(1, options.size):
            weight = self.weighting.weight(block, options.score(option, block), best)
            total = total + weight
            adopters = lanes.bernoulli(weight, total, options.contested(option, block, picks), rng)
            picks = options.adopt(option, block, adopters, picks)
        return picks


@compiled(cache=True)
class OneOfTwo(NamedTuple):
    """Makes the picks of `OneOfMany` from the same draws, but sooner, as two need no weights."""

    weighting: Best | Thermal

    def pick(self, options: Options, block: int, rng: np.random.Generator) -> Picks:
        first, second = options.score(0, block), options.score(1, block)
        picks = options.first(block)
        among = options.contested(1, block, picks)
        adopters = self.weighting.second_of_two(block, first, second, among, rng)
        return options.adopt(1, block, adopters, picks)
