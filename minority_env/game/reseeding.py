"""Gives copies of a cohort random draws of their own."""

import copy
import random
from typing import TypeVar

import numpy as np

Copied = TypeVar("Copied")


def copy_with_new_seeds(cohort: Copied, rng: np.random.Generator) -> Copied:
    """Return a deep copy whose generators are seeded from `rng`, or all copies would draw alike."""
    copied_parts: dict[int, object] = {}
    copied = copy.deepcopy(cohort, copied_parts)
    for part in copied_parts.values():
        if isinstance(part, np.random.Generator):
            part.bit_generator.state = type(part.bit_generator)(_draw_seed(rng)).state
        elif isinstance(part, np.random.RandomState | random.Random):
            part.seed(_draw_seed(rng))
        elif hasattr(type(part), "manual_seed"):  # It is one of PyTorch's.
            part.manual_seed(_draw_seed(rng))  # type: ignore[attr-defined]
    return copied


def side_stream(rng: np.random.Generator) -> np.random.Generator:
    """Return an independent generator that follows from the state of `rng`, and leave that as is.

    `rng.spawn` would not do: it goes by the seed that `rng` was made with, and a game that is
    seeded again only sets the state.
    """
    return np.random.default_rng(copy.deepcopy(rng).integers(2**63))


def _draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))
