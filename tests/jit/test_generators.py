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


def wait(rng, gaps):
    for at in range(len(gaps)):
        gaps[at] = lanes.exponential(rng)


@pytest.mark.slow
@pytest.mark.parametrize("source", [np.random.SFC64, np.random.MT19937])
def test_exponential_draws_what_numpy_does_far_into_the_tail(source):
    ours, theirs = (np.random.Generator(source(5)) for _ in range(2))
    call_compiled(wait, ours, gaps := np.zeros(100_000))
    assert gaps.max() > 7.7  # where the ziggurat ends, and a logarithm takes over
    np.testing.assert_allclose(gaps, theirs.standard_exponential(len(gaps)), rtol=1e-15)
    np.testing.assert_equal(ours.bit_generator.state, theirs.bit_generator.state)
