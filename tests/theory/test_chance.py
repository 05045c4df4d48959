import itertools

import numpy as np
import pytest

import minority_env as mg
from minority_env import theory


@pytest.mark.parametrize(("n", "capacity"), [(7, None), (8, 4), (9, 0), (10, 7)])
def test_coin_flipping_is_the_mean_over_every_way_that_the_coins_can_fall(n, capacity):
    game = mg.Game(n, capacity=capacity)
    attendance = np.sum(list(itertools.product((0, 1), repeat=n)), axis=1)
    excess = attendance - game.capacity
    assert theory.coin_flip(game) == pytest.approx(
        {
            "winner_predictability": np.where(excess <= 0, 1, -1).mean() ** 2,
            "predictability": (excess - 0.5).mean() ** 2 / n,
            "waste": ((excess - 0.5) ** 2).mean() / n,
            "volatility": (excess**2).mean() / n,
            "variance": attendance.var() / n,
            "mean_attendance": attendance.mean(),
        }
    )


def test_a_schedule_averages_over_its_capacities():
    moving = theory.coin_flip(mg.Game(10, capacity=mg.Schedule([2, 7, 7])))
    fixed = [theory.coin_flip(mg.Game(10, capacity=capacity)) for capacity in (2, 7, 7)]
    for name in "waste", "volatility":
        assert moving[name] == pytest.approx(np.mean([each[name] for each in fixed]))
    assert np.isnan([moving["predictability"], moving["winner_predictability"]]).all()


@pytest.mark.parametrize("abstain", [False, True])
@pytest.mark.parametrize("resources", [3, [3, 1, 0]])
def test_resources_average_over_every_way_that_the_dice_can_fall(resources, abstain):
    n = 5
    actions = np.array(list(itertools.product(range(3 + abstain), repeat=n)))
    attendance = (actions[:, :, None] == np.arange(3)).sum(axis=1)
    if resources == 3:
        excess = offset = attendance - attendance.mean(axis=1, keepdims=True)
    else:
        excess, offset = attendance - resources, attendance - resources - 0.5
    found = theory.coin_flip(mg.Game(n, resources=resources, abstain=abstain))
    expected = {
        "winner_predictability": 0 if resources == 3 else np.nan,
        "predictability": (offset.mean(axis=0) ** 2).sum() / (2 * n),
        "waste": (offset**2).mean(axis=0).sum() / (2 * n),
        "volatility": (excess**2).mean(axis=0) / n,
        "variance": attendance.var(axis=0) / n,
        "mean_attendance": attendance.mean(axis=0),
        "utilization": (attendance > 0).mean(),
    }
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, atol=1e-12)


@pytest.mark.parametrize(("n", "expected"), [(7, 0), (4, (6 / 16) ** 2)])
def test_under_the_share_payoff_the_capacity_only_settles_a_tie(n, expected):
    found = theory.coin_flip(mg.Game(n, capacity=0, payoff="share"))
    assert found["winner_predictability"] == pytest.approx(expected)
