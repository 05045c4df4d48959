"""Checks the settings of a `Tabular` learner, and gathers the numbers that its rule may read."""

import copy
import dataclasses
import inspect
import re
from enum import Enum
from numbers import Real
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from minority_env import Policy, checks, lanes

Learner = TypeVar("Learner", bound=Policy)

Number: TypeAlias = float | NDArray[np.generic] | None
"""One number for all the agents, an array with one for each, or None."""


def checked_settings(policy: Policy, left_out: set[str]) -> dict[str, object]:
    """Return each numeric setting in the type of its annotation: as one number, or an `EachAgent`.

    The annotation sets the type, and not the value, so that `rate=1` needs no other machine code
    than `rate=0.5` does. Other settings, such as words, are for plain Python, and are not returned.
    """
    settings = {}
    for field in dataclasses.fields(policy):
        if field.name in left_out or not hasattr(policy, field.name):
            continue
        value = getattr(policy, field.name)
        declared = set(re.findall(r"\w+", _annotation_text(field.type)))
        if _is_numeric(value) or declared <= {"float", "int", "bool", "checks", "PerAgent"}:
            settings[field.name] = _checked(field.name, value, declared, policy.n)
    return settings


def _annotation_text(annotation: object) -> str:
    if annotation == checks.PerAgent:
        return "PerAgent"
    return annotation.__name__ if type(annotation) is type else str(annotation)


def _is_numeric(value: object) -> bool:
    if isinstance(value, Enum):  # An IntEnum is a number too, but `choice` may test its identity.
        return False
    if isinstance(value, list | tuple | range):
        return all(map(_is_numeric, value))
    return isinstance(value, Real | np.bool_) or hasattr(value, "__array__")


def _checked(name: str, value: object, declared: set[str], n: int) -> object:
    if "float" in declared or not declared & {"int", "bool"}:
        return checks.per_agent(name, value, "[-inf, inf]", n)
    values = np.asarray(value)
    if values.ndim and values.shape != (n,):
        raise ValueError(
            f"{name} must be one value, or one for each of the {n} agents, "
            f"not an array of shape {values.shape}"
        )
    items = values.ravel().tolist()
    if "int" in declared:
        checked = [checks.whole(name, item, -(2**63), 2**63 - 1) for item in items]
    else:
        checked = [checks.flag(name, item) for item in items]
    return checks.EachAgent(checked) if values.ndim else checked[0]


def with_arrays(policy: Learner) -> Learner:
    """Return a copy of `policy` whose settings for each agent are arrays, and take arithmetic."""
    changed = copy.copy(policy)
    for name in [*vars(policy), *(field.name for field in dataclasses.fields(policy))]:
        value = getattr(policy, name, None)
        if isinstance(value, checks.EachAgent):
            object.__setattr__(changed, name, np.array(value))
    return changed


def numbers_of(policy: Policy, left_out: set[str]) -> dict[str, Number]:
    """Return the settings, constants and properties of `with_arrays(policy)` that are numbers.

    An array is filled up with zeros to whole blocks.
    """
    numbers: dict[str, Number] = {}
    for name in dir(policy):
        if name.startswith("_") or name in left_out:
            continue
        value = getattr(policy, name)
        if isinstance(value, Enum):  # As a number it would no longer be its member.
            continue
        if value is None or isinstance(value, int | float):
            numbers[name] = value
        elif isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            if value.ndim == 0:
                numbers[name] = value.item()
            elif value.shape == (policy.n,) and not _is_class_constant(policy, name):
                numbers[name] = np.pad(value, (0, -policy.n % lanes.LANES))
    return numbers


def _is_class_constant(policy: Policy, name: str) -> bool:
    """A class cannot know its agents, so its array is not one for each, whatever its length."""
    is_array = isinstance(inspect.getattr_static(type(policy), name, None), np.ndarray)
    return is_array and name not in vars(policy)
