"""`QLearning` agents in a game with resources. Abstaining is an action like any other."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.copies import read_only
from minority_agents.exploration import Exploration, epsilon_greedy
from minority_env import Game, ResourceOutcome, compiled, lanes

if TYPE_CHECKING:
    from minority_agents.q_learning import QLearning

# Throughout, `values` are one state's: (actions, blocks).


def q_cohort(
    policy: "QLearning", game: Game, rng: np.random.Generator, spread: float
) -> "ResourceQCohort":
    """New agents' values are uniform within +-`spread`."""
    n, blocks = policy.n, lanes.blocks_for(policy.n)
    table = lanes.zeros((game.states, game.actions, blocks), np.float64)
    rng.random(out=table)
    table *= 2 * spread
    table -= spread
    if policy.q_values is not None:
        given = policy.starting_values(game).swapaxes(0, 1)
        lanes.from_blocks(table, len(policy.q_values))[...] = given
    choice: EpsilonGreedy | Boltzmann
    if policy.temperature is None:
        assert policy.epsilon is not None
        # The two-sided rule picks those who deviate, who are half of those who explore.
        twice = np.multiply(policy.epsilon, 2).tolist()
        choice = EpsilonGreedy(lanes.setting(policy.epsilon), epsilon_greedy(twice, n))
    else:
        choice = Boltzmann(lanes.setting(1 / np.asarray(policy.temperature)))
    return ResourceQCohort(
        n=n,
        table=table,
        alpha=lanes.to_blocks(np.broadcast_to(policy.alpha, n)),
        gamma=lanes.setting(policy.gamma),
        choice=choice,
        expected=lanes.Constant(policy.target == "expected"),
        prospects=lanes.zeros((blocks,), np.float64),
        choices=lanes.zeros((blocks,), np.int16),
    )


@compiled
def _highest(values: lanes.Blocks, block: int) -> lanes.Block:
    best = values[0, block]
    for action in range(1, len(values)):
        best = lanes.maximum(best, values[action, block])
    return best


@compiled(cache=True)
class EpsilonGreedy(NamedTuple):
    epsilon: lanes.Setting
    explorers: Exploration

    def choose(self, values: lanes.Blocks, choices: lanes.Blocks, rng: np.random.Generator) -> None:
        self.explorers.prepare(rng)
        for block in range(len(choices)):
            choices[block] = self.greedy(values, block, choices[block], rng)
            left = np.uint64(np.int64(self.explorers.deviators(block, values[0, block], rng)))
            while left:
                agent = block * lanes.LANES + lanes.count(~left & (left - np.uint64(1)))
                lanes.flat(choices)[agent] = int(rng.random() * len(values))
                left &= left - np.uint64(1)

    def greedy(
        self, values: lanes.Blocks, block: int, model: lanes.Block, rng: np.random.Generator
    ) -> lanes.Block:
        """Each agent's best action. Lots are drawn only in a block that has a tie."""
        best, picked = _highest(values, block), lanes.like(model, 0)
        found = lanes.bits(values[0, block] == best)
        tied = found & 0
        for action in range(1, len(values)):
            equal = lanes.bits(values[action, block] == best)
            picked = lanes.where(equal, action, picked)
            found, tied = found | equal, tied | (found & equal)
        if tied:
            total = lanes.like(best, 0.0)
            for action in range(len(values)):
                equal = lanes.bits(values[action, block] == best)
                weight = lanes.where(equal, lanes.like(best, 1.0), 0.0)
                total = total + weight
                adopters = lanes.bernoulli(weight, total, tied & equal, rng)
                picked = lanes.where(adopters, action, picked)
        return picked

    def mean(self, values: lanes.Blocks, block: int, best: lanes.Block) -> lanes.Block:
        regret = lanes.like(best, 0.0)
        for action in range(len(values)):
            regret = regret + (values[action, block] - best)
        return best + regret * lanes.at(self.epsilon, block) / len(values)


@compiled(cache=True)
class Boltzmann(NamedTuple):
    inverse_temperature: lanes.Setting

    def weight(self, regret: lanes.Block, block: int) -> lanes.Block:
        return lanes.decay(regret * lanes.at(self.inverse_temperature, block))

    def choose(self, values: lanes.Blocks, choices: lanes.Blocks, rng: np.random.Generator) -> None:
        """Each action in turn replaces the pick with its share of the weight so far."""
        for block in range(len(choices)):
            best, picked = _highest(values, block), lanes.like(choices[block], 0)
            total = lanes.like(best, 0.0)
            for action in range(len(values)):
                weight = self.weight(values[action, block] - best, block)
                total = total + weight
                adopters = lanes.bernoulli(weight, total, lanes.EVERYONE, rng)
                picked = lanes.where(adopters, action, picked)
            choices[block] = picked

    def mean(self, values: lanes.Blocks, block: int, best: lanes.Block) -> lanes.Block:
        total, weighted = lanes.like(best, 0.0), lanes.like(best, 0.0)
        for action in range(len(values)):
            regret = values[action, block] - best
            weight = self.weight(regret, block)
            total, weighted = total + weight, weighted + weight * regret
        return best + weighted / total


@compiled(cache=True)
class ResourceQCohort(NamedTuple):
    n: int
    table: lanes.Blocks  # (states, actions, blocks)
    alpha: lanes.Blocks  # (blocks,)
    gamma: lanes.Setting
    choice: EpsilonGreedy | Boltzmann
    expected: int
    prospects: lanes.Blocks  # (blocks,): the discounted worth of the next state
    choices: lanes.Blocks  # (blocks,)

    @property
    def q_values(self) -> NDArray[np.float64]:
        """(agents, states, actions): a copy of the Q-tables."""
        return read_only(lanes.from_blocks(self.table, self.n).transpose(2, 0, 1).copy())

    def act(self, state: int, rng: np.random.Generator) -> NDArray[np.int16]:
        self.choice.choose(self.table[state], self.choices, rng)
        return lanes.flat(self.choices)[: self.n]

    def learn(self, outcome: ResourceOutcome, actions: NDArray[np.int16]) -> None:
        ahead = self.table[outcome.next_state]
        for block in range(len(self.prospects)):
            worth = _highest(ahead, block)
            if self.expected:
                worth = self.choice.mean(ahead, block, worth)
            self.prospects[block] = lanes.at(self.gamma, block) * worth
        values = lanes.flat(self.table[outcome.state])
        alphas, prospects = lanes.flat(self.alpha), lanes.flat(self.prospects)
        for agent in range(self.n):
            action, alpha = np.uint16(actions[agent]), alphas[agent]
            target = outcome.rewards[action] + prospects[agent]
            values[action, agent] = (1 - alpha) * values[action, agent] + alpha * target
