"""Builds populations from the literature."""

from typing import Any

from minority_agents.papers.classical.policy import Classical
from minority_agents.papers.q_learning.policy import QLearning
from minority_env import Policy, checks


def mixed_population(n: int, f_c: float, *, strategies: int = 2, **q_settings: Any) -> list[Policy]:
    """Return floor(n f_c) classical agents, and then Q-learners up to `n`.

    This is the population of Zhang et al., arXiv:2509.11161. `strategies` goes to `Classical`, and
    other keywords go to `QLearning`.
    """
    n = checks.whole("n", n, 1, checks.MAX_AGENTS)
    classical = checks.share("f_c", f_c, n)
    return [Classical(classical, strategies), QLearning(n - classical, **q_settings)]
