"""Shows the tables of a `Tabular` cohort to its user."""

from typing import Any, TypeVar

from minority_agents.copies import by_agent
from minority_env._support.arrays import Floats

Class = TypeVar("Class", bound=type)


def shows_values(cls: Class) -> Class:
    """Give a cohort class `values`, a read-only copy of (agents, tables, actions).

    The same copy goes by the policy's own word for its values, if it has one.
    """

    def values(cohort: Any) -> Floats:
        return by_agent(cohort.tables, cohort.n)

    def by_own_name(cohort: Any, name: str) -> Floats:
        if name != cohort.rule._values_name:
            raise AttributeError(f"the cohort has no attribute {name!r}")
        return values(cohort)

    cohort_class: Any = cls
    cohort_class.values = property(values)
    cohort_class.__getattr__ = by_own_name
    return cls
