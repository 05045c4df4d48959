"""Stops any policy from learning."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from minority_agents.aliases import Actions, AnyOutcome, State
from minority_env import Cohort, Game, Wrapper, cohorts, compiled


@dataclass(frozen=True)
class Frozen(Wrapper):
    """`policy` plays, and explores if it did, but learns no more."""

    def spawn(self, game: Game, rng: np.random.Generator) -> "FrozenCohort":
        return FrozenCohort(self.policy.spawn(game, rng))

    def carried_on(self, cohort: "FrozenCohort", game: Game) -> Self:
        return self.around_carried(cohort.inner, game)

    def why_no_attractor(self, game: Game) -> str:
        return "the search waits for sums of points to recur, which frozen agents do not balance"


@compiled(cache=True)
@cohorts.wrapping
class FrozenCohort(NamedTuple):
    """Passes on all the game's calls but `learn`."""

    inner: Cohort

    def act(self, state: State, rng: np.random.Generator) -> object:
        return self.inner.act(state, rng)

    def after_round(self, outcome: AnyOutcome, actions: Actions) -> None:
        cohorts.after_round(self.inner, outcome, actions)

    def learn(self, outcome: AnyOutcome, actions: Actions) -> None:
        pass
