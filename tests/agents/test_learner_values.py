"""The library's learners against closed forms and simulated values.

Values with an error are from this project's own second implementation, unless they say otherwise.
The spread is that of actions of +-1, which is four times the waste.
"""

import numpy as np
import pytest
from scipy import optimize, stats

import minority_agents as ma
import minority_env as mg
from examples.learners.temperature import population
from library import assert_mean
from minority_env.testing import Interpreted


def settled(policy, runs, burn_in, **settings):
    for seed in range(runs):
        sim = mg.Simulation(policy, seed=seed, **settings)
        sim.run(burn_in)
        yield sim


def spreads(policy, runs=20, burn_in=5000, rounds=5000, **settings):
    sims = settled(policy, runs, burn_in, **settings)
    return np.array([4 * sim.run(rounds).waste for sim in sims])


@pytest.mark.slow
@pytest.mark.parametrize("resources", [None, 2])
@pytest.mark.parametrize(
    ("policy", "payoff", "spread", "error"),
    [
        (ma.RothErev(101), "sign", 0.570, 0.006),
        (ma.RothErev(101, forgetting=0.01), "sign", 1 / 101, 0),
        (ma.Exp3(101), "sign", 0.1977, 0.0006),
        (ma.Hedge(101), "linear", 1.959, 0.007),
        (ma.Hedge(101, rate=4), "linear", 92.22, 0.02),
        (ma.Hedge(101, impact=1), "linear", 0.00990, 0.000005),
        (ma.RegretMatching(101, impact=0), "sign", 1.010, 0.004),
        (ma.RegretMatching(101), "sign", 0.0102, 0.0001),
    ],
    ids=str,
)
def test_the_spread(policy, payoff, spread, error, resources):
    assert_mean(spreads(policy, payoff=payoff, resources=resources), spread, error)


@pytest.mark.slow
def test_hedge_in_a_large_crowd():
    n, settings = 4001, {"burn_in": 100, "rounds": 1000, "payoff": "linear"}
    assert_mean(spreads(ma.Hedge(n, rate=0.5), **settings), 2 / (2 - 0.5))
    swing = optimize.brentq(lambda m: m - np.tanh(3 * m / 2), 0.1, 1)
    # The closed form leaves out the noise about the swing, which adds a spread of order 1.
    assert_mean(spreads(ma.Hedge(n, rate=3), **settings), n * swing**2, error=1)


@pytest.mark.parametrize(("shift", "exact"), [(0.02, 0.06167), (0.5, 12.110)])
def test_win_stay_lose_shift_is_a_markov_chain(shift, exact):
    n, crowd = 101, np.arange(51, 102)  # the size of the losing side
    leavers = crowd[:, None] - crowd, crowd[:, None] - (n - crowd)
    moves = sum(stats.binom.pmf(each, crowd[:, None], shift) for each in leavers)
    expected = np.linalg.matrix_power(moves, 4096)[0] @ (2 * crowd - n) ** 2 / n
    assert expected == pytest.approx(exact, rel=1e-4)
    assert_mean(spreads(ma.WinStayLoseShift(n, shift)), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "extreme", "cautious", "spread"),
    [
        ({}, (0.384, 0.002), (0.134, 0.001), (0.659, 0.003)),
        ({"prize": 0.97}, (0.198, 0.001), (0.196, 0.001), (0.958, 0.003)),
        ({"prize": 0.9}, (0.1690, 0.0004), (0.2142, 0.0005), (1.237, 0.003)),
        ({"mutation": 0.2}, (0.430, 0.004), (0.108, 0.001), (0.496, 0.003)),
    ],
)
def test_the_genes(settings, extreme, cautious, spread):
    runs = []
    for sim in settled(ma.Evolving(1001, **settings), 20, 10_000):
        windows = [(sim.run(200).waste, abs(sim.cohorts[0].genes - 0.5)) for _ in range(50)]
        waste, lean = map(np.array, zip(*windows, strict=True))
        runs.append([np.mean(lean > 0.4), np.mean(lean < 0.1), 4 * waste.mean()])
    for samples, expected in zip(np.transpose(runs), (extreme, cautious, spread), strict=True):
        assert_mean(samples, *expected)


