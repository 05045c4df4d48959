"""Gives the agents of any policy fixed stakes in a market."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from minority_agents.aliases import Actions, AnyOutcome, State
from minority_env import CannotPlay, Cohort, Game, Wrapper, checks, cohorts, compiled
from minority_env._support.arrays import Floats, read_only

STAKES = "[0, 1e100]"
"""The interval in which a stake, or a wealth, may lie."""


@dataclass(frozen=True)
class WithStakes(Wrapper):
    """Each agent of `policy` stakes the same amount in every round of a market.

    The agents still learn from what a unit stake earns.

    Attributes:
        stakes: One number, or one for each agent.
    """

    stakes: checks.PerAgent

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(stakes=checks.per_agent("stakes", self.stakes, STAKES, self.n))

    def spawn(self, game: Game, rng: np.random.Generator) -> "StakedCohort":
        stakes = read_only(np.full(self.n, self.stakes, np.float64))
        return StakedCohort(spawn_without_stakes(self, game, rng), stakes)

    def carried_on(self, cohort: "StakedCohort", game: Game) -> Self:
        return self.around_carried(cohort.inner, game)

    def footprint(self, game: Game) -> int:
        return super().footprint(game) + 8 * self.n


def spawn_without_stakes(wrapper: Wrapper, game: Game, rng: np.random.Generator) -> Cohort:
    """Spawn the cohort inside a wrapper that sets the stakes, or refuse if it cannot set them."""
    name = type(wrapper).__name__
    if not game.kind.has_stakes:
        raise CannotPlay(f"{name} sets stakes, which count only in a market: set market=Market()")
    inner = wrapper.policy.spawn(game, rng)
    if hasattr(inner, "stakes"):
        raise ValueError(
            f"{name} would replace the stakes that {type(wrapper.policy).__name__} sets: "
            "let only one of the two set them"
        )
    return inner


@compiled(cache=True)
@cohorts.wrapping
class StakedCohort(NamedTuple):
    """Passes the game's calls on to `inner`, and shows the market its stakes."""

    inner: Cohort
    stakes: Floats

    def act(self, state: State, rng: np.random.Generator) -> object:
        return self.inner.act(state, rng)

    def learn(self, outcome: AnyOutcome, actions: Actions, rng: np.random.Generator) -> None:
        cohorts.learn(self.inner, outcome, actions, rng)
