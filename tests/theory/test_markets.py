"""The closed forms for markets, and selection, against simulations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import minority_agents as ma
import minority_env as mg
from minority_env import analysis, theory

RANDOM_STATES = {"payoff": "linear", "history": "random"}
MIX = [4, 1, 1, 1]


def errors_from(samples, expected):
    """The distance of the samples' mean from `expected`, in standard errors."""
    return abs(np.mean(samples) - expected) / stats.sem(samples)


@pytest.mark.parametrize("alpha", [0.5, 1])
def test_unequal_stakes(alpha):
    n = 256
    states = int(alpha * n)
    who = ma.WithStakes(ma.Classical(n), np.resize(MIX, n))
    runs = []
    for seed in range(20):
        sim = mg.Simulation(who, market=mg.Market(n), states=states, seed=seed, **RANDOM_STATES)
        sim.run(200 * states)
        runs.append(sim.run(200 * states))
    solution = theory.unequal_stakes_solution(alpha, MIX)
    if_equal = theory.unequal_stakes_solution(alpha, np.sqrt(np.mean(np.square(MIX))))
    for name in "waste", "predictability":
        samples = [getattr(run, name) for run in runs]
        assert errors_from(samples, getattr(solution, name)) < 4
    # Equal stakes with the same mean square are far less predictable.
    assert errors_from([run.predictability for run in runs], if_equal.predictability) > 8


def test_equal_stakes_give_the_replica_solution_in_their_units():
    alphas = [0.2, 0.5, 3]
    waste, predictability, frozen = theory.unequal_stakes_solution(alphas, [3, 3])
    assert_allclose([waste / 9, predictability / 9, frozen], theory.replica_solution(alphas))


@pytest.mark.parametrize("stakes", [MIX, [1e-9, 1e9], [1000] + [1] * 9999])
def test_predictability_vanishes_at_the_lower_transition_of_unequal_stakes(stakes):
    critical = theory.critical_alpha(stakes)
    assert critical < theory.critical_alpha()
    below, above = np.transpose(
        theory.unequal_stakes_solution(critical * np.r_[0.99, 1.001], stakes)
    )
    assert np.isnan(below).all()
    assert 0 < above[1] < 1e-4 * above[0]


@pytest.mark.parametrize("n_s", [0.5, 1])
def test_evolving_capitals(n_s):
    who = [ma.Classical(64, 1), ma.WithWealth(ma.Classical(int(64 * n_s), 1))]
    measured = []
    least = []
    survivors = []
    for seed in range(40):
        sim = mg.Simulation(who, market=mg.Market(), states=64, seed=seed, **RANDOM_STATES)
        sim.run(60_000)
        measured.append(sim.run(20_000).predictability)
        survivors.append(np.mean(sim.cohorts[1].stakes > 1e-3))
        producers, speculators = (2.0 * cohort.tables[:, 0] - 1 for cohort in sim.cohorts)
        _, residual = optimize.nnls(speculators.T, -producers.sum(axis=0))
        least.append(residual**2 / (4 * 64 * sim.game.n))
    solution = theory.evolving_capitals_solution(n_s)
    assert errors_from(measured, solution.predictability) < 4
    assert errors_from(survivors, solution.surviving_fraction) < 4
    assert errors_from(measured, 1 / (4 * (1 + n_s))) > 4  # It is that of the producers alone.
    assert np.corrcoef(measured, least)[0, 1] > 0.99  # Each run finds its own tables' minimum.


def test_the_capitals_solution_ends_at_two_speculators_for_each_state():
    solution = theory.evolving_capitals_solution([1, 2, 2.1], producers=3)
    assert_allclose(solution, [[3 / 32, 0, np.nan], [0.5, 0.5, np.nan]])


@pytest.mark.parametrize("persistence", [0.2, 0.5, 0.7])
def test_forecasting_gain(persistence):
    gains = []
    for seed in range(50):
        repeats = np.random.default_rng(seed).random(7000) < persistence
        market = mg.Market(impact=0, outside=np.where(repeats, 1, -1).cumprod())
        sim = mg.Simulation(
            ma.Classical(101), market=market, payoff="majority", memory=1, seed=seed
        )
        sim.run(2000)
        gains.append(sim.run(5000).cohort_reward[0])
    assert errors_from(gains, theory.forecasting_gain(persistence)) < 4
    assert stats.sem(gains) < 0.01


def test_bad_input_is_refused():
    for call, cause in [
        (lambda: theory.unequal_stakes_solution(1, []), "at least one stake"),
        (lambda: theory.unequal_stakes_solution(1, [1, -1]), "stakes must be"),
        (lambda: theory.evolving_capitals_solution(0), "speculators must be"),
        (lambda: theory.forecasting_gain(1.5), "persistence must be"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def waste_under_selection(seed, choose, memory=3, generations=40):
    """The waste in each generation, after which half of 20 chosen agents are replaced."""
    rng = np.random.default_rng(seed)
    sim = mg.Simulation(ma.Classical(101), memory=memory, seed=seed)
    wastes = []
    for _ in range(generations):
        trace = sim.record(2000)
        wastes.append(np.mean((trace.attendance - 50.5) ** 2) / 101)
        chosen = choose(analysis.agent_wins(trace, sim.game), rng)
        agents = sim.population()[0].renewed(chosen[rng.random(20) < 0.5])
        sim = mg.Simulation(agents, memory=memory, state=sim.state, seed=int(rng.integers(2**32)))
    return wastes


def poorest(wins, rng):
    return np.argsort(wins)[:20]


def anyone(wins, rng):
    return rng.permutation(len(wins))[:20]


def test_replacing_the_poorest_agents_wastes_less_than_replacing_any():
    selected, control = (
        np.array([waste_under_selection(seed, choose) for seed in range(6)])
        for choose in (poorest, anyone)
    )
    late = selected[:, -10:].mean(axis=1)
    for higher in selected[:, 0], control[:, -10:].mean(axis=1):
        assert higher.mean() - late.mean() > 4 * np.hypot(stats.sem(higher), stats.sem(late))
