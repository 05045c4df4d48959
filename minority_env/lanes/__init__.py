"""Tools for rules that treat 64 agents at once, as the bundled policies do.

A `Block` holds a number for each of 64 agents and takes `+`, `-`, `*`, `/` and comparisons. A
`Word` holds a bit for each. The last block of a cohort is filled up with idle lanes, which the game
ignores. Everything gives the same bits compiled and interpreted, on every machine.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import extending, types
from numpy.typing import ArrayLike, DTypeLike, NDArray

from minority_env._jit.blocks import LANES, STRIP, Block, Blocks, Word, strips, zeros
from minority_env._jit.compilation import compiled
from minority_env._jit.native import Constant
from minority_env._jit.overloads import compiles_as
from minority_env.lanes.draws import digit_base, random_digits, random_word, random_words
from minority_env.lanes.vectors import (
    bits,
    count,
    like,
    maximum,
    minimum,
    pack,
    power_of_two,
    short_loop,
    unpack,
    where,
    word_at,
)
from minority_env.lanes.vectors import put_word as put_word

__all__ = [
    "EVERYONE",
    "LANES",
    "STRIP",
    "Block",
    "Blocks",
    "Constant",
    "Packed",
    "Setting",
    "Word",
    "at",
    "bernoulli",
    "bits",
    "blocks_for",
    "count",
    "decay",
    "from_blocks",
    "like",
    "logistic",
    "maximum",
    "minimum",
    "pack",
    "random_word",
    "random_words",
    "setting",
    "short_loop",
    "strips",
    "to_blocks",
    "uniform",
    "unpack",
    "where",
    "word_at",
    "words_of",
    "zeros",
]

EVERYONE: Word = -1
Setting = float | Blocks


class Packed(NamedTuple):
    """Actions as one `Word` for each block: the quickest thing that `act` can return."""

    words: NDArray[np.int64]


def words_of(actions: Any, spare: NDArray[np.int64]) -> NDArray[np.int64]:
    """The words of the `actions` that `learn` gets. An array of them is packed into `spare`."""
    return _words_of(type(actions))(actions, spare)


def _words_of(cls: Any) -> Callable[[Any, NDArray[np.int64]], NDArray[np.int64]]:
    return (lambda actions, spare: actions.words) if cls is Packed else _pack_into


def _pack_into(actions: Any, spare: NDArray[np.int64]) -> NDArray[np.int64]:
    for agent in range(len(actions)):
        bit = np.int64(1) << (agent % LANES)
        spare[agent // LANES] = spare[agent // LANES] & ~bit | (bit if actions[agent] else 0)
    return spare


compiles_as(words_of, _words_of)


def blocks_for(n: int) -> int:
    """The number of blocks that hold `n` agents."""
    return -(-n // LANES)


def to_blocks(values: ArrayLike, dtype: DTypeLike = np.float64) -> Blocks:
    """Lay the last axis of `values`, one item for each agent, out in blocks."""
    *outer, n = np.shape(values)
    blocks = zeros((*outer, blocks_for(n)), dtype)
    from_blocks(blocks, n)[...] = values
    return blocks


def from_blocks(blocks: NDArray[Any], n: int) -> NDArray[Any]:
    """A view of `blocks` with one item for each of `n` agents along the last axis."""
    return np.asarray(blocks).reshape(*blocks.shape[:-2], blocks.shape[-2] * LANES)[..., :n]


def setting(value: ArrayLike) -> Setting:
    """A number for the whole cohort, or one for each agent, in the form that `at` reads."""
    values = np.asarray(value, float)
    return to_blocks(values) if values.ndim else float(values)


def at(values: Setting, block: int) -> Block:
    """A setting's value for the agents of one block."""
    return values if isinstance(values, float) else values[block]


def _at(values: Any, block: Any) -> Any:
    if isinstance(values, types.Float):
        return lambda values, block: values
    return lambda values, block: values[block]


extending.overload(at, strict=False, jit_options={"forceinline": True})(_at)


@compiled
def bernoulli(weight: Block, total: Block, among: Word, rng: np.random.Generator) -> Word:
    """Pick each lane of `among` independently, with probability `weight / total`.

    A lane is picked if that and a uniform number add up to 1 or more. The number is drawn digit by
    digit until this is known, so a probability of 0 or 1 draws nothing. `weight` is float64, or
    int8 with a `total` up to 63.
    """
    picked = among & bits(weight >= total)
    undecided = among & ~picked & bits(weight > 0)
    while undecided:
        base = digit_base(weight)
        weight = base * weight + (random_digits(weight, rng) - (base - 1)) * total
        picked |= undecided & bits(weight >= total)
        undecided &= ~picked & bits(weight > 0)
    return picked


@compiled
def uniform(otherwise: Block, among: Word, rng: np.random.Generator) -> Block:
    """A float64 block with a new number from [0, 1) in each lane of `among`, one draw for each."""
    left = np.uint64(among)
    while left:
        rest = left & (left - np.uint64(1))
        otherwise, left = where(left ^ rest, rng.random(), otherwise), rest
    return otherwise


_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first has 32 bits
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(power) for power in reversed(range(14)))
_NEGLIGIBLE = -600.0  # smaller results would lead to subnormal numbers, which are slow


@compiled
def decay(exponent: Block) -> Block:
    """exp(exponent) for exponents up to 0, within rounding. Below -600 it gives 0."""
    bounded = maximum(exponent, _NEGLIGIBLE)
    halvings = (bounded * (1 / math.log(2)) + _ROUNDER) - _ROUNDER
    rest = (bounded - halvings * _LN2_HIGH) - halvings * _LN2_LOW
    series = like(rest, 0.0)
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return where(bits(exponent >= _NEGLIGIBLE), series * power_of_two(halvings), 0.0)


@compiled
def logistic(value: Block) -> Block:
    """1 / (1 + exp(-value)) for any value, without overflow."""
    odds = decay(minimum(value, 0.0 - value))
    return where(bits(value < 0), odds, 1.0) / (1.0 + odds)
