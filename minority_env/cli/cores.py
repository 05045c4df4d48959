"""The commands play their runs on every core: on threads where that is known to be safe."""

from collections.abc import Iterable
from typing import Literal

from minority_env.game.registry import policy_class
from minority_env.sweeps.libraries import is_bundled


def are_bundled(policy_names: Iterable[str]) -> bool:
    """Say whether these policies all come with this package, so that their runs share nothing."""
    return all(is_bundled(policy_class(name)) for name in policy_names)


def executor_for(
    policy_names: Iterable[str], workers: int | None
) -> Literal["threads", "processes"] | None:
    """Choose a sweep's executor. A plug-in's runs may share a global, so they get processes."""
    if workers == 1:
        return None
    return "threads" if are_bundled(policy_names) else "processes"
