"""The quick ways to draw give the picks, and use up the draws, of the plain way."""

from fractions import Fraction

import numpy as np
import pytest

from learners import call_compiled
from minority_env import lanes
from minority_env.lanes.chances import rough_tanh
from minority_env.lanes.vectors import single


def sfc64():
    return np.random.Generator(np.random.SFC64(3))


def by_fractions(chances, among, base, rng):
    """Pick a lane once its chance and the digits of a uniform number surely add up to 1."""
    lanes_left = {lane for lane in range(64) if among >> lane & 1}
    sums, step, picked = list(chances), Fraction(1), np.zeros(64, bool)
    while True:
        picked[[lane for lane in lanes_left if sums[lane] >= 1]] = True
        lanes_left = {lane for lane in lanes_left if 1 - step < sums[lane] < 1}
        if not lanes_left:
            return lanes.pack(picked)
        words = lanes.random_words(rng, (1 if base == 2 else 8,))
        digits = lanes.unpack(words) if base == 2 else words.view(np.uint8)
        step /= base
        for lane in lanes_left:
            sums[lane] += int(digits[lane]) * step


def some_lanes(count):
    """Words with from no lane to every lane."""
    rng = np.random.default_rng(0)
    return lanes.pack(rng.random((count, 64)) < rng.choice([0, 0.03, 0.5, 1], (count, 1)))


@pytest.mark.slow
@pytest.mark.parametrize("source", [np.random.SFC64, np.random.PCG64])
def test_small_whole_weights_are_decided_bit_by_bit(source):
    def draw(weights, totals, words, rng):
        for at in range(len(words)):
            words[at] = lanes.bernoulli(weights[0], totals[0], words[at], rng)

    totals = np.arange(64) % 63 + 1
    weights = np.random.default_rng(0).integers(totals + 1)
    words, ours, theirs = some_lanes(60), *(np.random.Generator(source(3)) for _ in range(2))
    chances = list(map(Fraction, weights.tolist(), totals.tolist()))
    expected = [by_fractions(chances, int(among), 2, theirs) for among in words]
    blocks = lanes.to_blocks(weights, np.int8), lanes.to_blocks(totals, np.int8)
    call_compiled(draw, *blocks, words, ours)
    np.testing.assert_array_equal(words, expected)
    assert ours.random() == theirs.random()


@pytest.mark.slow
def test_one_rate_for_all_lanes_is_decided_byte_by_byte():
    def draw(rates, words, rng):
        for at in range(len(words)):
            words[at] = lanes.bernoulli(rates[at], 2.0, words[at], rng)

    rates = np.resize([0, 1e-9, 0.11, 0.3, 0.5, 1, 1.999, 2], 200)
    words, ours, theirs = some_lanes(200), sfc64(), sfc64()
    expected = [
        by_fractions([Fraction(rate) / 2] * 64, int(among), 256, theirs)
        for rate, among in zip(rates, words, strict=True)
    ]
    call_compiled(draw, rates, words, ours)
    np.testing.assert_array_equal(words, expected)
    assert ours.random() == theirs.random()


@pytest.mark.slow
def test_the_rough_guess_changes_no_pick_and_no_draw_of_boltzmann():
    def quick(leads, words, rng):
        for at in range(len(words)):
            words[at] = lanes.boltzmann(leads[at % len(leads)], words[at], rng)

    def plain(leads, words, rng):
        for at in range(len(words)):
            lead = leads[at % len(leads)]
            own, other = lanes.minimum(lead, 0.0), lanes.minimum(0.0 - lead, 0.0)
            weight = lanes.decay(own)
            words[at] = lanes.bernoulli(weight, weight + lanes.decay(other), words[at], rng)

    scales = np.resize([0, 1e-300, 0.01, 1, 3, 10, 30, 100, 1e3, 1e200], 5001)
    leads = lanes.to_blocks(np.random.default_rng(0).normal(size=5001 * 64) * scales.repeat(64))
    (words, expected), ours, theirs = np.tile(some_lanes(50_000), (2, 10)), sfc64(), sfc64()
    call_compiled(quick, leads, words, ours)
    call_compiled(plain, leads, expected, theirs)
    np.testing.assert_array_equal(words, expected)
    assert ours.random() == theirs.random()


def test_the_rough_guess_errs_by_less_than_its_margin_allows():
    values = np.append(np.linspace(-20, 20, 400_001), [-1e300, 1e300])
    assert abs(rough_tanh(single(values)) - np.tanh(values)).max() < 1e-4
