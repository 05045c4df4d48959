"""Populations from the literature."""

import math

from minority_agents.classical import Classical
from minority_agents.q_learning import QLearning
from minority_env import Policy, checks


def mixed_population(
    n: int, f_c: float, *, strategies: int = 2, **q_settings: checks.PerAgent
) -> list[Policy]:
    """floor(n f_c) classical agents, then Q-learners up to `n` (Zhang et al., arXiv:2509.11161).

    `strategies` goes to `Classical`, and other keywords to `QLearning`.
    """
    n = checks.whole("n", n, 1, checks.MAX_AGENTS)
    share = n * checks.real("f_c", f_c, "[0, 1]")
    # A share such as 100 * 0.29 falls just short of the whole number that it stands for.
    classical = round(share) if math.isclose(share, round(share), rel_tol=1e-14) else int(share)
    return [Classical(classical, strategies), QLearning(n - classical, **q_settings)]
