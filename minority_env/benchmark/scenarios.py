"""Scenarios: seats for the policy under test, among a fixed crowd, so that results compare."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from minority_env import checks
from minority_env.benchmark.released import RELEASED
from minority_env.engine.match import Seed
from minority_env.engine.simulation import Simulation, settle
from minority_env.game.policy import Policy, Population, as_policies
from minority_env.game.rules import Game, GameSettings
from minority_env.registry import policy_class


@dataclass(frozen=True, init=False)
class Scenario:
    """A game with its first `seats` left to a learner. `evaluate` and every environment take one.

    Args:
        name: Labels its scores, and with the seed picks the crowds that `evaluate` draws.
        seats: The number of agents that the learner plays.
        background: The policies of the other seats.
        burn_in: The rounds that the background first plays, with coin-flippers in those seats.
        rounds: The rounds that `evaluate` then scores.
        **settings: As for `Simulation`.

    Attributes:
        game: Those settings, checked.
    """

    name: str
    seats: int
    background: tuple[Policy, ...]
    burn_in: int
    rounds: int
    game: Game

    def __init__(
        self,
        name: str,
        seats: int,
        background: Population = (),
        *,
        burn_in: int = 0,
        rounds: int = 5000,
        **settings: Unpack[GameSettings],
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a scenario's name must be a string, not {name!r:.80}")
        seats, background = checks.whole("seats", seats, 1), as_policies(background)
        game = Game(seats + sum(policy.n for policy in background), **settings)
        vars(self).update(
            name=name,
            seats=seats,
            background=background,
            burn_in=checks.whole("burn_in", burn_in),
            rounds=checks.whole("rounds", rounds, game.delay + 1),
            game=game,
        )

    @property
    def n(self) -> int:
        """The number of agents, with the background."""
        return self.game.n

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of its game."""
        return {name: getattr(self.game, name) for name in GameSettings.__annotations__}

    def seated(self, policy: Policy, seed: Seed = None) -> Simulation:
        """The scenario before its burn-in, with `policy` resized to its seats."""
        return Simulation(
            [policy.resized(self.seats), *self.background], seed=seed, **self.settings
        )

    def simulation(self, policy: Policy, seed: Seed = None) -> Simulation:
        """The game that an environment starts from this seed, with `policy` about to play."""
        simulation = self.seated(policy, seed)
        settle(simulation.match, policy_class("coin-flip")(self.seats), self.burn_in)
        return simulation


def scenario_names() -> list[str]:
    """The names of the released scenarios."""
    return list(RELEASED)


def find_scenario(scenario: str | Scenario) -> Scenario:
    """The released scenario of this name. A `Scenario` is returned as it is."""
    if isinstance(scenario, Scenario):
        return scenario
    if not isinstance(scenario, str) or scenario not in RELEASED:
        raise ValueError(f"there is no scenario {scenario!r:.80}: use one of {', '.join(RELEASED)}")
    return _released(scenario)


@functools.cache
def _released(name: str) -> Scenario:
    settings = dict(RELEASED[name])
    background = [policy_class(policy)(n, **rates) for policy, n, rates in settings.pop("crowd")]
    return Scenario(name, background=background, **settings)


def scenario_settings(scenario: str | Scenario, given: Mapping[str, Any]) -> dict[str, Any]:
    """An environment's keywords: those `given` and the scenario's, which they may only repeat."""
    found = find_scenario(scenario)
    fixed = {"n": found.n, "background": found.background, "burn_in": found.burn_in}
    fixed |= found.settings
    for name in sorted(given.keys() & fixed.keys()):
        if not _repeats(name, given[name], found):
            raise ValueError(
                f"the scenario {found.name} has {name}={fixed[name]!r}, not {given[name]!r:.80}: "
                f"leave {name} out, or make a Scenario of your own"
            )
    return {**given, **fixed}


def _repeats(name: str, value: Any, scenario: Scenario) -> bool:
    if name == "background":
        return as_policies(() if value is None else value) == scenario.background
    if name in ("n", "burn_in"):
        return bool(checks.whole(name, value) == getattr(scenario, name))
    try:
        return Game(scenario.n, **scenario.settings | {name: value}) == scenario.game
    except ValueError:  # it does not even go with the scenario's other settings
        return False
