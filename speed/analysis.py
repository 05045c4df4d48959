"""The measures of `minority_env.analysis`, against plain NumPy, SciPy and scikit-learn."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans

import minority_env as mg
from minority_agents import mixed_population
from minority_env import analysis
from timing import cases, peak_bytes, report, seconds, work


def compare(case: str, ours: Callable, plain: Callable | None = None, against: str = "") -> None:
    baseline = None if plain is None else seconds(plain, repeats=1)
    report(case, seconds(ours, repeats=2), baseline, against, peak_bytes(ours))


def settled(n: int) -> mg.Simulation:
    simulation = mg.Simulation(mixed_population(n, 0.3), seed=0)
    simulation.run(work(100_000))
    return simulation


def plain_synchronization(actions):
    return 1 - squareform(pdist(np.ascontiguousarray(actions.T, bool), "hamming"))


def plain_clusters(actions):
    return KMeans(3, n_init=30, random_state=0).fit_predict(plain_synchronization(actions))


def plain_frozen_fraction(trace):
    by_state = [trace.actions[trace.state == state] for state in np.unique(trace.state)]
    return np.all([(actions == actions[0]).all(axis=0) for actions in by_state], axis=0).mean()


def plain_momentum(trace):
    last = trace.winner[1:-1]
    return (trace.actions[2:] == last[:, None])[last == trace.winner[:-2]].mean(axis=0)


def plain_rewards(trace):
    return trace.rewards.mean(axis=0)


def plain_cluster_volatility(actions, labels):
    return np.cov([actions[:, labels < 2].sum(axis=1), actions[:, labels == 2].sum(axis=1)])


def plain_transition_point(control, samples):
    def point(*runs, axis):
        return control[-1] - np.trapezoid([each.mean(axis) for each in runs], control, axis=0)

    return stats.bootstrap(list(samples > 0.5), point, method="percentile", batch=500)


def time_clusters(full: bool) -> None:
    for n, rounds in cases((301, 200), (3001, 200), (301, 20_000)):
        actions = settled(n).record(rounds).actions
        size = f"{n:,} agents, {rounds:,} rounds"
        ours, plain = analysis.synchronization, plain_synchronization
        compare(
            f"synchronization, {size}", partial(ours, actions), partial(plain, actions), "pdist"
        )
        baseline = partial(plain_clusters, actions) if full or n < 1000 else None
        ours = partial(analysis.synergy_clusters, actions)
        compare(f"synergy_clusters, {size}", ours, baseline, "pdist, then KMeans")
    for n in cases(101, 30_001):
        clusters = partial(analysis.synergy_clusters, settled(n).record(200).actions)
        compare(f"synergy_clusters, {n:,} agents, 200 rounds", clusters)


def time_traces(full: bool) -> None:
    measures = {
        analysis.frozen_fraction: plain_frozen_fraction,
        analysis.momentum: plain_momentum,
        analysis.agent_rewards: plain_rewards,
    }
    for n, rounds in cases((31, 1000), (301, 100_000)):
        trace, size = settled(n).record(rounds), f"{n} agents, {rounds:,} rounds"
        for ours, plain in measures.items():
            compare(
                f"{ours.__name__}, {size}", partial(ours, trace), partial(plain, trace), "NumPy"
            )
        clustered = trace.actions, analysis.synergy_clusters(trace.actions[:200])
        ours, plain = analysis.cluster_volatility, plain_cluster_volatility
        compare(
            f"cluster_volatility, {size}",
            partial(ours, *clustered),
            partial(plain, *clustered),
            "NumPy",
        )
    simulation = settled(301)

    def streamed(measure, rounds):
        return measure(analysis.traces(simulation, rounds))

    for rounds in cases(work(100_000), 22_000_000 if full else 1_000_000):
        for measure in measures:
            compare(
                f"{measure.__name__} while playing {rounds:,} rounds",
                partial(streamed, measure, rounds),
                partial(simulation.run, rounds),
                "the rounds alone",
            )


def time_transition() -> None:
    control = np.linspace(0.6, 0.9, 50)
    for runs in cases(20, 300):
        samples = control[:, None] > np.random.default_rng(0).normal(0.76, 0.03, (50, runs))
        compare(
            f"transition_point, 50 points, {runs} runs",
            partial(analysis.transition_point, control, samples, 0.5),
            partial(plain_transition_point, control, samples),
            "scipy.stats.bootstrap",
        )


def main(full: bool = False) -> None:
    time_clusters(full)
    time_traces(full)
    time_transition()
