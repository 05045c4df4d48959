"""Wrappers that change what any policy is paid, or whether it learns."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from minority_env import Cohort, Game, Wrapper, cohorts, compiled


@dataclass(frozen=True)
class WithPayoff(Wrapper):
    """`policy` learns from, and is credited with, a payoff of its own.

    The game's payoff still decides who wins, and so the state.

    Attributes:
        payoff: Any that a game takes.
    """

    payoff: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.payoff):
            Game(1, payoff=self.payoff)

    def own_game(self, game: Game) -> Game:
        return self.policy.own_game(game.with_payoff(self.payoff))

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        if game.payoff != self.payoff and game.payoff != self.own_game(game).payoff:
            raise ValueError(
                "WithPayoff was spawned for a game with another payoff: spawn it for its "
                "own_game(game), as a policy that derives from minority_env.Wrapper does"
            )
        return self.policy.spawn(game, rng)

    def carried_on(self, cohort: Any, game: Game) -> Self:
        return self.around_carried(cohort, game)

    def why_no_attractor(self, game: Game) -> str | None:
        if self.payoff != game.payoff:
            return "the search follows the sums of the game's payoff, and not of a cohort's own"
        return super().why_no_attractor(game)


@dataclass(frozen=True)
class Frozen(Wrapper):
    """`policy` plays, and explores if it did, but learns no more."""

    def spawn(self, game: Game, rng: np.random.Generator) -> "FrozenCohort":
        return FrozenCohort(self.policy.spawn(game, rng))

    def carried_on(self, cohort: Any, game: Game) -> Self:
        return self.around_carried(cohort.inner, game)

    def why_no_attractor(self, game: Game) -> str:
        return "the search waits for sums of points to recur, which frozen agents do not balance"


@compiled(cache=True)
@cohorts.wrapping
class FrozenCohort(NamedTuple):
    inner: Any

    def act(self, state: int, rng: np.random.Generator) -> Any:
        return self.inner.act(state, rng)

    def after_round(self, outcome: Any, actions: Any) -> None:
        cohorts.after_round(self.inner, outcome, actions)

    def learn(self, outcome: Any, actions: Any) -> None:
        pass
