"""Each choice as compiled code makes it, for 64 agents at once.

Between two actions a chooser picks by itself, which is several times quicker than a draw by lot.
For any number of actions it gives the weights of such a draw.
"""

from typing import NamedTuple, Protocol

import numpy as np

from minority_agents.aliases import State
from minority_agents.tables import highest
from minority_env import compiled, lanes
from minority_env.lanes import Block, Blocks, Word


class Weigher(Protocol):
    """Gives each action a weight. All the arrays here are (actions, blocks)."""

    def weights(self, values: Blocks, state: State, spare: Blocks) -> Blocks:
        """Return the weights, perhaps in `spare`, which may be `values` itself."""

    def chances(self, weights: Blocks, chances: Blocks) -> None:
        """Fill `chances` with the probabilities that these weights give."""


class Chooser(Weigher, Protocol):
    """Also picks between two actions, given one block's values of action 0 and action 1."""

    def pick_one(
        self, block: int, zero: Block, one: Block, among: Word, rng: np.random.Generator
    ) -> Word:
        """Return the agents, out of `among`, who pick action 1."""

    def chance_of_one(self, block: int, zero: Block, one: Block) -> Block:
        """Return the probability that each agent picks action 1."""


@compiled
def total_weight(weights: Blocks, block: int) -> Block:
    """Return the sum of each agent's positive weights."""
    total = lanes.like(weights[0, block], 0.0)
    for action in range(len(weights)):
        total = total + lanes.maximum(weights[action, block], 0.0)
    return total


@compiled
def _share(weight: Block, total: Block, actions: int) -> Block:
    """Return a weight's share of `total`, or an equal share if no weight is positive."""
    has_weight = lanes.bits(total > 0)
    share = lanes.maximum(weight, 0.0) / lanes.where(has_weight, total, 1.0)
    return lanes.where(has_weight, share, 1 / actions)


@compiled
def normalize(weights: Blocks, chances: Blocks) -> None:
    """Fill `chances` with each positive weight's share of the agent's total."""
    for block in range(weights.shape[1]):
        total = total_weight(weights, block)
        for action in range(len(weights)):
            chances[action, block] = _share(weights[action, block], total, len(weights))


@compiled
def _copy_blocks(source: Blocks, target: Blocks) -> None:
    for action in range(len(source)):
        for block in range(source.shape[1]):
            target[action, block] = source[action, block]


@compiled(cache=True)
class Softly(NamedTuple):
    """Chooses by `Softmax`."""

    inverse_temperature: lanes.Setting

    def pick_one(
        self, block: int, zero: Block, one: Block, among: Word, rng: np.random.Generator
    ) -> Word:
        return lanes.boltzmann(lanes.at(self.inverse_temperature, block) * (one - zero), among, rng)

    def chance_of_one(self, block: int, zero: Block, one: Block) -> Block:
        return lanes.logistic(lanes.at(self.inverse_temperature, block) * (one - zero))

    def weights(self, values: Blocks, state: State, spare: Blocks) -> Blocks:
        for block in range(values.shape[1]):
            best = highest(values, block)  # With it taken off, no exponential overflows.
            sharpness = lanes.at(self.inverse_temperature, block)
            for action in range(len(values)):
                spare[action, block] = lanes.decay(sharpness * (values[action, block] - best))
        return spare

    def chances(self, weights: Blocks, chances: Blocks) -> None:
        normalize(weights, chances)


@compiled(cache=True)
class InProportion(NamedTuple):
    """Chooses by `Proportional`."""

    def pick_one(
        self, block: int, zero: Block, one: Block, among: Word, rng: np.random.Generator
    ) -> Word:
        weight = lanes.maximum(one, 0.0)
        total = zero + weight  # If `zero` is negative, the weight exceeds this, and so is certain.
        # `bernoulli` makes the same two comparisons, so here they take no time.
        weightless = among & lanes.bits(weight >= total) & ~lanes.bits(weight > 0)
        picked = lanes.bernoulli(weight, total, among & ~weightless, rng)
        if weightless:
            picked |= lanes.coins(weightless, rng)
        return picked

    def chance_of_one(self, block: int, zero: Block, one: Block) -> Block:
        return _share(one, lanes.maximum(zero, 0.0) + lanes.maximum(one, 0.0), 2)

    def weights(self, values: Blocks, state: State, spare: Blocks) -> Blocks:
        return values

    def chances(self, weights: Blocks, chances: Blocks) -> None:
        normalize(weights, chances)


@compiled(cache=True)
class Greedily(NamedTuple):
    """Picks the highest value, and breaks a tie at random."""

    def pick_one(
        self, block: int, zero: Block, one: Block, among: Word, rng: np.random.Generator
    ) -> Word:
        by_coin = lanes.coins(among & lanes.bits(one == zero), rng)
        return by_coin | (among & lanes.bits(one > zero))

    def chance_of_one(self, block: int, zero: Block, one: Block) -> Block:
        return lanes.where(lanes.bits(one == zero), 0.5, lanes.indicator(one > zero))

    def weights(self, values: Blocks, state: State, spare: Blocks) -> Blocks:
        for block in range(values.shape[1]):
            best = highest(values, block)
            for action in range(len(values)):
                spare[action, block] = lanes.indicator(values[action, block] == best)
        return spare

    def chances(self, weights: Blocks, chances: Blocks) -> None:
        normalize(weights, chances)


@compiled(cache=True)
class Exploring(NamedTuple):
    """Picks any action at random with probability `epsilon`, and otherwise as `usually` does."""

    usually: Chooser
    epsilon: lanes.Setting

    def pick_one(
        self, block: int, zero: Block, one: Block, among: Word, rng: np.random.Generator
    ) -> Word:
        explorers = lanes.bernoulli(lanes.at(self.epsilon, block), 1.0, among, rng)
        by_coin = lanes.coins(explorers, rng)
        return by_coin | self.usually.pick_one(block, zero, one, among & ~explorers, rng)

    def chance_of_one(self, block: int, zero: Block, one: Block) -> Block:
        epsilon = lanes.at(self.epsilon, block)
        return (1 - epsilon) * self.usually.chance_of_one(block, zero, one) + epsilon / 2

    def weights(self, values: Blocks, state: State, spare: Blocks) -> Blocks:
        self.usually.chances(self.usually.weights(values, state, spare), spare)
        for block in range(spare.shape[1]):
            epsilon = lanes.at(self.epsilon, block)
            for action in range(len(spare)):
                spare[action, block] = (1 - epsilon) * spare[action, block] + epsilon / len(spare)
        return spare

    def chances(self, weights: Blocks, chances: Blocks) -> None:
        _copy_blocks(weights, chances)  # These weights add up to 1 already.
