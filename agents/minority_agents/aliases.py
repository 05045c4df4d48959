"""Gathers the types that the game passes to a cohort, and that a cohort returns."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env._support.arrays import Integers
from minority_env.game.kinds.roles import Actions
from minority_env.game.outcomes import AnyOutcome, State

__all__ = ["Actions", "AnyOutcome", "Integers", "State", "Words"]

Words: TypeAlias = NDArray[np.int64]
"""An array of `lanes.Word`s, each of which has a bit for each of 64 agents."""
