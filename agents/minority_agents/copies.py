"""Turns the blocks in which cohorts keep their tables into plain arrays for users to read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._support.arrays import read_only


def by_agent(blocks: lanes.Blocks, n: int) -> NDArray[Any]:
    """Return a read-only copy of `blocks` with its `n` agents along the first axis."""
    return read_only(np.moveaxis(lanes.from_blocks(blocks, n), -1, 0).copy())


def as_scores(lead: lanes.Blocks, n: int) -> NDArray[np.float64]:
    """Return side 1's `lead` as a score for each side, along a new last axis. Side 0's is 0."""
    leads = by_agent(lead, n)
    return read_only(np.stack([np.zeros_like(leads), leads], axis=-1))
