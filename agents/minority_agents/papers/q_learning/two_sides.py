"""Q-learners in the two-sided game, with a bit for each action."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.papers.q_learning.exploration import Exploration
from minority_agents.papers.q_learning.targets import Target
from minority_env import Outcome, compiled, lanes
from minority_env._support.arrays import read_only


@compiled(cache=True)
class TwoSides(NamedTuple):
    """Each state's two values are kept in order, so that acting need not read them.

    An agent prefers the action that it last played in a state, unless that one's value then fell
    behind. Those two bits are kept apart, which spares the update all work on single bytes.
    """

    n: int
    better: lanes.Blocks  # (states, blocks)
    worse: lanes.Blocks
    played: NDArray[np.int64]  # (states, blocks)
    fell_behind: NDArray[np.int64]
    tied: NDArray[np.bool_]  # (states,): whether any agent's two values are equal
    choices: NDArray[np.int64]  # (blocks,)
    alpha: lanes.Setting
    gamma: lanes.Setting
    exploration: Exploration
    target: Target

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def q_values(self) -> NDArray[np.float64]:
        """(agents, states, 2): a copy of the Q-tables."""
        better, worse = (lanes.from_blocks(table, self.n).T for table in (self.better, self.worse))
        prefers_one = lanes.unpack(self.played ^ self.fell_behind)[:, : self.n].T
        one, zero = np.where(prefers_one, better, worse), np.where(prefers_one, worse, better)
        return read_only(np.stack([zero, one], axis=-1))

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        self.exploration.prepare(rng)
        tied = self.tied[state]
        for block in range(len(self.choices)):
            greedy = self.played[state, block] ^ self.fell_behind[state, block]
            regret = self.worse[state, block] - self.better[state, block]
            if tied:
                greedy ^= lanes.coins(lanes.bits(regret == 0), rng)
            self.choices[block] = greedy ^ self.exploration.deviators(block, regret, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Any) -> None:
        state, words = outcome.state, lanes.words_of(actions, self.choices)
        for block in range(len(self.choices)):
            lanes.short_loop()
            greedy = self.played[state, block] ^ self.fell_behind[state, block]
            self.played[state, block], self.choices[block] = words[block], words[block] ^ greedy
        chose_one, chose_worse = lanes.strips(self.played), lanes.strips(self.choices)
        better, worse = lanes.strips(self.better), lanes.strips(self.worse)
        fell_behind, closest = lanes.strips(self.fell_behind), lanes.like(better[state, 0], 1.0)
        for strip in range((self.n + lanes.STRIP - 1) // lanes.STRIP):
            here, there = (state, strip), (outcome.next_state, strip)
            alpha = lanes.at(lanes.strips(self.alpha), strip)
            gamma = lanes.at(lanes.strips(self.gamma), strip)
            high, low, swapped = better[here], worse[here], chose_worse[strip]
            old, unplayed = lanes.where(swapped, low, high), lanes.where(swapped, high, low)

            reward = lanes.where(
                chose_one[here], lanes.like(old, outcome.payoff), outcome.payoff_zero
            )
            worth = self.target.worth(strip, better[there], worse[there])
            new = (1 - alpha) * old + alpha * (reward + gamma * worth)

            high, low = lanes.maximum(new, unplayed), lanes.minimum(new, unplayed)
            better[here], worse[here], fell_behind[here] = high, low, lanes.bits(new < unplayed)
            closest = lanes.minimum(closest, high - low)
        self.tied[state] = lanes.bits(closest == 0) != 0
