"""Plays Q-learners in the two-sided game, where an action is one bit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import Actions, Words
from minority_agents.papers.q_learning.exploration import Exploration
from minority_agents.papers.q_learning.targets import Target
from minority_env import Outcome, compiled, lanes
from minority_env._support.arrays import read_only


@compiled(cache=True)
class TwoSides(NamedTuple):
    """Keeps each state's two values as the better and the worse, so that acting need not compare.

    An agent prefers the action that it last played in a state, unless that action's value then fell
    behind. So it prefers side 1 if `played ^ fell_behind`. Those two bits are kept apart, which
    spares the update all work on single bytes.
    """

    n: int
    better: lanes.Blocks  # (states, blocks)
    worse: lanes.Blocks  # (states, blocks)
    played: Words  # (states, blocks)
    fell_behind: Words  # (states, blocks)
    tied: NDArray[np.bool_]  # (states,): whether any agent's two values are equal.
    choices: Words  # (blocks,): the actions after `act`, and room to work in for `learn`.
    alpha: lanes.Setting
    gamma: lanes.Setting
    exploration: Exploration
    target: Target

    @property
    def learns_packed(self) -> bool:
        return True

    @property
    def q_values(self) -> NDArray[np.float64]:
        """A copy of the Q-tables, as (agents, states, 2)."""
        better = lanes.from_blocks(self.better, self.n).T
        worse = lanes.from_blocks(self.worse, self.n).T
        prefers_one = lanes.unpack(self.played ^ self.fell_behind)[:, : self.n].T
        one = np.where(prefers_one, better, worse)
        zero = np.where(prefers_one, worse, better)
        return read_only(np.stack([zero, one], axis=-1))

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        self.exploration.prepare(rng)
        tied = self.tied[state]
        for block in range(len(self.choices)):
            greedy = self.played[state, block] ^ self.fell_behind[state, block]
            shortfall = self.worse[state, block] - self.better[state, block]
            if tied:
                greedy ^= lanes.coins(lanes.bits(shortfall == 0), rng)
            self.choices[block] = greedy ^ self.exploration.deviators(block, shortfall, rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Actions) -> None:
        state = outcome.state
        words = lanes.words_of(actions, self.choices)
        for block in range(len(self.choices)):
            lanes.short_loop()
            greedy = self.played[state, block] ^ self.fell_behind[state, block]
            played_one = words[block]
            self.played[state, block] = played_one
            self.choices[block] = played_one ^ greedy  # These agents played their worse action.

        # The update is a long formula, which fits in the registers only for a strip of 8 agents.
        chose_one, chose_worse = lanes.strips(self.played), lanes.strips(self.choices)
        better, worse = lanes.strips(self.better), lanes.strips(self.worse)
        fell_behind = lanes.strips(self.fell_behind)
        smallest_gap = lanes.like(better[state, 0], 1.0)
        for strip in range((self.n + lanes.STRIP - 1) // lanes.STRIP):
            here, there = (state, strip), (outcome.next_state, strip)
            alpha = lanes.at(lanes.strips(self.alpha), strip)
            gamma = lanes.at(lanes.strips(self.gamma), strip)
            high, low = better[here], worse[here]
            old = lanes.where(chose_worse[strip], low, high)
            unplayed = lanes.where(chose_worse[strip], high, low)

            reward = lanes.where(
                chose_one[here], lanes.like(old, outcome.payoff), outcome.payoff_zero
            )
            worth = self.target.worth(strip, better[there], worse[there])
            new = (1 - alpha) * old + alpha * (reward + gamma * worth)

            high, low = lanes.maximum(new, unplayed), lanes.minimum(new, unplayed)
            behind = lanes.bits(new < unplayed)
            better[here] = high
            worse[here] = low
            fell_behind[here] = behind
            smallest_gap = lanes.minimum(smallest_gap, high - low)
        self.tied[state] = lanes.bits(smallest_gap == 0) != 0
