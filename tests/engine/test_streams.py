"""Streams that are seeded again in place are NumPy's own."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal

from minority_env.engine.streams import rewind

NUMBERS = st.integers(0, 2**200) | st.sampled_from([0, 2**32 - 1, 2**32, 2**128])


@given(entropy=NUMBERS | st.lists(NUMBERS, max_size=6), key=st.lists(NUMBERS, max_size=3))
def test_rewound_streams_are_the_children_that_numpy_spawns(entropy, key):
    seed = np.random.SeedSequence(entropy, spawn_key=key)
    streams = [np.random.Generator(np.random.SFC64(0)) for _ in range(3)]
    streams[0].random(dtype=np.float32)  # which leaves half a word waiting
    rewind(streams, seed)
    expected = [np.random.SFC64(child).state for child in seed.spawn(3)]
    assert_equal([rng.bit_generator.state for rng in streams], expected)
