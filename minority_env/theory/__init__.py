"""What theory predicts, in the attendance convention: coin flipping has a variance of 0.25."""

from minority_env.theory.chance import coin_flip
from minority_env.theory.diversity import (
    kinetic_variance,
    one_wait_variance,
    scaling_factor,
    scaling_variance,
    step_size,
)
from minority_env.theory.grand_canonical import GrandCanonicalSolution, grand_canonical_solution
from minority_env.theory.many_waits import MonteCarloMean, many_waits_variance
from minority_env.theory.markets import (
    EvolvingCapitalsSolution,
    UnequalStakesSolution,
    evolving_capitals_solution,
    forecasting_gain,
    unequal_stakes_solution,
)
from minority_env.theory.replica import ReplicaSolution, critical_alpha, replica_solution

__all__ = [
    "EvolvingCapitalsSolution",
    "GrandCanonicalSolution",
    "MonteCarloMean",
    "ReplicaSolution",
    "UnequalStakesSolution",
    "coin_flip",
    "critical_alpha",
    "evolving_capitals_solution",
    "forecasting_gain",
    "grand_canonical_solution",
    "kinetic_variance",
    "many_waits_variance",
    "one_wait_variance",
    "replica_solution",
    "scaling_factor",
    "scaling_variance",
    "step_size",
    "unequal_stakes_solution",
]
