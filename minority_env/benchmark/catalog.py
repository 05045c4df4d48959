"""This module finds the released scenarios, and their suites, by name."""

import functools
from collections.abc import Collection

from minority_env import checks
from minority_env.benchmark.released import DEFAULT_SUITE, RELEASED, SUITES
from minority_env.benchmark.scenarios import Scenario, registered_policy


def suite(name: str = DEFAULT_SUITE) -> list[str]:
    """List the scenarios of a suite: "coordination", or "v1", the default of `evaluate`."""
    checks.one_of("the suite", name, list(SUITES))
    return list(SUITES[name])


def scenario_names() -> list[str]:
    """List the names of the scenarios of all the suites."""
    return list(RELEASED)


def find_scenario(scenario: str | Scenario) -> Scenario:
    """Return the released scenario of this name. A `Scenario` is returned as it is."""
    if isinstance(scenario, Scenario):
        return scenario
    if not isinstance(scenario, str) or scenario not in RELEASED:
        raise ValueError(f"there is no scenario {scenario!r:.80}: {_advice_for(scenario)}")
    return _released_scenario(scenario)


def _advice_for(unknown: object) -> str:
    choices = f"use one of {', '.join(RELEASED)}"
    if not isinstance(unknown, str):
        return choices
    if unknown in SUITES:
        return f"for that suite, pass benchmark.suite({unknown!r}), or --suite on the command line"
    if unknown.endswith("-v0"):
        return (
            "the v0 scenarios were removed, and CHANGELOG.md shows how to write each as a "
            f"Scenario. Or {choices}"
        )
    return choices


@functools.cache
def _released_scenario(name: str) -> Scenario:
    definition = RELEASED[name]
    crowd = [registered_policy(each.policy)(each.n, **each.settings) for each in definition.crowd]
    return Scenario(
        name,
        definition.seats,
        crowd,
        burn_in=definition.burn_in,
        warm_up=definition.warm_up,
        rounds=definition.rounds,
        observe=definition.observe,
        held_out=definition.held_out,
        scored_by=definition.scored_by,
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
