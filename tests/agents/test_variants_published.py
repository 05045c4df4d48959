"""The standard variants against their exact solution, and against coin flipping.

Values are in the literature's convention, where actions are +1 and -1: four times ours.
"""

import math

import numpy as np
import pytest

import minority_env as mg
from examples.variants.steady_state import measure
from minority_agents import Classical
from minority_env import theory

RUNS, VISITS = 16, 500
TO_LITERATURE = np.array([4, 4, 1])  # volatility, predictability, frozen fraction
PRECISION = 0.15, 0.6, 0.3  # of those: near alpha_c the predictability is small beside its noise


def settled(policy, memory, history="random", runs=RUNS, visits=VISITS):
    for seed in range(runs):
        sim = mg.Simulation(policy, memory=memory, payoff="linear", history=history, seed=seed)
        sim.run(visits * sim.game.states)
        yield sim


def steady_states(policy, memory, runs=RUNS, visits=VISITS):
    """(runs, 3), in the literature's convention."""
    sims = settled(policy, memory, runs=runs, visits=visits)
    return [list(measure(sim, sim.rounds).values()) for sim in sims] * TO_LITERATURE


def volatilities(policy, memory, history="random"):
    """The first column of `steady_states`, which takes far less time than the last."""
    sims = settled(policy, memory, history)
    return 4 * np.array([sim.run(sim.rounds).waste for sim in sims])


def four_errors(samples):
    return 4 * np.std(samples, axis=0, ddof=1) / math.sqrt(len(samples))


def assert_meets(samples, expected, their_four_errors=0.0, precision=0.2):
    """Assert that the mean is within four standard errors of `expected`.

    Those four may come to at most `precision` times the value, or else noise alone would pass.
    """
    allowed = np.hypot(four_errors(samples), their_four_errors)
    np.testing.assert_array_less(abs(np.mean(samples, axis=0) - expected), allowed)
    np.testing.assert_array_less(allowed, np.multiply(precision, expected))


@pytest.mark.parametrize(
    ("n", "exact"),
    [(513, (0.167, 0.028, 0.590)), (257, (0.345, 0.148, 0.431)), (129, (0.552, 0.278, 0.242))],
)
def test_the_exact_solution_has_its_known_values(n, exact):
    assert theory.replica_solution(256 / n) * TO_LITERATURE == pytest.approx(exact, abs=0.001)


@pytest.mark.parametrize("n", [257, 129, 65])
@pytest.mark.slow
def test_long_runs_meet_the_exact_solution(n):
    # Agents freeze slowly: at alpha = 0.5, 500 visits leave the fraction 0.01 short of its limit.
    samples = steady_states(Classical(n), 7, visits=2000)
    assert_meets(samples, theory.replica_solution(128 / n) * TO_LITERATURE, precision=PRECISION)


@pytest.mark.slow
def test_real_history_lowers_the_volatility():
    real, random = (volatilities(Classical(129), 8, history) for history in ("real", "random"))
    assert_meets(random, 4 * theory.replica_solution(256 / 129).volatility)
    # A seed gives the same tables under either history, so the runs pair up.
    assert np.mean(random - real) > four_errors(random - real)


@pytest.mark.parametrize("gamma", [1, 100])
@pytest.mark.slow
def test_temperature_does_not_matter_above_the_transition(gamma):
    thermal = volatilities(Classical(63, inverse_temperature=gamma), 6)
    greedy = volatilities(Classical(63), 6)
    assert_meets(thermal, greedy.mean(), four_errors(greedy))


@pytest.mark.slow
def test_below_the_transition_hot_agents_beat_coin_flipping_and_cold_ones_herd():
    hot, cold = (volatilities(Classical(319, inverse_temperature=each), 5) for each in (0.1, 100))
    assert hot.mean() + four_errors(hot) < 1 < cold.mean() - four_errors(cold)


@pytest.mark.slow
def test_full_market_impact_freezes_the_agents_and_lowers_the_volatility():
    volatility, predictability, frozen = steady_states(Classical(257, impact=1), 8, runs=8).T
    assert frozen.mean() > 0.97
    # Frozen agents answer a state alike each time, so the state explains the whole attendance.
    assert_meets(predictability, volatility.mean(), precision=0.25)
    without_impact = 4 * theory.replica_solution(256 / 257).volatility
    assert volatility.mean() + four_errors(volatility) < without_impact
