"""`evaluate` chooses the scenarios, and plays their runs as a sweep."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from minority_env import checks
from minority_env.benchmark.catalog import find_scenario, scenario_names, suite
from minority_env.benchmark.protocol import why_not_playable
from minority_env.benchmark.runs import score
from minority_env.benchmark.scenarios import Scenario
from minority_env.game.policy import Policy
from minority_env.sweeps import SweepError, sweep

if TYPE_CHECKING:
    import xarray

Scenarios: TypeAlias = str | Scenario | Iterable[str | Scenario]
ScenarioOrName = TypeVar("ScenarioOrName", bound=str | Scenario)


def evaluate(
    policy: Policy | Mapping[ScenarioOrName, Policy],
    scenarios: Scenarios | None = None,
    runs: int = 50,
    seed: int = 0,
    *,
    max_warm_up: int | None = None,
    **options: Any,
) -> "xarray.Dataset":
    """Score `policy` in each scenario, against `runs` different crowds.

    A crowd follows from `seed`, the scenario's name and the run's number alone. So all policies
    meet the same crowds, and the difference of two results is a paired comparison.

    Args:
        policy: A policy of any size, or a mapping from each scenario to its own policy. Each run
            gets a copy, resized to the scenario's seats, whose agents may learn as they play.
        scenarios: Names or `Scenario` objects, such as `suite("coordination")`. The default is the
            scenarios of the mapping, or else those of the v1 suite that the policy `can_play`. A
            warning names any others.
        max_warm_up: Cuts each scenario's warm-up to at most this many rounds. It saves time for a
            frozen policy, which has nothing to learn in them.
        **options: `store`, `workers`, `executor`, `replays` and `progress`, as for `sweep`.

    Returns:
        The measures over (`scenario`, `run`). The mean `reward` a round and the mean `regret` are
        those of the policy's agents. The `waste` and the `gini` coefficient of wins are the whole
        game's. All follow the game's payoff, even if the policy learns from another. Where a
        scenario has a `scale`, `score` is 0 at the floor and 1 at the reference. Where it has a
        warm-up, `warm_up` is the number of rounds that were played in it.

    Raises:
        Exception: Whatever the policy raises. If runs had begun, the error's `data` holds those
            that finished.
    """
    runs = checks.whole("runs", runs, 1)
    if max_warm_up is not None:
        max_warm_up = checks.whole("max_warm_up", max_warm_up)
    settings: dict[str, object] = {"max_warm_up": max_warm_up}
    experiment: Callable[..., dict[str, float]]
    points: Mapping[str, Scenario | _Assignment]
    if isinstance(policy, Mapping):
        if scenarios is not None:
            raise ValueError("a mapping names its own scenarios: leave scenarios out")
        # With each policy on the grid beside its scenario, a store can take more scenarios later.
        experiment = _score_assignment
        points = {each.scenario.name: each for each in _assignments(policy)}
    else:
        experiment = score
        points = {each.name: each for each in _scenarios_for(policy, scenarios)}
        settings["policy"] = policy
    grid = {"scenario": points}
    try:
        return sweep(experiment, grid, runs=runs, seed=seed, settings=settings, **options)
    except SweepError as error:
        sweep_error = error
    raise _original_error(sweep_error, experiment, settings)


def left_out(policy: Policy, names: Collection[str]) -> dict[str, str]:
    """Give the reason for each of a suite's scenarios that `policy` cannot play.

    Raises:
        ValueError: If it can play none.
    """
    reasons = {}
    for name in names:
        if (reason := why_not_playable(policy, find_scenario(name))) is not None:
            reasons[name] = reason
    if len(reasons) == len(names):
        raise ValueError(f"the policy can play no scenario of the suite:\n{list_reasons(reasons)}")
    return reasons


def list_reasons(reasons: Mapping[str, str]) -> str:
    """Write a line for each reason, after the names of the scenarios that it holds for."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names_by_reason.setdefault(reason, []).append(name)
    return "\n".join(f"  {', '.join(names)}: {why}" for why, names in names_by_reason.items())


def _scenarios_for(policy: Policy, scenarios: Scenarios | None) -> list[Scenario]:
    """Return the scenarios that were asked for, or those of the suite that `policy` can play."""
    _require_policy(policy)
    if scenarios is not None:
        chosen = _checked_scenarios(scenarios)
        for scenario in chosen:
            _require_playable(policy, scenario)
        return chosen
    if reasons := left_out(policy, suite()):
        warnings.warn(
            f"evaluate leaves out {len(reasons)} of the suite's {len(suite())} scenarios. To do "
            f"so without a warning, name the others in scenarios.\n{list_reasons(reasons)}",
            stacklevel=3,
        )
    return [find_scenario(name) for name in suite() if name not in reasons]


@dataclass(frozen=True)
class _Assignment:
    """A mapping assigns this policy to this scenario."""

    scenario: Scenario
    policy: Policy


def _assignments(policies: Mapping[ScenarioOrName, Policy]) -> list[_Assignment]:
    assignments = []
    for scenario, policy in zip(_checked_scenarios(policies), policies.values(), strict=True):
        _require_policy(policy)
        _require_playable(policy, scenario)
        assignments.append(_Assignment(scenario, policy))
    return assignments


def _score_assignment(
    *, scenario: _Assignment, seed: int, max_warm_up: int | None = None
) -> dict[str, float]:
    """Play one run of a mapping. The parameter `scenario` is named after the grid's axis."""
    return score(
        scenario=scenario.scenario, seed=seed, policy=scenario.policy, max_warm_up=max_warm_up
    )


def _checked_scenarios(scenarios: Scenarios) -> list[Scenario]:
    if isinstance(scenarios, str) or not isinstance(scenarios, Iterable):
        scenarios = [scenarios]
    chosen = [find_scenario(each) for each in scenarios]
    names = [each.name for each in chosen]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"evaluate needs at least one scenario, each once, not {names}")
    for each in chosen:
        if each.name in scenario_names() and each != find_scenario(each.name):
            raise ValueError(f"{each.name} is the name of a released scenario: give yours another")
    return chosen


def _require_policy(policy: object) -> None:
    if not isinstance(policy, Policy):
        raise TypeError(
            "evaluate takes one policy, such as QLearning(1), or a mapping from each scenario to "
            f"one, not {policy!r:.80}"
        )


def _require_playable(policy: Policy, scenario: Scenario) -> None:
    if (reason := why_not_playable(policy, scenario)) is not None:
        raise ValueError(f"the policy cannot play the scenario {scenario.name}: {reason}")


def _original_error(
    sweep_error: SweepError, experiment: Callable[..., object], settings: Mapping[str, object]
) -> Exception:
    """Play the first failed run again, to get the policy's own error with its traceback.

    A sweep keeps only the text of an error, which may come from another process. If the run does
    not fail again, or if no run was at fault, the sweep's error is returned.
    """
    if not sweep_error.failures:
        return sweep_error
    failure = sweep_error.failures[0]
    try:
        experiment(**failure.point, **settings, seed=failure.seed)
    except Exception as error:
        error.add_note(f"In evaluate, {sweep_error}. This exception's .data holds them.")
        vars(error).setdefault("data", sweep_error.data)
        return error
    return sweep_error
