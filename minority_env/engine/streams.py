"""A match's random streams: the children of its seed, as NumPy's `SeedSequence` makes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled, kernel
from minority_env._jit.generators import step_sfc64

# NumPy keeps these, and so every seed's stream, from one version to the next.
_POOL, _LOW = 4, 2**32 - 1
_ENTROPY_HASH, _STATE_HASH = (0x43B0D7E5, 0x931E8875), (0x8B51F9DD, 0x58F38DED)
_MIX = 0xCA01F9DD, 0x4973F715
_WARM_UP = 12


def stream(seed: np.random.SeedSequence, index: int) -> np.random.Generator:
    # Not `seed.spawn`, which changes `seed`, so that using it again would give another game.
    child = np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, index))
    return np.random.Generator(np.random.SFC64(child))


def rewind(streams: Sequence[np.random.Generator], seed: np.random.SeedSequence) -> None:
    """Make `streams` draw as `stream(seed, 0)`, `stream(seed, 1)` and so on would.

    Through NumPy's own objects this would take a quarter of the time of a new background.
    """
    entropy = _words(seed.entropy)
    entropy += [0] * (_POOL - len(entropy)) + _words(seed.spawn_key) + [0]
    states = np.empty((len(streams), 4), np.uint64)
    _first_states()(np.array(entropy), states)
    rest = {"bit_generator": "SFC64", "has_uint32": 0, "uinteger": 0}
    for index, rng in enumerate(streams):
        rng.bit_generator.state = {"state": {"state": states[index]}, **rest}


def _words(entropy: Any) -> list[int]:
    if not isinstance(entropy, int | np.integer):
        return [word for part in entropy for word in _words(part)]
    return [int(entropy) >> shift & _LOW for shift in range(0, int(entropy).bit_length() or 1, 32)]


@compiled
def _hashed(word: int, key: int, factor: int) -> tuple[int, int]:
    """The hash of a word, and the key for the next."""
    following = key * factor & _LOW
    word = (word ^ key) * following & _LOW
    return word ^ word >> 16, following


@kernel("void(i8[::1], u8[:, ::1])")
def _first_states(entropy: NDArray[np.int64], states: NDArray[np.uint64]) -> None:
    """SFC64's state for each child, whose index is the last word of the entropy."""
    for child in range(len(states)):
        entropy[-1] = child
        pool, (key, factor) = entropy.copy(), _ENTROPY_HASH
        for at in range(_POOL):
            pool[at], key = _hashed(pool[at], key, factor)
        for source in range(len(pool)):
            for at in range(_POOL):
                if at != source:
                    word, key = _hashed(pool[source], key, factor)
                    word = (_MIX[0] * pool[at] - _MIX[1] * word) & _LOW
                    pool[at] = word ^ word >> 16
        state, (key, factor) = states[child], _STATE_HASH
        for at in range(3):
            low, key = _hashed(pool[2 * at % _POOL], key, factor)
            high, key = _hashed(pool[(2 * at + 1) % _POOL], key, factor)
            state[at] = high << 32 | low
        state[3] = 1
        for _ in range(_WARM_UP):
            step_sfc64(state)
