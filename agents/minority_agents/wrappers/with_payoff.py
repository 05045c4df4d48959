"""Gives any policy a payoff of its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minority_env import Cohort, Game, Wrapper
from minority_env.game.payoffs import PayoffFunction


@dataclass(frozen=True)
class WithPayoff(Wrapper):
    """`policy` learns from, and is credited with, a payoff of its own.

    The game's payoff still decides who wins, and so the state.

    Attributes:
        payoff: Any that a game takes.
    """

    payoff: str | PayoffFunction

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.payoff):
            Game(1, payoff=self.payoff)  # This refuses a name that no game knows.

    def own_game(self, game: Game) -> Game:
        return self.policy.own_game(game.with_payoff(self.payoff))

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        if game.payoff != self.payoff and game.payoff != self.own_game(game).payoff:
            raise ValueError(
                "WithPayoff was spawned for a game with another payoff: spawn it for its "
                "own_game(game), as a policy that derives from minority_env.Wrapper does"
            )
        return self.policy.spawn(game, rng)

    def carried_on(self, cohort: Cohort, game: Game) -> Self:
        return self.around_carried(cohort, game)

    def why_no_attractor(self, game: Game) -> str | None:
        if self.payoff != game.payoff:
            return "the search follows the sums of the game's payoff, and not of a cohort's own"
        return super().why_no_attractor(game)
