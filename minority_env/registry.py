"""Finds installed policies by name, so that the game never imports an agent."""

from importlib.metadata import entry_points
from typing import Any

GROUP = "minority_env.policies"


def policy_names() -> list[str]:
    """The names that installed packages register in the entry point group `GROUP`."""
    return sorted(entry_points(group=GROUP).names)


def policy_class(name: str) -> Any:
    """The policy class that is registered as `name`."""
    for entry in entry_points(group=GROUP, name=name):
        return entry.load()
    raise ValueError(f"no policy is registered as {name!r}: use one of {', '.join(policy_names())}")
