"""Scenarios: seats for the policy under test, among a fixed crowd, so that results compare."""

import functools
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from minority_env import checks
from minority_env.benchmark.released import RELEASED, SUITE
from minority_env.engine.match import Seed
from minority_env.engine.simulation import Simulation, settle
from minority_env.game.policy import Policy, Population, as_policies
from minority_env.game.registry import policy_class
from minority_env.game.rules import Game, GameSettings

_policy_class = functools.cache(policy_class)  # a look-up takes several times as long as a run


@dataclass(frozen=True, init=False)
class Scenario:
    """A game with its first `seats` left to a learner. `evaluate` and every environment take one.

    Args:
        name: Labels its scores, and with the seed picks the crowds that `evaluate` draws.
        seats: The number of agents that the learner plays.
        background: The policies of the other seats.
        burn_in: The rounds that the background first plays, with coin-flippers in those seats.
        rounds: The rounds that `evaluate` then scores.
        observe: All that the seats may observe, and what an environment shows them by default.
            None allows anything.
        held_out: Whether `evaluate` draws its crowds from seeds that training cannot reach, and an
            environment draws a new crowd for each episode.
        scale: The floor and the reference: the rewards whose `score` is 0 and 1.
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
    observe: tuple[str, ...] | None = None
    held_out: bool = False
    scale: tuple[float, float] | None = None

    def __init__(
        self,
        name: str,
        seats: int,
        background: Population = (),
        *,
        burn_in: int = 0,
        rounds: int = 5000,
        observe: str | Iterable[str] | None = None,
        held_out: bool = False,
        scale: tuple[float, float] | None = None,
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
            observe=None if observe is None else _listed(observe),
            held_out=checks.flag("held_out", held_out),
            scale=None if scale is None else _checked_scale(scale),
        )

    @property
    def n(self) -> int:
        """The number of agents, with the background."""
        return self.game.n

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of its game."""
        return {name: getattr(self.game, name) for name in GameSettings.__annotations__}

    def require_visible(self, features: str | Iterable[str]) -> None:
        """Refuse what the seats may not observe. They can remember, so any history will do."""
        if self.observe is None:
            return
        allowed = {each.partition(":")[0] for each in self.observe}
        if hidden := [each for each in _listed(features) if each.partition(":")[0] not in allowed]:
            raise ValueError(
                f"the seats of {self.name} may not observe {', '.join(hidden)}: "
                f"use any of {', '.join(self.observe)}"
            )

    def seated(self, policy: Policy, seed: Seed = None) -> Simulation:
        """The scenario before its burn-in, with `policy` resized to its seats."""
        return Simulation(
            [policy.resized(self.seats), *self.background], seed=seed, **self.settings
        )

    def simulation(self, policy: Policy, seed: Seed = None) -> Simulation:
        """The game that an environment starts from this seed, with `policy` about to play."""
        simulation = self.seated(policy, seed)
        settle(simulation.match, _policy_class("coin-flip")(self.seats), self.burn_in)
        return simulation


def _listed(features: str | Iterable[str]) -> tuple[str, ...]:
    if isinstance(features, Set) or not isinstance(features, Iterable):
        raise TypeError(f"observe must list features in order, not {features!r:.80}")
    return (features,) if isinstance(features, str) else tuple(map(str, features))


def _checked_scale(scale: Any) -> tuple[float, float]:
    if np.shape(scale) != (2,) or not -np.inf < scale[0] < scale[1] < np.inf:
        raise ValueError(f"scale must be a floor and a higher reference, not {scale!r:.80}")
    return float(scale[0]), float(scale[1])


def suite() -> list[str]:
    """The names of the scenarios that `evaluate` plays by default."""
    return list(SUITE)


def scenario_names() -> list[str]:
    """The names of all the released scenarios: the suite, and those of earlier versions."""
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
    background = [_policy_class(policy)(n, **rates) for policy, n, rates in settings.pop("crowd")]
    return Scenario(name, background=background, **settings)


def scenario_settings(scenario: str | Scenario, given: Mapping[str, Any]) -> dict[str, Any]:
    """An environment's keywords: those `given` and the scenario's, which they may only repeat."""
    found = find_scenario(scenario)
    fixed: dict[str, Any] = {"n": found.n, "background": found.background, "burn_in": found.burn_in}
    fixed |= found.settings
    for name in sorted(given.keys() & fixed.keys()):
        if not _repeats(name, given[name], found):
            raise ValueError(
                f"the scenario {found.name} has {name}={fixed[name]!r}, not {given[name]!r:.80}: "
                f"leave {name} out, or make a Scenario of your own"
            )
    if found.observe is not None:
        fixed["observe"] = _listed(given.get("observe", found.observe))
        found.require_visible(fixed["observe"])
    episodes = {"keep_background": False, "max_cycles": found.rounds} if found.held_out else {}
    return {**episodes, **given, **fixed}


def _repeats(name: str, value: Any, scenario: Scenario) -> bool:
    if name == "background":
        return as_policies(() if value is None else value) == scenario.background
    if name in ("n", "burn_in"):
        return bool(checks.whole(name, value) == getattr(scenario, name))
    try:
        return Game(scenario.n, **scenario.settings | {name: value}) == scenario.game
    except ValueError:  # it does not even go with the scenario's other settings
        return False
