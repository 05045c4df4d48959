"""Code that takes the quick way through numba does what Python does with the same function."""

import sys

import numba
import numpy as np
import pytest

import minority_agents as ma
import minority_env as mg
from minority_env._jit.compilation import build

pytestmark = pytest.mark.slow


def compiled_for(function, *arguments):
    return build(function, tuple(map(numba.typeof, arguments)), None)


def mix(cube, out, at):
    for i in range(-2, 2):
        for j in range(3):
            where = i, np.uint8(j), np.int32(at)
            out[i, j] += cube[where] * cube[i][-1, j] - cube[i, :, at].sum()
    out[-1, 0] = 2.75 if at + 1 else -2.75


@pytest.mark.parametrize("dtype", [np.float64, np.int16])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, :, ::2]])
def test_indexing_reads_and_writes_the_items_that_numpy_does(dtype, view):
    cube = np.arange(4 * 3 * 8, dtype=dtype).reshape(4, 3, 8)[view]
    quick = compiled_for(mix, cube, np.zeros((4, 3), dtype), 0)
    for at in -1, 0, 3:
        ours, theirs = np.ones((2, 4, 3), dtype)
        quick(cube, ours, at)
        mix(cube, theirs, at)
        np.testing.assert_array_equal(ours, theirs)


def constants(values, count):
    if count < 0:
        raise ValueError("too few")
    pair = count, 0.5, 2.5
    return sum([value**2 for value in values * 2 + pair[1:][1]]) + pair[0]


def test_passes_that_are_mostly_skipped_run_where_they_are_needed():
    quick = compiled_for(constants, values := np.arange(5.0), 3)
    assert quick(values, 3) == constants(values, 3)
    with pytest.raises(ValueError, match="too few"):
        quick(values, -1)


def juggle(values):
    pair = values[1:], values.copy()
    for _ in range(3):
        values = pair[0]
        pair = pair[1], values
    return values


def test_arrays_are_held_as_long_as_they_are_used_and_no_longer():
    quick = compiled_for(juggle, values := np.arange(5.0))
    before = sys.getrefcount(values)
    view = quick(values)
    assert view.tolist() == [1, 2, 3, 4]
    assert sys.getrefcount(values) == before + 1
    del view
    assert sys.getrefcount(values) == before


def item(values, at):
    return values[1, at]


def test_numba_boundscheck_still_checks_every_index(monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", True)
    quick = compiled_for(item, values := np.eye(3), 0)
    assert quick(values, -2) == 1
    for at in 3, -4:
        with pytest.raises(IndexError):
            quick(values, at)


def test_a_cohorts_functions_start_at_different_places_in_their_pages():
    (callbacks,) = mg.Simulation(ma.QLearning(5)).match._callbacks.values()
    assert abs(callbacks.act[0] % 4096 - callbacks.learn[0] % 4096) > 1000
