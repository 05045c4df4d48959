"""This module finds the released scenarios, and their suites, by name."""

import functools
from collections.abc import Collection

from minority_env.benchmark.released import DEFAULT_SUITE, RELEASED, SUITES
from minority_env.benchmark.scenarios import Scenario, registered_policy


def suite() -> list[str]:
    """List the names of the scenarios that `evaluate` plays by default."""
    return list(SUITES[DEFAULT_SUITE])


def scenario_names() -> list[str]:
    """List the names of all the released scenarios, those of earlier versions included."""
    return list(RELEASED)


def find_scenario(scenario: str | Scenario) -> Scenario:
    """Return the released scenario of this name. A `Scenario` is returned as it is."""
    if isinstance(scenario, Scenario):
        return scenario
    if not isinstance(scenario, str) or scenario not in RELEASED:
        raise ValueError(f"there is no scenario {scenario!r:.80}: use one of {', '.join(RELEASED)}")
    return _released_scenario(scenario)


@functools.cache
def _released_scenario(name: str) -> Scenario:
    definition = RELEASED[name]
    crowd = [registered_policy(each.policy)(each.n, **each.settings) for each in definition.crowd]
    return Scenario(
        name,
        definition.seats,
        crowd,
        burn_in=definition.burn_in,
        rounds=definition.rounds,
        observe=definition.observe,
        held_out=definition.held_out,
        scale=definition.scale,
        **definition.rules,
    )


def suites_around(names: Collection[str]) -> list[str]:
    """List all the scenarios of every suite that has at least one of these."""
    around: list[str] = []
    for members in SUITES.values():
        if any(name in members for name in names):
            around += members
    return around
