"""The names of the built-in payoffs, and how a user's payoff function is called."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

PAYOFFS = "sign", "linear", "majority", "share"
MAX_REWARD = 1e15

# Compiled code knows a payoff by its formula: its place in `PAYOFFS`, or `CUSTOM` for a function.
# With two sides "share" is `CUSTOM` too, since it is paid from a table as a function is.
SIGN = 0
LINEAR = 1
MAJORITY = 2
SHARE = 3
CUSTOM = 4

PayoffFunction: TypeAlias = Callable[..., Any]
"""A function from the attendance to each side's reward. It may also take `n` and `capacity`."""


def name_of(function: PayoffFunction) -> str:
    """Return the words by which an error names a payoff function."""
    return f"the payoff {getattr(function, '__name__', None) or function!r}"


def extra_parameters(function: PayoffFunction) -> list[inspect.Parameter]:
    """Return the function's parameters that follow the attendance."""
    return list(inspect.signature(function).parameters.values())[1:]


def wanted_parameters(function: PayoffFunction) -> list[str]:
    """Return which of `n` and `capacity` the function names and has no default for."""
    return [
        parameter.name
        for parameter in extra_parameters(function)
        if parameter.name in ("n", "capacity") and parameter.default is parameter.empty
    ]
