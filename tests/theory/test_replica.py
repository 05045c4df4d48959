import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from minority_env import theory


def test_critical_alpha_is_the_published_one():
    assert theory.critical_alpha() == pytest.approx(0.3374, abs=5e-5)


@pytest.mark.parametrize("z", [0.45, 0.8, 2, 5])
def test_solution_follows_from_gaussian_fields_clipped_at_the_frozen_agents(z):
    # An agent's mean choice is a standard Gaussian over z, clipped to +-1.
    frozen = 2 * stats.norm.sf(z)
    overlap = frozen + integrate.quad(lambda x: stats.norm.pdf(x) * (x / z) ** 2, -z, z)[0]
    alpha = z**2 * (1 + overlap)
    chi = (1 - frozen) / (alpha - 1 + frozen)
    h = (1 + overlap) / (2 * (1 + chi) ** 2)
    expected = (h + (1 - overlap) / 2) / 4, h / 4, frozen
    assert theory.replica_solution(alpha) == pytest.approx(expected, rel=1e-7)


def test_limits():
    assert theory.replica_solution(1e12) == pytest.approx((0.25, 0.125, 0), abs=1e-9)
    assert theory.replica_solution(theory.critical_alpha()).predictability == pytest.approx(0)


def test_there_is_no_solution_below_the_transition():
    solution = theory.replica_solution([[0.1, 0.337], [0.338, 2]])
    assert np.isnan(solution).tolist() == 3 * [[[True, True], [False, False]]]
    assert isinstance(theory.replica_solution(2).volatility, float)


@given(st.floats(0.3375, 1e18))
def test_measures_stay_in_range(alpha):
    volatility, predictability, frozen = theory.replica_solution(alpha)
    assert 0 < predictability < volatility <= 0.25
    assert 0 <= frozen < 2 / 3


@pytest.mark.parametrize("bad", [0, -1, math.nan, math.inf, [1, -1], "1"])
def test_a_bad_alpha_is_refused(bad):
    with pytest.raises((ValueError, TypeError), match="alpha"):
        theory.replica_solution(bad)
