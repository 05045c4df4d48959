"""Tabular Q-learning, as in Zhang et al., arXiv:2509.11161, whose equation numbers these are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.exploration import Exploration, Softmax, epsilon_greedy
from minority_env import Game, Outcome, Policy, checks, compiled, lanes

_INITIAL_SPREAD = 0.005  # from the authors' program


@dataclass(frozen=True)
class QLearning(Policy):
    """Each agent learns a value for each state and action, starting uniform within +-0.005.

    Every setting is one number, or a sequence with one for each agent.

    Attributes:
        alpha: The learning rate, in (0, 1].
        gamma: The discount, in [0, 1).
        epsilon: The chance to pick either action at random instead of the better one, in [0, 1].
            It is 0.01 unless a temperature is given. Equal values are decided by a coin.
        temperature: Explore by softmax instead: pick in proportion to exp(value / temperature).
    """

    alpha: checks.PerAgent = 0.1
    gamma: checks.PerAgent = 0.9
    epsilon: checks.PerAgent | None = None
    temperature: checks.PerAgent | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            alpha=checks.per_agent("alpha", self.alpha, "(0, 1]", self.n),
            gamma=checks.per_agent("gamma", self.gamma, "[0, 1)", self.n),
        )
        if self.temperature is None:
            epsilon = 0.01 if self.epsilon is None else self.epsilon
            self.store(epsilon=checks.per_agent("epsilon", epsilon, "[0, 1]", self.n))
        elif self.epsilon is None:
            self.store(
                temperature=checks.per_agent(
                    "temperature", self.temperature, "[1e-300, inf)", self.n
                )
            )
        else:
            raise ValueError("epsilon and temperature are two ways to explore: give only one")

    def spawn(self, game: Game, rng: np.random.Generator) -> "QCohort":
        blocks = lanes.blocks_for(self.n)
        values = lanes.zeros((game.states, 2, blocks), np.float64)
        plain = np.asarray(values)
        rng.random(out=plain)
        plain -= 0.5
        plain *= 2 * _INITIAL_SPREAD
        return QCohort(
            n=self.n,
            values=values,
            prefers_one=lanes.pack(plain[:, 1] > plain[:, 0]),
            indifferent=lanes.pack(plain[:, 1] == plain[:, 0]),
            choices=np.zeros(blocks, np.int64),
            alpha=lanes.setting(self.alpha),
            gamma=lanes.setting(self.gamma),
            exploration=self._exploration(),
        )

    def _exploration(self) -> Exploration:
        if self.temperature is not None:
            return Softmax(lanes.setting(1 / np.asarray(self.temperature)))
        assert self.epsilon is not None
        return epsilon_greedy(self.epsilon, self.n)

    def footprint(self, game: Game) -> int:
        return lanes.blocks_for(self.n) * lanes.LANES * (18 * game.states + 32)

    def why_no_attractor(self, game: Game) -> str:
        return "Q-learners explore at random, and their values never recur exactly"


@compiled(cache=True)
class QCohort(NamedTuple):
    n: int
    values: lanes.Blocks  # (states, 2, blocks)
    # How the two values compare, kept up by `learn` so that acting need not read them.
    prefers_one: NDArray[np.int64]  # (states, blocks)
    indifferent: NDArray[np.int64]
    choices: NDArray[np.int64]  # (blocks,)
    alpha: lanes.Setting
    gamma: lanes.Setting
    exploration: Exploration

    @property
    def q_values(self) -> NDArray[np.float64]:
        """(agents, states, 2): a copy of the Q-tables."""
        return lanes.from_blocks(self.values, self.n).transpose(2, 0, 1).copy()

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        """Eq. 6."""
        self.exploration.prepare(rng)
        for block in range(len(self.choices)):
            greedy = self.prefers_one[state, block]
            if self.indifferent[state, block]:
                greedy |= self.indifferent[state, block] & lanes.random_word(rng)
            zero, one = self.values[state, 0, block], self.values[state, 1, block]
            self.choices[block] = greedy ^ self.exploration.deviators(block, zero, one, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        """Eq. 7."""
        values, state, next_state = self.values, outcome.state, outcome.next_state
        for block in range(len(self.choices)):
            alpha, gamma = lanes.at(self.alpha, block), lanes.at(self.gamma, block)
            chose_one = self.choices[block]
            zero, one = values[state, 0, block], values[state, 1, block]
            future = lanes.maximum(values[next_state, 0, block], values[next_state, 1, block])
            reward = lanes.where(chose_one, outcome.payoff, -outcome.payoff)
            old = lanes.where(chose_one, one, zero)
            new = (1 - alpha) * old + alpha * (reward + gamma * future)
            zero, one = lanes.where(chose_one, zero, new), lanes.where(chose_one, new, one)
            values[state, 0, block], values[state, 1, block] = zero, one
            self.prefers_one[state, block] = lanes.bits(one > zero)
            self.indifferent[state, block] = lanes.bits(one == zero)
