"""The protocol that a learner implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.game.rules import Game, Outcome


class Cohort(Protocol):
    """The changing state of a group of agents, and their rules.

    A NamedTuple marked `@compiled` runs as machine code. Any other object runs as plain Python.
    """

    def act(self, state: int, rng: np.random.Generator, /) -> Any:
        """Return an array with each agent's action, 0 or 1, drawing only from `rng`."""

    def learn(self, outcome: Outcome, actions: NDArray[np.int8], /) -> None:
        """Update the agents, given how the round ended and what they played in it."""


@dataclass(frozen=True)
class Policy(ABC):
    """Immutable settings for a cohort of `n` agents. Subclasses are frozen dataclasses."""

    n: int

    def __post_init__(self) -> None:
        self.store(n=checks.whole(f"{type(self).__name__}'s n", self.n, 0, checks.MAX_AGENTS))

    @abstractmethod
    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        """Return new agents for `game`, drawing only from `rng`."""

    def footprint(self, game: Game) -> int:
        """The most bytes that `spawn` needs, so that too large a cohort is refused beforehand."""
        return 0

    def why_no_attractor(self, game: Game) -> str | None:
        """None if the agents' actions follow from the state and each state's sum of points.

        Only such agents repeat themselves for ever once those do. Others give the reason.
        """
        return "its policy does not declare that it is deterministic"

    def score_spread(self) -> float:
        """The standard deviation of the starting scores. A wider one takes longer to settle."""
        return 0.0

    def store(self, **settings: object) -> None:
        """Replace settings with their checked values, from within `__post_init__`."""
        vars(self).update(settings)


Population = Policy | Iterable[Policy]


def as_policies(population: Population) -> tuple[Policy, ...]:
    """One policy or several, as a checked tuple."""
    policies = tuple(population) if isinstance(population, Iterable) else (population,)
    if not all(isinstance(policy, Policy) for policy in policies):
        raise TypeError(
            "a population is a list of policies, such as [Classical(150), QLearning(151)], "
            f"not {population!r}"
        )
    return policies
