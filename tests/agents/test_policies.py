"""The bundled policies' own settings, and the values that their papers publish."""

import dataclasses
import math

import numpy as np
import pytest
from scipy import stats

import minority_env as mg
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning, mixed_population
from minority_env.testing import check_policy

RAMP = np.linspace(0.1, 0.9, 70)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "payoff"),
    [
        (Classical(70), "sign"),
        (Classical(70, 3), "sign"),
        (Classical(70), "linear"),
        (Classical(70, inverse_temperature=0.5), "linear"),
        (Classical(70, 3, impact=RAMP), "linear"),
        (DiverseBias(70, draws=1001), "sign"),
        (QLearning(70), "sign"),
        (QLearning(70, alpha=1, gamma=0, epsilon=0.4), "sign"),
        (QLearning(70, RAMP, RAMP, RAMP), "linear"),
        (QLearning(70, temperature=RAMP), "sign"),
        (CoinFlip(70), "sign"),
    ],
)
def test_the_contract(policy, payoff):
    check_policy(policy, payoff=payoff)


def test_policies_are_registered():
    found = {name: mg.policy_class(name) for name in mg.policy_names()}
    assert found.items() >= {
        ("classical", Classical),
        ("coin-flip", CoinFlip),
        ("diverse-bias", DiverseBias),
        ("q-learning", QLearning),
    }


def test_policies_are_immutable_values():
    rates = RAMP.copy()
    policy = QLearning(70, alpha=rates)
    rates[:] = 1
    assert {policy} == {QLearning(70, alpha=list(RAMP), epsilon=0.01)}
    with pytest.raises(dataclasses.FrozenInstanceError):
        policy.gamma = 0.5


@pytest.mark.parametrize(
    ("n", "f_c", "classical"),
    [(301, 0.7, 210), (301, 0, 0), (301, 1, 301), (100, 0.29, 29), (301, 223 / 301, 223)],
)
def test_mixed_population_rounds_the_classical_share_down(n, f_c, classical):
    assert mixed_population(n, f_c) == [Classical(classical), QLearning(n - classical)]


@pytest.mark.parametrize(("diversity", "draws"), [(0, 1), (1, 127), (0.1, 13), (8.05, 1023)])
def test_diversity_is_rounded_to_an_odd_draw_count(diversity, draws):
    assert DiverseBias(127, diversity=diversity) == DiverseBias(127, draws=draws)


@pytest.mark.parametrize("draws", [1, 6, 1023, 2**40 - 1, 2**40])
def test_a_bias_is_a_sum_of_fair_draws(draws):
    n = 20_001
    scores = mg.Simulation(DiverseBias(n, 3, draws=draws), memory=1, seed=0).cohorts[0].scores
    assert (scores[:, 2] == 0).all()
    assert (scores[:, :2] % 2 == draws % 2).all()
    biases = scores[:, :2] / math.sqrt(draws)
    assert abs(biases.mean()) < 5 / math.sqrt(2 * n)
    assert abs((biases**2).mean() - 1) < 5 * math.sqrt(2 / (2 * n))
    assert abs(biases.prod(axis=1).mean()) < 5 / math.sqrt(n)


def test_coin_flipping_has_a_variance_of_a_quarter():
    rounds = 1_000_000
    variance = mg.Simulation(CoinFlip(301), seed=0).run(rounds).variance
    assert abs(variance - 0.25) < 5 * 0.25 * math.sqrt(2 / rounds)


# Means over 100 runs of 2e7 + 2e6 rounds, from the data that Zhang et al. publish for Fig. 1 at
# github.com/Jiqiang-Zhang/Minority_Game: the whole population, the classical agents, the learners.
PUBLISHED = {
    0.0: (0.0095223,),
    0.3: (0.0062759, 1.0743612, 0.4702764),
    0.6: (0.0039146, 1.9825937, 2.9531883),
    0.9: (1.5693320, 2.0669225, 2.2600457),
}


@pytest.mark.slow
@pytest.mark.parametrize("f_c", PUBLISHED)
def test_the_authors_volatilities(f_c):
    # Only near the transition does the game need the paper's whole burn-in to settle.
    runs, burn_in = 8, 20_000_000 if f_c == 0.6 else 3_000_000
    measured = []
    for seed in range(runs):
        sim = mg.Simulation(mixed_population(301, f_c), seed=seed)
        sim.run(burn_in)
        result = sim.run(1_000_000)
        measured.append([result.volatility, *result.cohort_volatility])
    # The authors' mean has an error too, from the same spread over their 100 runs.
    errors = np.std(measured, axis=0, ddof=1) * math.sqrt(1 / runs + 1 / 100)
    allowed = stats.t.isf(0.0005, runs - 1) * errors
    for column, published in enumerate(PUBLISHED[f_c]):
        assert abs(np.mean(measured, axis=0)[column] - published) < allowed[column]
