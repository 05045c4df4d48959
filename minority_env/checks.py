"""Checks on settings and sizes, with errors that name the cause and the fix."""

import math
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    """What some of a cohort's agents start with, one along the first axis. Any others are new.

    Attributes:
        agents: The agent to whom each value belongs. By default they are the first ones.
    """

    def __init__(self, values: ArrayLike, agents: ArrayLike | None = None) -> None:
        super().__init__(values)
        self.agents = np.arange(len(self)) if agents is None else np.asarray(agents)

    def __reduce__(self) -> tuple[type, tuple[NDArray[Any], ...]]:
        return type(self), (self.values, self.agents)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, AgentArray) and not np.array_equal(self.agents, other.agents):
            return False
        return super().__eq__(other)

    __hash__ = FixedArray.__hash__

    def resized(self, n: int) -> "AgentArray":
        return self._only(self.agents < n)

    def renewed(self, agents: NDArray[np.int64]) -> "AgentArray":
        return self._only(~np.isin(self.agents, agents))

    def _only(self, kept: NDArray[np.bool_]) -> "AgentArray":
        return AgentArray(self.values[kept], self.agents[kept])


def agent_indices(name: str, value: ArrayLike, n: int) -> NDArray[np.int64]:
    """Return the agents, out of `n`, that `value` picks by their numbers or by a mask."""
    picks = np.asarray(value)
    if picks.dtype == bool and picks.shape == (n,):
        return np.flatnonzero(picks)
    is_numbers = picks.ndim == 1 and (picks.dtype.kind in "iu" or not picks.size)
    if not is_numbers or (picks < 0).any() or (picks >= n).any():
        raise ValueError(
            f"{name} must be a list of agents from 0 to {n - 1}, or a mask of {n} booleans, "
            f"not {value!r:.80}"
        )
    return np.unique(picks).astype(np.int64)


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
    _check_extremes(name, values, interval)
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
    has_new_agents = isinstance(value, AgentArray) and (value.agents < n).all()
    if values.ndim != 1 + len(axes) or not (len(values) == n or has_new_agents):
        raise ValueError(
            f"{name} must have the shape ({', '.join([f'{n} agents', *axes])}), not {values.shape}"
        )
    _check_extremes(name, values, interval)
    return value if isinstance(value, AgentArray) else AgentArray(values)


def _check_extremes(name: str, values: NDArray[np.number], interval: str) -> None:
    if values.size:  # A NaN would be both extremes.
        real(name, values.min().astype(float), interval)
        real(name, values.max().astype(float), interval)


def share(name: str, value: object, n: int) -> int:
    """Return floor(n * value), for a `value` from 0 to 1."""
    agents = n * real(name, value, "[0, 1]")
    # A share such as 100 * 0.29 falls just short of the whole number that it stands for.
    return round(agents) if math.isclose(agents, round(agents), rel_tol=1e-14) else int(agents)


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
