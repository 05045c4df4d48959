"""The benchmark: what a game's measures are when every agent chooses at random."""

import math
from typing import Any

import numpy as np
from scipy.special import betainc

from minority_env.game.rules import Game
from minority_env.game.statistics import dimensions_of


def coin_flip(game: Game) -> dict[str, Any]:
    """The expected measures when every action is equally likely, so that attendance is binomial.

    They have the names and shapes that they have in the game's `Statistics`. A predictability is
    NaN where it has no closed form: if the capacity moves, since the state then hints at it, if a
    function decides who wins, or if the resources' capacities differ.
    On a graph it gives the waste alone.
    """
    if game.kind.has_stakes:
        raise ValueError(
            "a market's measures under coin flipping depend on the stakes, which the game does not "
            "know: simulate CoinFlip agents with the same stakes"
        )
    expected = _BY_KIND[game.kind.name](game)
    return {name: value for name, value in expected.items() if name in dimensions_of(game)}


def _on_graph(game: Game) -> dict[str, Any]:
    """Average the waste of each neighbourhood's game."""
    sizes, counts = np.unique(np.broadcast_to(game.group_sizes, game.n), return_counts=True)
    games = (Game(size, 1, resources=game.resources or 2, abstain=game.abstain) for size in sizes)
    wastes = [_resources(each)["waste"] for each in games]
    return {"waste": float(np.average(wastes, weights=counts))}


def _two_sides(game: Game) -> dict[str, Any]:
    n, excess = game.n, game.n / 2 - game.capacities
    bias = float(np.mean((excess - 0.5) ** 2)) / n
    fixed = np.ptp(excess) == 0
    most = n // 2 if game.payoff == "share" else game.capacity_at(0)  # with which side 1 wins
    edge = 0.0 if 2 * most + 1 == n else 2 * float(betainc(n - most, most + 1, 0.5)) - 1
    return {
        "winner_predictability": edge**2 if fixed and isinstance(game.payoff, str) else math.nan,
        "predictability": bias if fixed else math.nan,
        "waste": 0.25 + bias,
        "volatility": 0.25 + float(np.mean(excess**2)) / n,
        "variance": 0.25,
        "mean_attendance": n / 2,
    }


def _resources(game: Game) -> dict[str, Any]:
    n, chance = game.n, np.full(game.sides, 1 / game.actions)
    variance = chance * (1 - chance)
    if isinstance(game.resources, tuple):
        excess = n * chance - game.resources
        bias = float(np.sum((excess - 0.5) ** 2)) / (2 * n)
        waste, volatility = variance.sum() / 2 + bias, variance + excess**2 / n
    else:  # the target is an equal share of those who play
        bias, volatility = 0.0, chance * (1 - 1 / game.sides)
        waste = volatility.sum() / 2
    alike = np.ptp(game.resources or 0) == 0 and isinstance(game.payoff, str)
    return {
        "winner_predictability": 0.0 if alike else math.nan,
        "predictability": bias,
        "waste": float(waste),
        "volatility": volatility,
        "variance": variance,
        "mean_attendance": n * chance,
        "utilization": 1 - (1 - 1 / game.actions) ** n,
    }


_BY_KIND = {"two-sided": _two_sides, "resources": _resources, "graph": _on_graph}
