"""An environment that is given a scenario takes its keywords from here."""

from collections.abc import Mapping
from typing import Any

from minority_env import checks
from minority_env.benchmark.catalog import find_scenario
from minority_env.benchmark.scenarios import Scenario, feature_tuple
from minority_env.game.policy import as_policies
from minority_env.game.rules import Game


def scenario_settings(scenario: str | Scenario, given: Mapping[str, Any]) -> dict[str, object]:
    """Join the keywords `given` to an environment with those that the scenario fixes.

    A given keyword may repeat what the scenario says, and is refused if it says anything else.
    """
    scenario = find_scenario(scenario)
    fixed: dict[str, object] = {
        "n": scenario.n,
        "background": scenario.background,
        "burn_in": scenario.burn_in,
        **scenario.settings,
    }
    for name in sorted(given.keys() & fixed.keys()):
        if not _agrees(scenario, given, name):
            raise ValueError(
                f"the scenario {scenario.name} has {name}={fixed[name]!r}, "
                f"not {given[name]!r:.80}: leave {name} out, or make a Scenario of your own"
            )
    if scenario.observe is not None:
        features = feature_tuple(given.get("observe", scenario.observe))
        scenario.require_visible(features)
        fixed["observe"] = features
    defaults: dict[str, object] = {}
    if scenario.held_out:
        defaults = {"keep_background": False, "max_cycles": scenario.rounds}
    return {**defaults, **given, **fixed}


def _agrees(scenario: Scenario, given: Mapping[str, Any], name: str) -> bool:
    """Tell whether the given keyword `name` means the same as the scenario's."""
    value = given[name]
    if name == "background":
        return as_policies(() if value is None else value) == scenario.background
    if name == "n":
        return checks.whole(name, value) == scenario.n
    if name == "burn_in":
        return checks.whole(name, value) == scenario.burn_in
    try:
        return Game(scenario.n, **scenario.settings | {name: value}) == scenario.game
    except ValueError:  # The value does not even go with the scenario's other settings.
        return False
