"""The closed form of the grand-canonical game."""

import numpy as np
import pytest
from scipy import stats

from minority_env.theory import grand_canonical_solution


@pytest.mark.parametrize(
    ("speculators", "threshold", "predictable", "active"),
    [  # H / P and active speculators / P, from this project's second implementation
        (1, 0, "0.608", 0.334),
        (2, 0, "0.29649", 0.70045),  # by quadrature: that prints 0.297 and 0.701
        (3, 0, "0.088", 1.090),
        (4, 0, "0.0015", 1.495),
        (5, 0.1, "0.0211", 0.725),
    ],
)
def test_known_values(speculators, threshold, predictable, active):
    solution = grand_canonical_solution(speculators, threshold=threshold)
    per_state = 4 * (speculators + 1) * solution.predictability
    assert per_state == pytest.approx(float(predictable), abs=0.5 * 10.0 ** (2 - len(predictable)))
    assert speculators * solution.active_fraction == pytest.approx(active, abs=0.0005)


@pytest.mark.parametrize(("n_s", "n_p", "threshold"), [(0.5, 3, 0), (2, 0.5, 0.3), (3, 9, 2)])
def test_it_is_the_fixed_point_of_its_equations(n_s, n_p, threshold):
    z, s, g = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000), 1.0, 1.0
    for _ in range(100):
        phi = np.clip(s * z - threshold / g, 0, 1)
        s = np.sqrt(n_p + n_s * np.mean(phi**2))
        g = (g + 1 - n_s * np.mean((phi > 0) & (phi < 1))) / 2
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
