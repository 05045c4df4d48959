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
