"""The block operations, compiled, against NumPy and the binomial distribution."""

import numpy as np
import pytest
from scipy.special import expit

from learners import call_compiled
from minority_env import lanes


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.int8, np.int32, float])
def test_comparisons_and_arithmetic_agree_with_numpy(dtype):
    def fill(a, b, words, sums):
        x, y = a[0], b[0]
        words[0], words[1], words[2] = lanes.bits(x < y), lanes.bits(x <= y), lanes.bits(x == y)
        words[3], words[4], words[5] = lanes.bits(x != y), lanes.bits(x >= 1), lanes.bits(y < 0.5)
        sums[0] = lanes.where(words[0], lanes.minimum(x * y, 3), 1 - x) + 0.5

    x, y = np.random.default_rng(0).integers(-3, 4, (2, 64))
    words, sums = np.zeros(6, np.int64), lanes.zeros((1,), float)
    call_compiled(fill, lanes.to_blocks(x, dtype), lanes.to_blocks(y, dtype), words, sums)
    expected = x < y, x <= y, x == y, x != y, x >= 1, y < 0.5
    np.testing.assert_array_equal(lanes.unpack(words).reshape(6, 64), expected)
    np.testing.assert_array_equal(sums[0], np.where(x < y, np.minimum(x * y, 3), 1 - x) + 0.5)


@pytest.mark.parametrize("dtype", [np.uint8, bool, np.float32])
def test_other_kinds_of_number_are_refused(dtype):
    with pytest.raises(TypeError, match="float64 or signed integers"):
        lanes.to_blocks([1], dtype)


def test_logistic_is_expit_within_rounding_and_the_same_compiled_or_not():
    def fill(values, results):
        results[0] = lanes.logistic(values[0])

    values = lanes.to_blocks([-1e300, 0, 1e300, *np.linspace(-30, 30, 61)])
    compiled, interpreted = (lanes.zeros((1,), float) for _ in range(2))
    call_compiled(fill, values, compiled)
    fill(values, interpreted)
    np.testing.assert_array_equal(compiled, interpreted)
    np.testing.assert_allclose(compiled, expit(values), rtol=1e-15)


@pytest.mark.slow
@pytest.mark.parametrize("n", [1, 63, 64, 150])
def test_word_at_reads_the_actions_of_a_block_and_nothing_past_them(n):
    words = np.zeros(4, np.int64)
    seats = np.ones(300, np.int8)
    seats[:n] = np.random.default_rng(n).integers(2, size=n)
    for fill in _fill_words, lambda *arguments: call_compiled(_fill_words, *arguments):
        words[:] = -1
        fill(seats[:n], words)
        np.testing.assert_array_equal(lanes.unpack(words), np.pad(seats[:n], (0, 256 - n)))


def _fill_words(actions, words):
    for block in range(len(words)):
        words[block] = lanes.word_at(actions, block)


@pytest.mark.slow
def test_uniform_draws_once_for_each_lane_asked():
    def fill(values, words, rng):
        values[0] = lanes.uniform(values[0], words[0], rng)

    asked = np.isin(np.arange(64), [0, 5, 63])
    for call in fill, lambda *arguments: call_compiled(fill, *arguments):
        values = lanes.to_blocks(np.full(64, 7.0))
        call(values, lanes.pack(asked[None]), np.random.default_rng(0))
        np.testing.assert_array_equal(values[0, asked], np.random.default_rng(0).random(3))
        assert (values[0, ~asked] == 7).all()


def test_totals_signs_and_shared_bits_are_the_same_compiled_or_not():
    def fill(amounts, actions, masks, sums, counts):
        sums[0] = lanes.total(lanes.signed(amounts[0], actions, 0))
        counts[0] = lanes.count_shared(masks[0], -2)

    rng = np.random.default_rng(0)
    amounts, actions, masks = rng.random(50), rng.integers(3, size=50), rng.integers(-9, 9, 64)
    results = []
    for call in call_compiled, lambda function, *arguments: function(*arguments):
        sums, counts = np.zeros(1), lanes.zeros((1,), np.int32)
        call(
            fill, lanes.to_blocks(amounts), actions, lanes.to_blocks(masks, np.int32), sums, counts
        )
        assert counts[0].tolist() == [(mask & 0xFFFFFFFE).bit_count() for mask in masks.tolist()]
        results.append(sums[0])
    assert results[0] == results[1]
    assert results[0] == pytest.approx(amounts[actions == 1].sum() - amounts[actions == 0].sum())
