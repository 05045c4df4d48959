"""Drawing one of several actions."""

import math

import numpy as np
from numpy.typing import NDArray

from minority_env import compiled


@compiled
def pick(weights: NDArray[np.float64], rng: np.random.Generator) -> int:
    """An action in proportion to its positive weight, or any action alike if none has one."""
    total, reached, action = 0.0, 0.0, 0
    for weight in weights:
        total += max(weight, 0.0)
    if total == 0:
        return int(rng.random() * len(weights))
    draw = rng.random() * total
    for weight in weights[:-1]:
        reached += max(weight, 0.0)
        action += reached <= draw
    return action


@compiled
def softmax(scores: NDArray[np.float64], rate: float, chances: NDArray[np.float64]) -> None:
    """Fill `chances` in proportion to exp(rate * scores), without overflow."""
    best, total = -math.inf, 0.0
    for score in scores:
        best = max(best, score)
    for action in range(len(scores)):
        chances[action] = math.exp(rate * (scores[action] - best))
        total += chances[action]
    for action in range(len(scores)):
        chances[action] /= total