WAVE = mg.Schedule(np.floor(60 + 15 * np.sin(2 * np.pi * np.arange(200) / 200) + 1e-9).astype(int))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "capacity", "mean", "deviation", "crowded"),
    [
        ({}, 60, (57.65, 0.08), (8.99, 0.26), (0.373, 0.007)),
        ({"intercept": 1}, 60, (57.87, 0.07), (18.1, 0.3), (0.475, 0.004)),
        ({"predictors": 20}, 60, (56.37, 0.06), (22.6, 0.3), (0.467, 0.002)),
        ({"predictors": 2}, 60, (62.7, 0.2), (0.70, 0.05), (0.75, 0.03)),
        ({}, WAVE, (57.67, 0.07), (11.11, 0.12), (0.386, 0.004)),
    ],
)
def test_arthurs_bar(settings, capacity, mean, deviation, crowded):
    sims = settled(ma.Forecasters(100, **settings), 200, 200, capacity=capacity)
    traces = [sim.record(1000, actions=False) for sim in sims]
    assert_mean([trace.attendance.mean() for trace in traces], *mean)
    # With two predictors many runs stand still, and the reference's own errors are wide.
    within = 0.5 if settings == {"predictors": 2} else 0.2
    assert_mean([trace.attendance.std() for trace in traces], *deviation, within=within)
    assert_mean([1 - trace.winner.mean() for trace in traces], *crowded, within=within)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("temperature", "target", "spread", "error", "within"),
    [
        (0.02, "expected", 1 / 101, 0, 0.2),
        (0.22, "expected", 1 / 101, 0, 0.2),
        (0.3, "expected", 0.325, 0.011, 0.25),
        (0.5, "expected", 1.196, 0.005, 0.2),
        (0.3, "max", 0.153, 0.010, 0.5),
        (0.5, "max", 1.135, 0.004, 0.2),
    ],
)
def test_q_learning_on_the_attendance(temperature, target, spread, error, within):
    assert_mean(spreads(population(temperature, target), 20, 20_000), spread, error, within=within)


@pytest.mark.slow
def test_a_third_of_the_runs_lock_in_the_cold():
    locked = np.isclose(spreads(population(0.002), 60, 20_000), 1 / 101)
    assert abs(locked.mean() - 1 / 3) < 4 * np.sqrt(1 / 3 * 2 / 3 / 60)


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("explore", [{"temperature": 0.3}, {"epsilon": 0.4}])
def test_the_expected_target_on_the_attendance_follows_its_equation(explore, delay):
    n, agents = 11, np.arange(11)
    q = np.random.default_rng(0).normal(size=(n, n + 1, 2))
    learners = ma.QLearning(n, target="expected", q_values=q, **explore)
    wrapped = ma.WithState(Interpreted(learners), "attendance", start=4)
    sim = mg.Simulation(wrapped, delay=delay, seed=0)
    trace = sim.record(100)
    states = [4, *trace.attendance]
    for then, actions in enumerate(trace.actions[: 100 - delay]):
        after, here = q[:, states[then + 1]], (agents, states[then], actions)
        if "epsilon" in explore:
            worth = 0.6 * after.max(axis=1) + 0.4 * after.mean(axis=1)
        else:
            worth = np.average(after, axis=1, weights=np.exp(after / 0.3))
        reward = np.where(actions == trace.winner[then + delay], 1, -1)
        q[here] = 0.9 * q[here] + 0.1 * (reward + 0.9 * worth)
    np.testing.assert_allclose(sim.cohorts[0].q_values, q, atol=1e-12)
