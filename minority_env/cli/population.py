"""This module makes a game's cohorts from flat settings.

The setting `cohorts` lists each cohort's policy. A setting that is named like a policy's, such as
`alpha`, goes to every cohort that has it. With a cohort's label in front, as in
`q_learning_alpha`, it goes to that cohort alone. So does a wrapper, as in `classical_memory`.
"""

import functools
import inspect
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minority_env import checks
from minority_env.cli.values import Settings
from minority_env.game.graphs import Graph
from minority_env.game.policy import Policy
from minority_env.game.registry import policy_class, wrapper_class
from minority_env.game.rules import GameSettings

PAPERS_COHORTS = "classical", "q-learning"
PAPERS_N = 301

SIZE_SETTINGS = "n", "share"
"""Either of these gives a cohort its size."""

RESERVED = frozenset(
    {"cohorts", "n", "f_c", "burn_in", "rounds", "seating", "frozen_fraction"}
    | GameSettings.__annotations__.keys()
)
"""These are settings of the game and the run. A policy's setting of such a name needs its label."""

WRAPPERS = {
    "memory": int,
    "state": str,
    "payoff": str,
    "frozen": bool,
    "stakes": float,
    "wealth": float,
    "stake_share": float,
}
"""Any cohort takes these settings, of these types, unless its policy has one of the same name."""

# Either of these settings gives a cohort wealth. Each is a keyword of that wrapper.
_WEALTH_KEYWORDS = {"wealth": "wealth", "stake_share": "share"}

# Reading the entry points takes longer than a short run does.
_policy_class = functools.cache(policy_class)


class CohortPlan(NamedTuple):
    """A plan holds what the settings ask of one cohort."""

    policy_name: str
    policy: Policy
    wrappers: dict[str, object]
    """The value of each setting in `WRAPPERS` that the cohort was given."""
    wrapped: Policy
    """The policy inside those wrappers, which is what plays."""

    @property
    def has_wealth(self) -> bool:
        """Whether the cohort's agents stake a share of their wealth."""
        return any(name in self.wrappers for name in _WEALTH_KEYWORDS)


@functools.cache
def policy_settings(policy_name: str) -> Mapping[str, inspect.Parameter]:
    """Return the settings of a registered policy, other than its size."""
    parameters = inspect.signature(_policy_class(policy_name)).parameters
    return {name: parameter for name, parameter in parameters.items() if name != "n"}


def policy_names_in(settings: Settings) -> list[str]:
    """Return the name of each cohort's policy, or nothing if the settings list no cohorts."""
    names = settings.get("cohorts")
    return [str(name) for name in names] if isinstance(names, list) else []


def cohort_labels(policy_names: Sequence[str]) -> list[str]:
    """Return an identifier for each cohort: its policy's name, numbered if that is repeated."""
    labels = []
    for position, name in enumerate(policy_names, 1):
        label = re.sub(r"\W", "_", name)
        if policy_names.count(name) > 1:
            label += f"_{position}"
        labels.append(label)
    return labels


def agent_count(settings: Settings) -> int:
    """Return n as given, or else a graph file's, the cohorts' total or the paper's."""
    n = settings.get("n")
    if n is None:
        n = _implied_agent_count(settings)
    return checks.whole("n", n, 1, checks.MAX_AGENTS)


def _implied_agent_count(settings: Settings) -> int:
    for value in settings.values():
        if isinstance(value, Graph):
            return value.n
    labels = cohort_labels(policy_names_in(settings))
    if all(f"{label}_n" in settings for label in labels):
        return sum(_given_size(label, settings) for label in labels)
    return PAPERS_N


def _given_size(label: str, settings: Settings) -> int:
    return checks.whole(f"the size of {label}", settings[f"{label}_n"])


def _cohort_sizes(labels: Sequence[str], settings: Settings) -> list[int]:
    n = agent_count(settings)
    sizes: dict[str, int] = {}
    for label in labels:
        if f"{label}_n" in settings:
            sizes[label] = _given_size(label, settings)
        elif label == labels[0] and "f_c" in settings:
            sizes[label] = checks.share("f_c", settings["f_c"], n)
        elif f"{label}_share" in settings:
            sizes[label] = checks.share(f"{label}_share", settings[f"{label}_share"], n)
    unsized = [label for label in labels if label not in sizes]
    if len(unsized) > 1:
        raise ValueError("only one cohort can take the seats left over: give the others a size")
    if unsized:
        sizes[unsized[0]] = max(n - sum(sizes.values()), 0)
    if sum(sizes.values()) != n:
        raise ValueError(
            f"the cohorts have {sum(sizes.values())} agents but n is {n}: "
            "change --n, or leave one cohort without a size to take the seats left over"
        )
    return [sizes[label] for label in labels]


def plan_cohorts(settings: Settings) -> list[CohortPlan]:
    """Check the settings of every cohort, and make its policy."""
    policy_names = policy_names_in(settings)
    labels = cohort_labels(policy_names)
    sizes = _cohort_sizes(labels, settings)
    return [
        _plan_cohort(policy_name, label, size, settings)
        for policy_name, label, size in zip(policy_names, labels, sizes, strict=True)
    ]


def _plan_cohort(policy_name: str, label: str, size: int, settings: Settings) -> CohortPlan:
    keywords = {}
    for name in policy_settings(policy_name):
        if f"{label}_{name}" in settings:
            keywords[name] = settings[f"{label}_{name}"]
        elif name in settings and name not in RESERVED:
            keywords[name] = settings[name]
    wrappers = {}
    for name in WRAPPERS:
        value = settings.get(f"{label}_{name}")
        if value is not None and name not in policy_settings(policy_name):
            wrappers[name] = value
    try:
        policy = _policy_class(policy_name)(size, **keywords)
        return CohortPlan(policy_name, policy, wrappers, _wrap(policy, wrappers))
    except (ValueError, TypeError) as error:
        # Other cohorts may have a setting of the same name, so the error names this one.
        raise ValueError(f"--cohort {policy_name}: {error}") from error


def _wrap(policy: Policy, wrappers: Settings) -> Policy:
    wealth = {}
    for name, value in wrappers.items():
        if name in _WEALTH_KEYWORDS:
            wealth[_WEALTH_KEYWORDS[name]] = value
        elif WRAPPERS[name] is not bool:
            policy = wrapper_class(name)(policy, value)
        elif checks.flag(name, value):
            policy = wrapper_class(name)(policy)
    if wealth:
        policy = wrapper_class("wealth")(policy, **wealth)
    return policy
