"""Measures over arrays, for any population.

Equation numbers are those of Zhang et al., arXiv:2509.11161. Measures of a long run take it a
piece at a time, from `traces`. SciPy and scikit-learn are imported by the functions that use them.
"""

from minority_env.analysis.behavior import agent_rewards, frozen_fraction, momentum
from minority_env.analysis.clusters import (
    ClusterBalance,
    ClusterVolatility,
    cluster_balance,
    cluster_means,
    cluster_synchronization,
    cluster_volatility,
)
from minority_env.analysis.decomposition import (
    combined_variance,
    implied_correlation,
    weighted_deviations,
)
from minority_env.analysis.drift import Drift, measure_drift
from minority_env.analysis.ensembles import Transition, binder_cumulant, density, transition_point
from minority_env.analysis.outcomes import agent_wins, gini, regret
from minority_env.analysis.pieces import traces
from minority_env.analysis.returns import StylizedFacts, stylized_facts
from minority_env.analysis.scores import frozen_ratio, growth_rates, score_history, switch_counts
from minority_env.analysis.synchrony import synchronization, synergy_clusters

__all__ = [
    "ClusterBalance",
    "ClusterVolatility",
    "Drift",
    "StylizedFacts",
    "Transition",
    "agent_rewards",
    "agent_wins",
    "binder_cumulant",
    "cluster_balance",
    "cluster_means",
    "cluster_synchronization",
    "cluster_volatility",
    "combined_variance",
    "density",
    "frozen_fraction",
    "frozen_ratio",
    "gini",
    "growth_rates",
    "implied_correlation",
    "measure_drift",
    "momentum",
    "regret",
    "score_history",
    "stylized_facts",
    "switch_counts",
    "synchronization",
    "synergy_clusters",
    "traces",
    "transition_point",
    "weighted_deviations",
]
