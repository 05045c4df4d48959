"""Agents who choose at random are the baseline that learners try to beat."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_agents.aliases import Actions, AnyOutcome, State, Words
from minority_agents.every_game import EveryGame
from minority_env import Game, Outcome, Policy, compiled, lanes


@dataclass(frozen=True)
class CoinFlip(EveryGame):
    """Each agent picks any action with equal probability. Two sides then have a waste of 0.25."""

    def spawn(self, game: Game, rng: np.random.Generator) -> "CoinFlipCohort | DiceCohort":
        if not game.packable:
            return DiceCohort(game.actions, np.zeros(self.n, np.int16))
        return CoinFlipCohort(np.zeros(lanes.blocks_for(self.n), np.int64))

    def renewed(self, agents: ArrayLike) -> Self:
        return self  # The agents remember nothing, so each is as good as new.

    def carried_on(self, cohort: object, game: Game) -> Policy:
        return self  # The agents have learned nothing.

    def why_no_attractor(self, game: Game) -> str:
        return "it chooses at random"


@compiled(cache=True)
class CoinFlipCohort(NamedTuple):
    """Agents choose between two sides by one random bit each."""

    choices: Words

    @property
    def learns_packed(self) -> bool:
        return True

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        for block in range(len(self.choices)):
            self.choices[block] = lanes.random_word(rng)
        return lanes.Packed(self.choices)

    def learn(self, outcome: Outcome, actions: Actions) -> None:
        pass


@compiled(cache=True)
class DiceCohort(NamedTuple):
    """Agents choose among any number of actions."""

    action_count: int
    choices: NDArray[np.int16]

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.int16]:
        for agent in range(len(self.choices)):
            self.choices[agent] = int(rng.random() * self.action_count)
        return self.choices

    def learn(self, outcome: AnyOutcome, actions: Actions) -> None:
        pass
