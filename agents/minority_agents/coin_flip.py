"""Agents who choose at random: the benchmark that learners try to beat."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import Game, Outcome, Policy, compiled, lanes


@dataclass(frozen=True)
class CoinFlip(Policy):
    """Each agent picks either side with probability 1/2. Alone they have a variance of 0.25."""

    def spawn(self, game: Game, rng: np.random.Generator) -> "CoinFlipCohort":
        return CoinFlipCohort(np.zeros(lanes.blocks_for(self.n), np.int64))

    def why_no_attractor(self, game: Game) -> str:
        return "it chooses at random"


@compiled(cache=True)
class CoinFlipCohort(NamedTuple):
    choices: NDArray[np.int64]

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        for block in range(len(self.choices)):
            self.choices[block] = lanes.random_word(rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: NDArray[np.int8]) -> None:
        pass
