"""The library's learners against closed forms and published values.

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


# A crowd of 101 that is split into 50 and 51 has a spread of 1 / 101. Each agent of Exp3 strays
# from that split with a chance of 0.05, which shrinks its mean action to 0.9 and adds noise.
@pytest.mark.slow
@pytest.mark.parametrize("resources", [None, 2])
@pytest.mark.parametrize(
    ("policy", "payoff", "spread"),
    [
        (ma.RothErev(101, forgetting=0.01), "sign", 1 / 101),
        (ma.Exp3(101), "sign", 0.9**2 / 101 + 1 - 0.9**2),
        (ma.Hedge(101, impact=1), "linear", 1 / 101),
        (ma.RegretMatching(101), "sign", 1 / 101),
    ],
    ids=str,
)
def test_the_crowd_splits_as_evenly_as_it_can(policy, payoff, spread, resources):
    assert_mean(spreads(policy, payoff=payoff, resources=resources), spread)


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
@pytest.mark.parametrize("temperature", [0.02, 0.2])
def test_q_learners_on_the_attendance_lock_at_a_moderate_temperature(temperature):
    assert_mean(spreads(population(temperature), 20, 20_000), 1 / 101)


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
