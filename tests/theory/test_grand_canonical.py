"""The closed form of the grand-canonical game."""

import numpy as np
import pytest
from scipy import stats

from minority_env.theory import grand_canonical_solution


@pytest.mark.parametrize(
    ("n_s", "n_p", "threshold"),
    [(1, 1, 0), (3, 1, 0), (5, 1, 0.1), (0.5, 3, 0), (2, 0.5, 0.3), (3, 9, 2)],
)
def test_it_is_the_fixed_point_of_its_equations(n_s, n_p, threshold):
    z, s, g = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000), 1.0, 1.0
    for _ in range(400):
        phi = np.clip(s * z - threshold / g, 0, 1)
        s = np.sqrt(n_p + n_s * np.mean(phi**2))
        # With a threshold and many speculators, larger steps overshoot and never settle.
        g += 0.05 * (1 - n_s * np.mean((phi > 0) & (phi < 1)) - g)
    predictable, unit = (s * g) ** 2, 4 * (n_s + n_p)
    waste = (predictable + n_s * np.mean(phi * (1 - phi))) / unit
    expected = waste, predictable / unit, phi.mean()
    assert grand_canonical_solution(n_s, n_p, threshold) == pytest.approx(expected, rel=1e-3)


def test_without_a_threshold_predictability_ends_at_a_critical_point():
    before, after = grand_canonical_solution([4.14, 4.15]).predictability
    assert 0 < before < 1e-6
    assert np.isnan(after)


@pytest.mark.parametrize("threshold", [1e-9, 1, 1e6])
def test_a_threshold_keeps_every_market_predictable(threshold):
    sizes = np.geomspace(1e-3, 1e3, 4)
    waste, predictability, active = grand_canonical_solution(sizes, sizes[:, None], threshold)
    assert ((predictability > 0) & (predictability <= waste)).all()
    assert ((active >= 0) & (active <= 0.5)).all()


@pytest.mark.parametrize("arguments", [(0,), (1, 1e4), (1, 1, -0.1), (np.nan,)])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match="must be in"):
        grand_canonical_solution(*arguments)
