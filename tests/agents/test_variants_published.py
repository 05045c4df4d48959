"""The standard variants against their exact solution, and this project's second implementation.

Values are in the literature's convention, where actions are +1 and -1: four times ours. The
simulation had 256 states and 16 runs, each with 500 rounds a state of burn-in and as many measured.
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


def assert_meets(samples, expected, their_error=None, last_digit=0.0, precision=0.2):
    """Within four standard errors. Theirs, if not stated, is our spread over their 16 runs.

    Those four may come to at most `precision` times the value, or else noise alone would pass.
    """
    spread = np.std(samples, axis=0, ddof=1)
    theirs = spread / math.sqrt(RUNS) if their_error is None else np.array(their_error)
    allowed = 4 * np.hypot(spread / math.sqrt(len(samples)), theirs) + last_digit / 2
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
    assert_meets(
        samples,
        theory.replica_solution(128 / n) * TO_LITERATURE,
        their_error=0,
        precision=PRECISION,
    )


@pytest.mark.parametrize(
    ("n", "simulated", "errors"),
    [
        (513, (0.173, 0.032, 0.581), (0.002, 0.003, 0.005)),
        (257, (0.353, 0.155, 0.428), (0.005, 0.007, 0.006)),
        (129, (0.547, 0.273, 0.237), (0.010, 0.009, 0.009)),
    ],
)
@pytest.mark.slow
def test_runs_of_the_same_length_meet_the_second_implementation(n, simulated, errors):
    assert_meets(steady_states(Classical(n), 8), simulated, errors, precision=PRECISION)


@pytest.mark.slow
def test_real_history_lowers_the_volatility():
    real, random = (volatilities(Classical(129), 8, history) for history in ("real", "random"))
    assert_meets(real, 0.478)
    assert_meets(random, 0.542)
    # A seed gives the same tables under either history, so the runs pair up.
    assert np.mean(random - real) > 4 * np.std(random - real, ddof=1) / math.sqrt(RUNS)


@pytest.mark.parametrize("gamma", [1, 100])
@pytest.mark.slow
def test_temperature_does_not_matter_above_the_transition(gamma):
    thermal = volatilities(Classical(63, inverse_temperature=gamma), 6)
    assert_meets(thermal, volatilities(Classical(63), 6).mean())


@pytest.mark.parametrize(("gamma", "expected"), [(0.1, 0.46), (100, 2.98)])
@pytest.mark.slow
def test_temperature_matters_below_the_transition(gamma, expected):
    samples = volatilities(Classical(319, inverse_temperature=gamma), 5)
    assert_meets(samples, expected, last_digit=0.01)


@pytest.mark.slow
def test_full_market_impact_reaches_a_nash_equilibrium():
    samples = steady_states(Classical(257, impact=1), 8, runs=8)
    assert_meets(samples[:, :2], (0.236, 0.233), precision=0.25)
    assert_meets(samples[:, 2], 0.99, last_digit=0.01)


@pytest.mark.slow
def test_el_farol_fills_the_bar():
    attendances = []
    for seed in range(64):
        sim = mg.Simulation(Classical(100), capacity=60, memory=4, payoff="linear", seed=seed)
        sim.run(8000)
        attendances.append(sim.run(8000).mean_attendance)
    assert_meets(attendances, 59.57, their_error=0.04, precision=0.01)
