"""Checks on settings and sizes, with errors that name the cause and the fix."""

import math
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env._support.fixed import FixedArray
from minority_env._support.memory import allocating as allocating

MAX_AGENTS = 100_000_000

PerAgent: TypeAlias = float | Sequence[float] | NDArray[np.floating]
"""A setting that is one number for a whole cohort, or one for each agent."""


class CannotPlay(ValueError):
    """A policy's `spawn` raises this to declare that the policy is not made for the game.

    `evaluate` then leaves such a scenario out of the suite, and says why. It takes any other error
    for a fault.
    """


class EachAgent(tuple[float, ...]):
    """A setting's value for each agent. `Policy.resized` knows it by this type."""

    def resized(self, n: int) -> "EachAgent":
        return EachAgent(repeated(np.array(self), n).tolist())


def repeated(values: NDArray[Any], n: int) -> NDArray[Any]:
    """A setting's `values` for `n` agents: cut short, or repeated from the start."""
    if n and not len(values):
        raise ValueError(
            "a setting for each of 0 agents has no value to give new ones: resize the policy that "
            "had agents, or give the setting as one number"
        )
    return np.resize(values, (n, *values.shape[1:]))


class AgentArray(FixedArray):
    """What a cohort's first agents start with, one along the first axis. Any others are new."""

    def resized(self, n: int) -> "AgentArray":
        return AgentArray(self.values[:n])


def flag(name: str, value: object) -> bool:
    """Return `value` as True or False."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def whole(name: str, value: object, low: int = 0, high: float = math.inf) -> int:
    """Return `value` as an int from `low` to `high`."""
    if not isinstance(value, int | Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not low <= int(value) <= high:
        allowed = f"at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be {allowed}, not {value}")
    return int(value)


def real(name: str, value: object, interval: str) -> float:
    """Return `value` as a float inside `interval`, which is written like "(0, 1]"."""
    if not isinstance(value, float | Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number in {interval}, not {value!r}")
    low, high = map(float, interval[1:-1].split(","))
    number: Any = value  # compared as it is: an integer may be too large for a float
    above = number >= low if interval[0] == "[" else number > low
    below = number <= high if interval[-1] == "]" else number < high
    if not (above and below):
        raise ValueError(f"{name} must be in {interval}, not {value}")
    return float(number)


def per_agent(name: str, value: object, interval: str, n: int) -> float | tuple[float, ...]:
    """Return `value` as a float inside `interval`, or as a tuple of `n` of them."""
    try:
        values = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be one number or a flat sequence of numbers") from None
    if values.ndim == 0:
        return real(name, values.item(), interval)
    if values.dtype.kind not in "fiu":
        raise TypeError(f"{name} must hold numbers in {interval}, not {values.dtype} values")
    if values.shape != (n,):
        raise ValueError(
            f"{name} must be one number, or one for each of the {n} agents, "
            f"not an array of shape {values.shape}"
        )
    for extreme in (values.min(), values.max()) if n else ():  # a NaN would be both
        real(name, extreme, interval)
    return EachAgent(values.astype(float).tolist())


def agent_array(
    name: str, value: Any, interval: str, n: int, axes: tuple[str, ...]
) -> AgentArray | None:
    """Return `value` as numbers inside `interval`, for `n` agents and along these other axes."""
    if value is None:
        return None
    values = np.asarray(value)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers in {interval}, not {values.dtype} values")
    grown = isinstance(value, AgentArray) and len(value) < n
    if values.ndim != 1 + len(axes) or not (len(values) == n or grown):
        raise ValueError(
            f"{name} must have the shape ({n} agents, {', '.join(axes)}), not {values.shape}"
        )
    for extreme in (values.min(), values.max()) if values.size else ():
        real(name, float(extreme), interval)
    return value if isinstance(value, AgentArray) else AgentArray(values)


def share(name: str, value: object, n: int) -> int:
    """Return floor(n * value), for a `value` from 0 to 1."""
    agents = n * real(name, value, "[0, 1]")
    # A share such as 100 * 0.29 falls just short of the whole number that it stands for.
    return round(agents) if math.isclose(agents, round(agents), rel_tol=1e-14) else int(agents)


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
