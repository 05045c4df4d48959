"""Compiled code draws from a borrowed generator what NumPy does, and leaves the same state."""

import numpy as np
import pytest

from learners import call_compiled
from minority_env import lanes


def draw(rng, reals, integers):
    for at in range(len(reals)):
        reals[at, 0], reals[at, 1] = rng.random(), rng.standard_exponential()
        integers[at, 0], integers[at, 1] = lanes.random_word(rng), rng.integers(0, 10)


@pytest.mark.slow
@pytest.mark.parametrize("source", [np.random.SFC64, np.random.PCG64, np.random.Philox])
def test_a_borrowed_generator_draws_what_numpy_does(source):
    ours, theirs = (
        (np.random.Generator(source(5)), np.zeros((999, 2)), np.zeros((999, 2), np.int64))
        for _ in range(2)
    )
    call_compiled(draw, *ours)
    draw(*theirs)
    np.testing.assert_array_equal(ours[1], theirs[1])
    np.testing.assert_array_equal(ours[2], theirs[2])
    np.testing.assert_equal(ours[0].bit_generator.state, theirs[0].bit_generator.state)
