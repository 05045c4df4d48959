"""Finds installed policies and wrappers by name, so that the game never imports an agent."""

import functools
from importlib.metadata import entry_points
from typing import Any

GROUP = "minority_env.policies"
WRAPPER_GROUP = "minority_env.wrappers"


def policy_names() -> list[str]:
    """Return the names that installed packages register in the entry point group `GROUP`."""
    return sorted(entry_points(group=GROUP).names)


def policy_class(name: str) -> Any:
    """Return the policy class that is registered as `name`."""
    registered = entry_points(group=GROUP)
    if name in registered.names:
        return registered[name].load()
    raise ValueError(f"no policy is registered as {name!r}: use one of {', '.join(policy_names())}")


@functools.cache
def wrapper_class(name: str) -> Any:
    """Return the bundled wrapper that is registered as `name`, such as "memory" or "frozen"."""
    return entry_points(group=WRAPPER_GROUP)[name].load()
