"""The closed forms of Wong, Lim and Gao (NeurIPS 2004), against direct sums and their limits."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import minority_env as mg
from minority_agents import DiverseBias
from minority_env import theory

N = 127
COUNTS = np.arange(40)


def diversity_at(delta, n=N):
    return 2 * n / (math.pi * delta**2)


def step_moments(only_x, only_y, both):
    """E[XY] and E[XY (X^2 + Y^2) / 2], summed over three independent counts with these weights."""
    a, b, shared = np.meshgrid(COUNTS, COUNTS, COUNTS, indexing="ij")
    x, y, weight = a + shared, b + shared, only_x[a] * only_y[b] * both[shared]
    return np.array([(weight * x * y).sum(), (weight * x * y * (x**2 + y**2) / 2).sum()])


def poisson(mean):
    return stats.poisson.pmf(COUNTS, mean)


def no_wait_moments(delta):
    return step_moments(poisson(3 * delta / 8), poisson(3 * delta / 8), poisson(delta / 8))


def one_wait_moments(delta):
    """The paper's Table 1: somebody switches on the step PQ, and nobody in 1, 2, ... waits."""
    others_on_arrival = np.where(COUNTS > 0, 1, 1 - poisson(delta / 8)[0])
    cumulative = poisson(delta / 4) * others_on_arrival
    all_waits_empty = sum(math.exp(-waits * delta / 2) for waits in range(1, 5000))
    return all_waits_empty * step_moments(cumulative, poisson(3 * delta / 8), poisson(delta / 8))


def equation_7(mean_square):
    return (14 * 4 * mean_square - 8) / (192 * N)


def test_step_size():
    assert theory.step_size(N, 1023 / N) == pytest.approx(N * math.sqrt(2 / (math.pi * 1023)))


@pytest.mark.parametrize("memory", [1, 2, 5])
@pytest.mark.parametrize("diversity", [1e-6, 1e-3, 0.008, 0.0081, 0.05, 1])
def test_scaling_factor_is_its_series(diversity, memory):
    states, j = 2**memory, np.arange(1, 10_000)
    series = (np.exp(-(np.pi**3) * j**2 * diversity) / (np.pi * j) ** 2).sum()
    expected = (1 - 1 / (4 * states)) / 3 + (1 - 1 / states) * series
    assert theory.scaling_factor(diversity, memory) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("memory", [1, 2])
@pytest.mark.parametrize("diversity", [0.002, 0.01, 0.1])
def test_scaling_variance_is_that_of_gaussian_starts_caught_by_equal_steps(diversity, memory):
    # Eq. 3: each state's A sqrt(n) ends up hopping across zero, by this step.
    step, samples = math.sqrt(2 / (math.pi * diversity)), 100_000
    above = np.random.default_rng(0).standard_normal((samples, 2**memory)) % step
    variances = np.hstack([above, above - step]).var(axis=1) / 4
    expected = pytest.approx(variances.mean(), abs=4 * variances.std() / math.sqrt(samples))
    assert theory.scaling_variance(diversity, memory) == expected


@pytest.mark.parametrize("delta", [0.02, 0.5, 3, 12])
def test_kinetic_variance_is_the_poisson_sum(delta):
    weight, square = no_wait_moments(delta)
    assert theory.kinetic_variance(N, diversity_at(delta)) == pytest.approx(
        equation_7(square / weight), rel=1e-10
    )


@pytest.mark.parametrize("delta", [0.02, 0.5, 3, 12])
def test_one_wait_variance_is_the_poisson_sum(delta):
    corner, waited, c = no_wait_moments(delta), one_wait_moments(delta), delta / 8
    equation_10 = math.exp(-4 * c) * (12 * c**2 + c) - math.exp(-7 * c) * (4 * c**2 + c)
    assert waited[0] == pytest.approx(equation_10 / (1 - math.exp(-4 * c)))
    arm = corner + waited
    assert theory.one_wait_variance(N, diversity_at(delta)) == pytest.approx(
        equation_7(3 / 4 * arm[1] / arm[0] + 1 / 4 * corner[1] / corner[0]), rel=1e-10
    )


