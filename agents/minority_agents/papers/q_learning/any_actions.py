"""Q-learners with any number of actions. Abstaining is an action like any other.

Throughout, `values` are those of the agents' present states: (actions, blocks).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.papers.picking import OneOfMany
from minority_agents.papers.q_learning.exploration import Exploration
from minority_agents.tables import highest
from minority_env import compiled, lanes
from minority_env._support.arrays import read_only


@compiled(cache=True)
class Actions(NamedTuple):
    """The options that `picking` takes."""

    size: int
    values: lanes.Blocks
    choices: lanes.Blocks

    def standing(self, action: int, block: int) -> lanes.Block:
        return self.values[action, block]

    def first(self, block: int) -> lanes.Block:
        return lanes.like(self.choices[block], 0)

    def contested(self, action: int, block: int, picked: lanes.Block) -> lanes.Word:
        return lanes.EVERYONE

    def adopt(
        self, action: int, block: int, agents: lanes.Word, picked: lanes.Block
    ) -> lanes.Block:
        return lanes.where(agents, action, picked)


@compiled(cache=True)
class EpsilonGreedy(NamedTuple):
    epsilon: lanes.Setting
    explorers: Exploration
    lots: OneOfMany

    def choose(self, values: lanes.Blocks, choices: lanes.Blocks, rng: np.random.Generator) -> None:
        self.explorers.prepare(rng)
        for block in range(len(choices)):
            choices[block] = self.greedy(values, block, choices, rng)
            left = np.int64(self.explorers.deviators(block, values[0, block], rng))
            while left:
                lane, left = lanes.take_first(left)
                lanes.flat(choices)[block * lanes.LANES + lane] = int(rng.random() * len(values))

    def greedy(
        self, values: lanes.Blocks, block: int, choices: lanes.Blocks, rng: np.random.Generator
    ) -> lanes.Block:
        """Each agent's best action. Lots are drawn only in a block that has a tie."""
        best, picked = highest(values, block), lanes.like(choices[block], 0)
        found = lanes.bits(values[0, block] == best)
        tied = found & 0
        for action in range(1, len(values)):
            equal = lanes.bits(values[action, block] == best)
            picked = lanes.where(equal, action, picked)
            found, tied = found | equal, tied | (found & equal)
        return self.lots.pick(Actions(len(values), values, choices), block, rng) if tied else picked

    def mean(self, values: lanes.Blocks, block: int, best: lanes.Block) -> lanes.Block:
        regret = lanes.like(best, 0.0)
        for action in range(len(values)):
            regret = regret + (values[action, block] - best)
        return best + regret * lanes.at(self.epsilon, block) / len(values)


@compiled(cache=True)
class Boltzmann(NamedTuple):
    picker: OneOfMany

    def choose(self, values: lanes.Blocks, choices: lanes.Blocks, rng: np.random.Generator) -> None:
        for block in range(len(choices)):
            choices[block] = self.picker.pick(Actions(len(values), values, choices), block, rng)

    def mean(self, values: lanes.Blocks, block: int, best: lanes.Block) -> lanes.Block:
        total, weighted = lanes.like(best, 0.0), lanes.like(best, 0.0)
        for action in range(len(values)):
            weight = self.picker.choice.weight(block, values[action, block], best)
            total, weighted = total + weight, weighted + weight * (values[action, block] - best)
        return best + weighted / total


@compiled(cache=True)
class AnyActions(NamedTuple):
    n: int
    table: lanes.Blocks  # (states, actions, blocks)
    alpha: lanes.Blocks  # (blocks,)
    gamma: lanes.Setting
    choice: EpsilonGreedy | Boltzmann
    expected: int
    prospects: lanes.Blocks  # (blocks,): the discounted worth of the next state
    choices: lanes.Blocks  # (blocks,)
    spare: lanes.Blocks  # (actions, blocks): room for `lanes.rows`

    @property
    def q_values(self) -> NDArray[np.float64]:
        """(agents, states, actions): a copy of the Q-tables."""
        return read_only(lanes.from_blocks(self.table, self.n).transpose(2, 0, 1).copy())

    def act(self, state: Any, rng: np.random.Generator) -> NDArray[np.int16]:
        self.choice.choose(lanes.rows(self.table, state, self.spare), self.choices, rng)
        return lanes.flat(self.choices)[: self.n]

    def learn(self, outcome: Any, actions: NDArray[np.int16]) -> None:
        ahead = lanes.rows(self.table, outcome.next_state, self.spare)
        for block in range(len(self.prospects)):
            worth = highest(ahead, block)
            if self.expected:
                worth = self.choice.mean(ahead, block, worth)
            self.prospects[block] = lanes.at(self.gamma, block) * worth
        table, alphas, prospects = (
            lanes.flat(self.table),
            lanes.flat(self.alpha),
            lanes.flat(self.prospects),
        )
        for agent in range(self.n):
            own, action, alpha = outcome.of(agent), np.uint16(actions[agent]), alphas[agent]
            here, target = (
                (np.uint32(own.state), action, agent),
                own.rewards[action] + prospects[agent],
            )
            table[here] = (1 - alpha) * table[here] + alpha * target
