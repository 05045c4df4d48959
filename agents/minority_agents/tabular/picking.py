"""Draws each agent's action. Arrays of values, weights and chances are (actions, blocks)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import State, Words
from minority_agents.tabular.choosers import Chooser, Weigher, total_weight
from minority_env import compiled, lanes
from minority_env.lanes import Blocks


@compiled(cache=True)
class ByBits(NamedTuple):
    """Picks between two actions, with a bit for each agent."""

    chooser: Chooser
    seated: Words
    """(blocks,): the lanes that hold an agent."""
    words: Words
    sides: NDArray[np.int8]
    """Room for a byte for each bit of `words`."""
    n: int

    def pick_words(
        self, values: Blocks, chances: Blocks, wants_chances: bool, rng: np.random.Generator
    ) -> Words:
        """Return the agents who pick action 1, and fill in `chances` if they are wanted."""
        for block in range(len(self.words)):
            zero = values[0, block]
            one = values[1, block]
            self.words[block] = self.chooser.pick_one(block, zero, one, self.seated[block], rng)
        if wants_chances:
            for block in range(len(self.words)):
                chance = self.chooser.chance_of_one(block, values[0, block], values[1, block])
                chances[0, block] = 1 - chance
                chances[1, block] = chance
        return self.words

    def unpacked(self, words: Words) -> NDArray[np.int8]:
        """Return the action in each lane of `words`."""
        for block in range(len(words)):
            lanes.put_word(self.sides, block * lanes.LANES, words[block])
        return self.sides

    def pick(
        self,
        values: Blocks,
        state: State,
        chances: Blocks,
        wants_chances: bool,
        rng: np.random.Generator,
    ) -> NDArray[np.int8]:
        """Return each agent's action, and fill in `chances` if they are wanted."""
        return self.unpacked(self.pick_words(values, chances, wants_chances, rng))[: self.n]


def by_bits(chooser: Chooser, n: int) -> ByBits:
    """Return the picker for `n` agents."""
    blocks = lanes.blocks_for(n)
    is_seated = np.arange(blocks * lanes.LANES).reshape(blocks, lanes.LANES) < n
    return ByBits(
        chooser=chooser,
        seated=np.ascontiguousarray(lanes.pack(is_seated)),
        words=np.zeros(blocks, np.int64),
        sides=lanes.flat(lanes.zeros((blocks,), np.int8)),
        n=n,
    )


@compiled(cache=True)
class ByLot(NamedTuple):
    """Picks among any number of actions, with one uniform draw for each agent."""

    weigher: Weigher
    spare: Blocks
    draws: Blocks
    choices: Blocks
    n: int

    def pick(
        self,
        values: Blocks,
        state: State,
        chances: Blocks,
        wants_chances: bool,
        rng: np.random.Generator,
    ) -> NDArray[np.int16]:
        """Return each agent's action, and fill in `chances` if they are wanted."""
        weights = self.weigher.weights(values, state, self.spare)
        if wants_chances:
            self.weigher.chances(weights, chances)
        lanes.fill_uniform(lanes.flat(self.draws)[: self.n], rng)
        for block in range(len(self.draws)):
            total = total_weight(weights, block)
            drawn = self.draws[block] * total
            # The action is the number of running sums of the weights that the draw has passed.
            running = lanes.like(total, 0.0)
            passed = lanes.like(total, 0.0)
            for action in range(len(weights) - 1):
                running = running + lanes.maximum(weights[action, block], 0.0)
                passed = passed + lanes.indicator(running <= drawn)
            any_action = self.draws[block] * len(weights)
            picked = lanes.where(lanes.bits(total == 0), any_action, passed)
            self.choices[block] = lanes.like(self.choices[block], picked)
        return lanes.flat(self.choices)[: self.n]


def by_lot(weigher: Weigher, n: int, actions: int) -> ByLot:
    """Return the picker for `n` agents."""
    blocks = lanes.blocks_for(n)
    return ByLot(
        weigher=weigher,
        spare=lanes.zeros((actions, blocks), np.float64),
        draws=lanes.zeros((blocks,), np.float64),
        choices=lanes.zeros((blocks,), np.int16),
        n=n,
    )