def test_limits():
    assert theory.scaling_variance(4) == pytest.approx(7 / (48 * math.pi * 4))
    assert theory.kinetic_variance(1e16, 4) == pytest.approx(7 / (48 * math.pi * 4))
    assert theory.one_wait_variance(1e16, 4) == pytest.approx(7 / (48 * math.pi * 4))
    assert theory.kinetic_variance(N, 1e18) * N == pytest.approx(0.25)
    assert theory.one_wait_variance(N, 1e18) * N == pytest.approx(0.3375)


@pytest.mark.slow
def test_many_waits_tends_to_the_papers_simulated_limit():
    # The paper gives 0.43, so its rounding is up to 0.005.
    mean, error = theory.many_waits_variance(N, diversity_at(0.002), samples=2048)
    assert abs(mean * N - 0.43) < 4 * error * N + 0.005


@pytest.mark.parametrize("diversity", [0.01, 1])
@pytest.mark.slow
def test_many_waits_tends_to_the_scaling_law(diversity):
    mean, error = theory.many_waits_variance(10**8 - 1, diversity, samples=20_000)
    assert abs(mean - theory.scaling_variance(diversity)) < 4 * error < 0.02 * mean


@pytest.mark.slow
def test_many_waits_meets_the_game():
    n, draws = 2047, 2**23 - 1
    sims = (mg.Simulation(DiverseBias(n, draws=draws), memory=1, seed=s) for s in range(1024))
    played = [mg.find_attractor(sim, actions=False).variance for sim in sims]
    mean, error = theory.many_waits_variance(n, draws / n, samples=8192)
    assert abs(mean - np.mean(played)) < 4 * math.hypot(error, stats.sem(played)) < 0.15 * mean


def test_many_waits_follows_its_seed():
    first, again, other = (theory.many_waits_variance(N, 100, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@given(n=st.integers(1, 10**8), diversity=st.floats(1e-18, 1e18))
def test_closed_forms_are_finite_and_in_order(n, diversity):
    assert 7 / 24 <= theory.scaling_factor(diversity) + 1e-15 <= 3 / 8 + 1e-14
    kinetic = theory.kinetic_variance(n, diversity)
    assert kinetic * (1 + 1e-12) >= max(0.25 / n, 7 / (48 * math.pi * diversity))
    assert 0.98 < theory.one_wait_variance(n, diversity) / kinetic < 1.3501


def test_arrays_broadcast_and_numbers_stay_numbers():
    table = theory.one_wait_variance([[127], [511]], [1, 10, 100])
    assert table[1, 2] == theory.one_wait_variance(511, 100)
    assert theory.scaling_variance([[1, 2]]).shape == (1, 2)
    assert isinstance(theory.scaling_variance(1), float)


@pytest.mark.parametrize("bad", [0, -1, math.nan, math.inf, [1, 0], "1", None])
def test_a_bad_diversity_is_refused(bad):
    for call in (
        lambda: theory.scaling_variance(bad),
        lambda: theory.kinetic_variance(N, bad),
        lambda: theory.one_wait_variance(N, bad),
        lambda: theory.many_waits_variance(N, bad),
    ):
        with pytest.raises((ValueError, TypeError), match="diversity"):
            call()


def test_other_bad_settings_are_refused():
    with pytest.raises(ValueError, match="memory"):
        theory.scaling_factor(1, memory=0)
    with pytest.raises(ValueError, match="odd"):
        theory.many_waits_variance(128, 1)
    with pytest.raises(ValueError, match="samples"):
        theory.many_waits_variance(N, 1, samples=1)


@pytest.mark.slow
def test_a_large_game_follows_the_scaling_law_at_memory_two():
    policy = DiverseBias(65_535, diversity=0.25)
    sims = (mg.Simulation(policy, memory=2, seed=seed) for seed in range(300))
    variances = np.array([mg.find_attractor(sim, actions=False).variance for sim in sims])
    error = variances.std(ddof=1) / math.sqrt(len(variances))
    # Kinetic sampling adds a fraction of about 7 / Delta, here 1.7%.
    allowed = 4 * error + 7 / theory.step_size(policy.n, 0.25) * variances.mean()
    assert abs(variances.mean() - theory.scaling_variance(0.25, memory=2)) < allowed
    assert allowed < 0.25 * variances.mean()
    assert variances.mean() - theory.scaling_variance(0.25, memory=1) > 4 * error
