"""One run of the mixed population, and what is kept of it."""

from typing import Any

import numpy as np

import minority_env as mg
from minority_agents import mixed_population
from minority_env import analysis

WINDOW = 200  # the rounds that the authors cluster on
STAGE_ENDS = 7, 28, 85, 200  # Fig. 8 cuts the burn-in into 200 intervals
GROWTH_EDGES = np.linspace(-0.1, 0.1, 82)


def steady_state(f_c: float, n: int, burn_in: int, seed: int) -> dict[str, Any]:
    """The statistics after burn-in. The authors measure for a tenth as long."""
    simulation = mg.Simulation(mixed_population(n, f_c), seed=seed)
    simulation.run(burn_in)
    statistics = simulation.run(burn_in // 10)
    return statistics.as_dict() | {"size": ("cohort", statistics.cohort_sizes)}


def mechanism(f_c: float, n: int, burn_in: int, seed: int) -> dict[str, Any]:
    """What the agents learn and do."""
    simulation = mg.Simulation(mixed_population(n, f_c), seed=seed)
    classical, learners = simulation.seats
    interval = burn_in // STAGE_ENDS[-1]
    scores = analysis.score_history(simulation, STAGE_ENDS[-1], interval)
    statistics = simulation.run(burn_in // 10)
    q_values = simulation.cohorts[1].q_values
    window = simulation.record(WINDOW).actions
    # Clusters are judged on later rounds, since K-means finds some pattern even in noise.
    later = simulation.record(10_000)
    rest = analysis.traces(simulation, burn_in // 20)
    return {
        "actions": (("round", "seat"), window),
        "classical": simulation.policies[0].n,
        "q_values": (("learner", "state", "action"), q_values.astype(np.float32)),
        "state_probability": statistics.state_probability,
        "win_probability": statistics.win_probability,
        "frozen_fraction": analysis.frozen_fraction(rest, classical),
        **_freezing(scores, interval),
        **_learners(window, later, learners, q_values),
        "classical_synchronization": (
            ("cluster", "other_cluster"),
            analysis.cluster_synchronization(
                later.actions[:, classical], analysis.synergy_clusters(window[:, classical])
            ),
        ),
    }


def _freezing(scores: np.ndarray, interval: int) -> dict[str, Any]:
    stages = np.split(analysis.growth_rates(scores, interval), STAGE_ENDS[:-1])
    counts = [np.histogram2d(*stage.reshape(-1, 2).T, GROWTH_EDGES)[0] for stage in stages]
    last_stage = scores[STAGE_ENDS[-2] :]
    return {
        "growth_counts": (("stage", "first_rate", "second_rate"), np.array(counts, np.uint16)),
        "growth_size": ("stage", [abs(stage).mean() for stage in stages]),
        "growth_gap": ("stage", [abs(np.diff(stage)).mean() for stage in stages]),
        "frozen_ratio": analysis.frozen_ratio(last_stage),
        "switches": ("classical_agent", analysis.switch_counts(last_stage)),
    }


def _learners(
    window: np.ndarray, later: mg.Trace, seats: slice, q_values: np.ndarray
) -> dict[str, Any]:
    labels, actions = analysis.synergy_clusters(window[:, seats]), later.actions[:, seats]
    per_agent = {
        "momentum": analysis.momentum(later)[seats],
        "reward": analysis.agent_rewards(later)[seats],
        "best_value": q_values.max(axis=2).mean(axis=1),
        "steadiness": abs(2 * actions.mean(axis=0) - 1),
    }
    balance = analysis.cluster_balance(actions, labels)
    volatility = analysis.cluster_volatility(actions, labels)
    external_attendance = actions[:, labels == 2].sum(axis=1)
    return {
        **{name: ("cluster", analysis.cluster_means(x, labels)) for name, x in per_agent.items()},
        "cluster_size": ("cluster", np.bincount(labels)),
        "synchronization": (
            ("cluster", "other_cluster"),
            analysis.cluster_synchronization(actions, labels),
        ),
        "imbalance": balance.imbalance,
        "internal_attendance": balance.attendance_share,
        "internal_volatility": volatility.internal,
        "external_volatility": volatility.external,
        "external_correlation": np.corrcoef(external_attendance, later.cohort_attendance.T)[0, 1],
    }
