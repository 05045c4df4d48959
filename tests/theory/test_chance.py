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
