import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from minority_env import analysis

GRID = np.linspace(0.6, 0.9, 16)


def crossings(rng, runs):
    """Runs that each jump from 0 to 1 at a point of their own, 0.76 on average."""
    return 1.0 * (GRID[:, None] > rng.normal(0.76, 0.03, (len(GRID), runs)))


def test_binder_cumulant_by_hand():
    samples = [[3, 3, 3, 3], [0, 0, 0, 7], [1, 2, np.nan, np.nan], [np.nan] * 4, [0] * 4]
    expected = [2 / 3, 1 - 4 / 3, 1 - 8.5 / (3 * 2.5**2), np.nan, np.nan]
    np.testing.assert_allclose(analysis.binder_cumulant(samples), expected)
    np.testing.assert_allclose(analysis.binder_cumulant(np.transpose(samples), axis=0), expected)


def test_binder_cumulant_of_a_gaussian_is_zero():
    quantiles = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    assert analysis.binder_cumulant(quantiles) == pytest.approx(0, abs=1e-3)


@given(st.lists(st.floats(0.001, 10), min_size=1), st.sampled_from([1e-150, 1, 1e150]))
def test_binder_cumulant_is_equation_10_in_any_unit(samples, unit):
    x = np.array(samples)
    expected = 1 - np.mean(x**4) / (3 * np.mean(x**2) ** 2)
    expected = expected if len(x) > 1 else np.nan
    assert analysis.binder_cumulant(x * unit) == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_density_is_a_mean_of_gaussians():
    points = np.linspace(-3, 8, 12).reshape(3, 4)
    expected = (stats.norm.pdf(points, 0, 0.5) + stats.norm.pdf(points, 4, 0.5)) / 2
    np.testing.assert_allclose(analysis.density([0, np.nan, 4], points, bandwidth=0.5), expected)
    scott = np.std([0, 4], ddof=1) * 2**-0.2
    np.testing.assert_allclose(analysis.density([0, 4], 1), analysis.density([0, 4], 1, scott))


def test_transition_point_by_hand():
    # A quarter cross about 0.5, a quarter about 1.5 and half about 3.
    samples = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 1]])
    found = analysis.transition_point([0, 1, 2, 4], samples, 0.5)
    assert found.point == 2
    assert found.low < 2 < found.high
    assert analysis.transition_point([4, 2, 1, 0], 1 - samples[::-1], 0.5) == found


def test_a_clean_jump_is_known_only_to_within_its_grid_step():
    samples = [[0, 0], [0, 0], [np.nan, np.nan], [1, 1]]
    assert analysis.transition_point([0, 1, 2, 3], samples, 0.5) == (2, 1, 3)


def test_single_runs_give_no_interval():
    point, *interval = analysis.transition_point([0, 1], [[0], [1]], 0.5)
    assert point == 0.5
    assert np.isnan(interval).all()


@pytest.mark.slow
def test_the_estimate_is_unbiased_and_its_interval_covers_as_stated():
    rng, trials = np.random.default_rng(0), 600
    found = [
        analysis.transition_point(GRID, crossings(rng, 20), 0.5, confidence=0.9, resamples=400)
        for _ in range(trials)
    ]
    point, low, high = np.transpose(found)
    assert abs(point.mean() - 0.76) < 4 * stats.sem(point)
    covered = np.mean((low <= 0.76 + 1e-9) & (high >= 0.76 - 1e-9))
    assert abs(covered - 0.9) < 4 * np.sqrt(0.9 * 0.1 / trials)


@given(st.integers(0, 10_000), st.integers(2, 6), st.floats(0, 1))
def test_any_outcomes_give_a_point_on_the_grid_or_a_reason(seed, runs, noise):
    rng = np.random.default_rng(seed)
    samples = abs(crossings(rng, runs) - (rng.random((len(GRID), runs)) < noise**3))
    if abs(samples[0].mean() - samples[-1].mean()) < 1:
        with pytest.raises(ValueError, match="span the transition"):
            analysis.transition_point(GRID, samples, 0.5)
    else:
        point, low, high = analysis.transition_point(GRID, samples, 0.5, resamples=500)
        assert GRID[0] <= low <= point <= high <= GRID[-1]


@pytest.mark.parametrize(
    ("measure", "arguments", "error", "cause"),
    [
        (analysis.binder_cumulant, (1.0,), ValueError, "each run"),
        (analysis.binder_cumulant, (["a"],), TypeError, "numbers"),
        (analysis.binder_cumulant, ([1, np.inf],), ValueError, "finite"),
        (analysis.density, ([1, 1], [0]), ValueError, "two different"),
        (analysis.density, ([[1, 2]], [0]), ValueError, "shape"),
        (analysis.density, ([1, 2], [0], 0), ValueError, "bandwidth"),
        (analysis.transition_point, ([0, 1], [0, 1], 0.5), ValueError, "shapes"),
        (analysis.transition_point, ([1, 1], [[0], [1]], 0.5), ValueError, "different"),
        (analysis.transition_point, ([0, np.nan], [[0], [1]], 0.5), ValueError, "different"),
        (analysis.transition_point, ([0, 1], [[0], [1]], np.nan), ValueError, "threshold"),
    ],
)
def test_bad_arguments_are_refused(measure, arguments, error, cause):
    with pytest.raises(error, match=cause):
        measure(*arguments)


@pytest.mark.slow
def test_importing_the_measures_leaves_the_slow_libraries_out():
    check = "import sys, minority_env.analysis; print({'sklearn', 'scipy.stats'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
