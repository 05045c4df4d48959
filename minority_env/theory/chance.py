"""The benchmark: what a game's measures are when every agent flips a coin."""

from scipy.special import betainc

from minority_env.game.rules import Game


def coin_flip(game: Game) -> dict[str, float]:
    """The expected measures, by their names in `Statistics`. The attendance is binomial."""
    n, mean = game.n, game.n / 2
    within_capacity = float(betainc(n - game.capacity, game.capacity + 1, 0.5))
    bias = (mean - game.threshold) ** 2 / n
    return {
        "winner_predictability": (2 * within_capacity - 1) ** 2 if bias else 0.0,
        "predictability": bias,
        "waste": 0.25 + bias,
        "volatility": 0.25 + (mean - game.capacity) ** 2 / n,
        "variance": 0.25,
        "mean_attendance": mean,
    }
