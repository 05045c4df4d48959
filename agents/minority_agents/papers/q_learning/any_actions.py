"""Plays Q-learners with resources or on graphs. Abstaining is an action like any other.

Throughout, `values` are the Q-values of the agents' present states, as (actions, blocks).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import AnyOutcome, State
from minority_agents.papers.picking import OneOfMany
from minority_agents.papers.q_learning.exploration import Exploration
from minority_agents.tables import highest
from minority_env import compiled, lanes
from minority_env._support.arrays import read_only


@compiled(cache=True)
class ActionOptions(NamedTuple):
    """Offers the actions as `picking.Options`."""

    size: int
    values: lanes.Blocks
    choices: lanes.Blocks  # Picks take its type of integer.

    def score(self, action: int, block: int) -> lanes.Block:
        return self.values[action, block]

    def first(self, block: int) -> lanes.Block:
        return lanes.like(self.choices[block], 0)

    def contested(self, action: int, block: int, picks: lanes.Block) -> lanes.Word:
        return lanes.EVERYONE

    def adopt(self, action: int, block: int, agents: lanes.Word, picks: lanes.Block) -> lanes.Block:
        return lanes.where(agents, action, picks)


@compiled(cache=True)
class EpsilonGreedy(NamedTuple):
    """Each agent plays its best action, or with probability epsilon any action at random."""

    epsilon: lanes.Setting
    exploration: Exploration
    tie_breaker: OneOfMany

    def choose(self, values: lanes.Blocks, choices: lanes.Blocks, rng: np.random.Generator) -> None:
        """Write each agent's action into `choices`."""
        self.exploration.prepare(rng)
        for block in range(len(choices)):
            choices[block] = self.greedy(values, block, choices, rng)
            explorers = np.int64(self.exploration.deviators(block, values[0, block], rng))
            while explorers:
                lane, explorers = lanes.take_first(explorers)
                lanes.flat(choices)[block * lanes.LANES + lane] = int(rng.random() * len(values))

    def greedy(
        self, values: lanes.Blocks, block: int, choices: lanes.Blocks, rng: np.random.Generator
    ) -> lanes.Block:
        """Return each agent's best action. Lots are drawn only in a block that has a tie."""
        best = highest(values, block)
        picks = lanes.like(choices[block], 0)
        found = lanes.bits(values[0, block] == best)
        tied = np.int64(0)
        for action in range(1, len(values)):
            is_best = lanes.bits(values[action, block] == best)
            picks = lanes.where(is_best, action, picks)
            tied |= found & is_best
            found |= is_best
        if tied:
            return self.tie_breaker.pick(ActionOptions(len(values), values, choices), block, rng)
        return picks

    def mean(self, values: lanes.Blocks, block: int, best: lanes.Block) -> lanes.Block:
        """Return the mean of the values as the agents would pick them, given the `best`."""
        shortfall = lanes.like(best, 0.0)
        for action in range(len(values)):
            shortfall = shortfall + (values[action, block] - best)
        return best + shortfall * lanes.at(self.epsilon, block) / len(values)


@compiled(cache=True)
class Boltzmann(NamedTuple):
    """Each agent picks an action in proportion to exp(value / temperature)."""

    picker: OneOfMany

    def choose(self, values: lanes.Blocks, choices: lanes.Blocks, rng: np.random.Generator) -> None:
        for block in range(len(choices)):
            choices[block] = self.picker.pick(
                ActionOptions(len(values), values, choices), block, rng
            )

    def mean(self, values: lanes.Blocks, block: int, best: lanes.Block) -> lanes.Block:
        total = lanes.like(best, 0.0)
        shortfall = lanes.like(best, 0.0)
        for action in range(len(values)):
            weight = self.picker.weighting.weight(block, values[action, block], best)
            total = total + weight
            shortfall = shortfall + weight * (values[action, block] - best)
        return best + shortfall / total


@compiled(cache=True)
class AnyActions(NamedTuple):
    """Holds the Q-tables of agents who have any number of actions."""

    n: int
    table: lanes.Blocks  # (states, actions, blocks)
    alpha: lanes.Blocks  # (blocks,)
    gamma: lanes.Setting
    choice: EpsilonGreedy | Boltzmann
    targets_mean: int  # It is 1 under target="expected", and compiled in.
    prospects: lanes.Blocks  # (blocks,): the discounted worth of the next state.
    choices: lanes.Blocks  # (blocks,)
    spare: lanes.Blocks  # (actions, blocks): room for `lanes.rows`.

    @property
    def q_values(self) -> NDArray[np.float64]:
        """A copy of the Q-tables, as (agents, states, actions)."""
        return read_only(lanes.from_blocks(self.table, self.n).transpose(2, 0, 1).copy())

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.int16]:
        self.choice.choose(lanes.rows(self.table, state, self.spare), self.choices, rng)
        return lanes.flat(self.choices)[: self.n]

    def learn(self, outcome: AnyOutcome, actions: NDArray[np.int16]) -> None:
        ahead = lanes.rows(self.table, outcome.next_state, self.spare)
        for block in range(len(self.prospects)):
            worth = highest(ahead, block)
            if self.targets_mean:
                worth = self.choice.mean(ahead, block, worth)
            self.prospects[block] = lanes.at(self.gamma, block) * worth

        table = lanes.flat(self.table)
        alphas = lanes.flat(self.alpha)
        prospects = lanes.flat(self.prospects)
        for agent in range(self.n):
            seen = outcome.of(agent)
            # An unsigned index spares numba's test for a negative one.
            action = np.uint16(actions[agent])
            alpha = alphas[agent]
            here = np.uint32(seen.state), action, agent
            target = seen.rewards[action] + prospects[agent]
            table[here] = (1 - alpha) * table[here] + alpha * target
