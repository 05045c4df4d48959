"""Draws the action that an agent switches to."""

import numpy as np

from minority_env import compiled


@compiled
def another_action(current: int, actions: int, rng: np.random.Generator) -> int:
    """Draw one of this many `actions` at random, but never the `current` one."""
    other = int(rng.random() * (actions - 1))
    if other >= current:
        other += 1
    return other
