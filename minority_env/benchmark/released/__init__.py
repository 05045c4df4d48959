"""These are the released scenarios, with a file for each suite.

A released scenario never changes: a correction gets the next version in its name. Each definition
therefore spells out every setting, so that a new default elsewhere cannot alter it.
"""

from minority_env.benchmark.released import coordination, v1

RELEASED = v1.SCENARIOS | coordination.SCENARIOS

SUITES = {"v1": tuple(v1.SCENARIOS), "coordination": tuple(coordination.SCENARIOS)}
"""A suite is a set of scenarios whose scores are meant to be aggregated."""

DEFAULT_SUITE = "v1"
