"""Turns a `Tabular` policy into its rule, which is the `self` that `updated` gets."""

import functools
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np

from minority_agents.tabular.seen import Facts, Seen, UnitScale
from minority_agents.tabular.settings import Number
from minority_env import compiled
from minority_env._jit.diagnostics import Advice
from minority_env._jit.lazy import properties_read
from minority_env._jit.records import float_or_nan, item_at, record_class

_ADVICE = Advice(
    rewrite="updated may use numbers, math, if, loops, plain methods and functions, the fields of "
    "seen and the settings that are numbers. Keep to those",
    way_out="wrap the policy in minority_env.testing.Interpreted to run it as plain Python",
)


OneAgent: TypeAlias = Any
"""The `self` of `updated`, where each of the policy's settings is one plain number."""


class Rule(Protocol):
    """A record of a policy's numbers, with the policy's methods."""

    per_state: bool

    def updated(self, value: float, seen: Seen) -> float: ...

    def _refuse_values(self) -> None:
        """Raise `NotFinite`, with the policy's name."""


class NotFinite(ValueError):
    """A rule's new value is no finite number. The error's argument is the policy's name."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}.updated returned NaN, infinity or something other than one number. "
            "Look for a division by 0, a value that grows without bound or a missing return, if "
            "need be with a breakpoint under minority_env.testing.Interpreted"
        )


def rule_of(policy_class: type, numbers: Mapping[str, Number]) -> Rule:
    """Return the rule of a policy that has this class and these numbers."""
    rule: Rule = _rule_class(policy_class, tuple(numbers))._make(numbers.values())
    return rule


@functools.lru_cache(256)
def _rule_class(policy_class: Any, fields: tuple[str, ...]) -> Any:
    name = policy_class.__name__

    def refuse_values(self: Rule) -> None:
        raise NotFinite(name)

    def pickled(self: Any) -> tuple[object, ...]:
        # No module holds this class, so a pickle names the policy's.
        return rule_of, (policy_class, self._asdict())

    return record_class(
        policy_class,
        fields,
        policy_class._python_methods(),
        _refuse_values=refuse_values,
        _values_name=policy_class._values_name,
        _advice=_ADVICE,
        __reduce__=pickled,
    )


@compiled
def new_value(rule: Rule, agent: int, value: float, seen: Seen) -> float:
    """Return what the rule makes of one agent's value of one action."""
    return float_or_nan(item_at(rule, agent).updated(value, seen))


@compiled
def not_finite(value: float) -> int:
    """Return 0 for a finite number, and some other bits for NaN or infinity.

    Joining these by `|` takes a loop in SIMD less time than comparisons do.
    """
    return int(np.float64(value - value).view(np.int64))


@compiled
def fields_read(rule: Rule, scale: UnitScale) -> Any:
    """Return a flag for each field of `Seen`, which is false if the rule never reads that field."""
    blank = Seen(Facts(0, 0, 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, scale, 0))
    return properties_read(new_value, (rule, 0, 0.0, blank))
