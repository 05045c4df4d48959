"""The benchmark: what a game's measures are when every agent flips a coin."""

import math

import numpy as np
from scipy.special import betainc

from minority_env.game.rules import Game


def coin_flip(game: Game) -> dict[str, float]:
    """The expected measures, by their names in `Statistics`. The attendance is binomial.

    A predictability is NaN where it has no closed form: if the capacity moves, since the state then
    hints at it, and if a function decides who wins.
    """
    if game.resources is not None:
        raise ValueError("the coin-flip benchmark is for games with two sides and no abstaining")
    n, excess = game.n, game.n / 2 - game.capacities
    bias = float(np.mean((excess - 0.5) ** 2)) / n
    fixed = np.ptp(excess) == 0
    capacity = game.capacity_at(0)
    edge = 2 * float(betainc(n - capacity, capacity + 1, 0.5)) - 1 if bias else 0.0
    return {
        "winner_predictability": edge**2 if fixed and isinstance(game.payoff, str) else math.nan,
        "predictability": bias if fixed else math.nan,
        "waste": 0.25 + bias,
        "volatility": 0.25 + float(np.mean(excess**2)) / n,
        "variance": 0.25,
        "mean_attendance": n / 2,
    }
