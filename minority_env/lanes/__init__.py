"""Tools for rules that treat 64 agents at once, as the bundled policies do.

A `Block` holds a number for each of 64 agents and takes `+`, `-`, `*`, `/` and comparisons. A
`Word` holds a bit for each. The last block of a cohort is filled up with idle lanes, which the game
ignores. Everything gives the same bits compiled and interpreted, on every machine.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from minority_env._jit.blocks import LANES, STRIP, Block, Blocks, Word, flat, strips, zeros
from minority_env._jit.compilation import compiled
from minority_env._jit.native import Constant
from minority_env._jit.overloads import by_dimensions, compiles_as
from minority_env.lanes.chances import bernoulli, boltzmann, uniform
from minority_env.lanes.draws import coins, exponential, fill_uniform, random_word, random_words
from minority_env.lanes.exponentials import decay, logistic
from minority_env.lanes.tables import put_rows, rows
from minority_env.lanes.vectors import (
    bits,
    block_of,
    count,
    count_shared,
    indicator,
    like,
    maximum,
    minimum,
    pack,
    short_loop,
    take_first,
    total,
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
    "block_of",
    "blocks_for",
    "boltzmann",
    "coins",
    "count",
    "count_shared",
    "decay",
    "exponential",
    "fill_uniform",
    "flat",
    "from_blocks",
    "indicator",
    "like",
    "logistic",
    "maximum",
    "minimum",
    "pack",
    "put_rows",
    "random_word",
    "random_words",
    "rows",
    "setting",
    "short_loop",
    "signed",
    "strips",
    "take_first",
    "to_blocks",
    "total",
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


@compiled
def signed(amounts: Block, actions: Packed | NDArray[np.integer], block: int) -> Block:
    """Return one block's `amounts` for agents who played 1, negated for 0, and 0 for any other."""
    return _signed(actions, amounts, block)


def _signed(actions: Packed | NDArray[np.integer], amounts: Block, block: int) -> Block:
    return _signed_for(type(actions))(actions, amounts, block)


def _signed_for(actions_class: type) -> Callable[..., Block]:
    return _signed_by_words if actions_class is Packed else _signed_by_array


def _signed_by_words(actions: Packed, amounts: Block, block: int) -> Block:
    return where(actions.words[block], amounts, 0.0 - amounts)


def _signed_by_array(actions: NDArray[np.integer], amounts: Block, block: int) -> Block:
    played = block_of(actions, block)
    return where(bits(played == 1), amounts, where(bits(played == 0), 0.0 - amounts, 0.0))


compiles_as(_signed, _signed_for)


@compiled
def blocks_for(n: int) -> int:
    """Return the number of blocks that hold `n` agents."""
    return (n + LANES - 1) // LANES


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


@compiled
def at(values: Any, index: Any) -> Any:
    """`values[index]`, unless they are one number for all.

    That is a setting's value for a block, or the state of one agent.
    """
    return _at(values, index)


@by_dimensions
def _at(values: int, index: int) -> Any:
    return _checked_item if values else lambda values, index: values


def _checked_item(values: Any, index: int) -> Any:
    if not 0 <= index < len(values):
        raise IndexError("there is no such agent or block: a cohort counts its own from 0")
    return values[index]
