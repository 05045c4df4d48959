"""The diners of the Kolkata Paise Restaurant problem avoid the crowds that they meet."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import State
from minority_agents.learners.switching import another_action
from minority_env import Game, Parts, Policy, ResourceOutcome, checks, compiled


@dataclass(frozen=True)
class CrowdAvoiding(Policy):
    """Each agent returns to its last resource with probability 1 / the attendance that it met.

    Otherwise it goes to one of the others at random. Where resources have capacities, the
    capacity takes the place of the 1. First choices are random. It never abstains, and reads
    neither the state nor its reward, so a delay or `Frozen` changes nothing.
    """

    plays_resources = plays_graphs = True

    def spawn(self, game: Game, rng: np.random.Generator) -> "CrowdAvoidingCohort":
        if not game.has_resources:
            raise checks.CannotPlay(
                "CrowdAvoiding chooses among resources: set resources to their number, such as "
                f"{max(game.n, 2)}, or to their capacities"
            )
        return CrowdAvoidingCohort(
            places=rng.integers(game.sides, size=self.n, dtype=np.int16),
            returning=np.ones(self.n),
            sides=game.sides,
            choices=np.zeros(self.n, np.int16),
        )

    def footprint(self, game: Game) -> int:
        return 12 * self.n

    def why_no_attractor(self, game: Game) -> str:
        return "it chooses at random"


@compiled(cache=True)
@Parts(per_agent=["places", "returning"], anew=["sides", "choices"])
class CrowdAvoidingCohort(NamedTuple):
    """Agents remember where they last went, and how crowded it was."""

    places: NDArray[np.int16]  # (agents,)
    returning: NDArray[np.float64]  # (agents,): the chance to go back, which is certain from 1 on.
    sides: int
    choices: NDArray[np.int16]

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.int16]:
        for agent in range(len(self.places)):
            place = self.places[agent]
            if place >= self.sides:
                raise ValueError("CrowdAvoiding's agents come from a game with more resources")
            elsewhere = another_action(place, self.sides, rng)
            returns = rng.random() < self.returning[agent]
            self.choices[agent] = place if returns else elsewhere
        return self.choices

    def after_round(self, outcome: ResourceOutcome, actions: NDArray[np.int16]) -> None:
        for agent, place in enumerate(actions):
            room = outcome.rule.capacities[place] if outcome.rule.limited else 1
            self.places[agent] = place
            crowd = outcome.of(agent).attendance[np.uint16(place)]
            self.returning[agent] = room / max(crowd, 1)

    def learn(self, outcome: ResourceOutcome, actions: NDArray[np.int16]) -> None:
        pass
