"""The block operations, compiled, against NumPy and the binomial distribution."""

import numpy as np
import pytest

from learners import call_compiled
from minority_env import lanes


def test_decay_is_exp_within_rounding_and_the_same_compiled_or_not():
    def fill(exponents, results):
        for block in range(len(results)):
            results[block] = lanes.decay(exponents[block])

    exponents = lanes.to_blocks([0, *-np.geomspace(1e-20, 600, 6396), -600.1, -1e300, -np.inf])
    compiled, interpreted = (lanes.zeros((100,), float) for _ in range(2))
    call_compiled(fill, exponents, compiled)
    fill(exponents, interpreted)
    np.testing.assert_array_equal(compiled, interpreted)
    np.testing.assert_allclose(compiled.ravel()[:-3], np.exp(exponents.ravel()[:-3]), rtol=5e-16)
    assert compiled.ravel()[[0, -3, -2, -1]].tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("weights", "totals", "dtype"),
    [
        (np.arange(64), np.full(64, 63), np.int8),
        (np.ones(64), np.arange(64) % 63 + 1, np.int8),
        ([0, 1.7, *np.geomspace(1e-3, 1.699, 62)], np.full(64, 1.7), float),
    ],
)
def test_bernoulli_picks_each_lane_at_its_own_rate(weights, totals, dtype):
    def draw(weights, totals, words, rng):
        for at in range(len(words)):
            words[at] = lanes.bernoulli(weights[0], totals[0], ~4, rng)

    words = np.zeros(400_000, np.int64)
    blocks = lanes.to_blocks(weights, dtype), lanes.to_blocks(totals, dtype)
    call_compiled(draw, *blocks, words, np.random.default_rng(0))
    chances = np.divide(weights, totals) * (np.arange(64) != 2)
    rates = lanes.unpack(words).reshape(-1, 64).mean(axis=0)
    assert (abs(rates - chances) <= 5 * np.sqrt(chances * (1 - chances) / len(words))).all()
