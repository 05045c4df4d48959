"""Random bits and digits for a block, the same from NumPy and from compiled code."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from minority_env._jit.blocks import Block, BlockType, Word, primitive
from minority_env._jit.native import BIT_GENERATOR
from minority_env.lanes.vectors import unpack


def random_words(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.int64]:
    """An array of words of fair bits. For use outside compiled code."""
    return rng.bit_generator.random_raw(shape).view(np.int64)


def random_word(rng: np.random.Generator) -> Word:
    """64 fair bits from one draw."""
    return random_words(rng, (1,))[0]


def _random_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    generator = context.make_helper(builder, signature.args[-1], values[-1])
    source = context.make_helper(builder, BIT_GENERATOR, generator.bit_generator)
    draw = ir.FunctionType(cgutils.intp_t, [cgutils.intp_t]).as_pointer()
    return builder.call(builder.inttoptr(source.fnptr_next_uint64, draw), [source.state])


primitive(random_word, lambda _: types.int64, _random_word, types.NumPyRandomGeneratorType)


def digit_base(model: Block) -> int:
    """The base of `random_digits`: a byte has no room for more than 2."""
    return 2 if model.dtype == np.int8 else 256


def _digit_base(model: BlockType) -> int:
    return 2 if model.number == types.int8 else 256


primitive(
    digit_base,
    lambda _: types.int64,
    lambda context, builder, signature, values: cgutils.intp_t(_digit_base(signature.args[0])),
    BlockType,
)


def random_digits(model: Block, rng: np.random.Generator) -> Block:
    """A block like `model` of uniform digits."""
    if digit_base(model) == 2:
        return unpack(random_word(rng))
    return random_words(rng, (model.size // 8,)).view(np.uint8).astype(model.dtype)


def _random_digits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.return_type
    digit = ir.IntType(_digit_base(kind).bit_length() - 1)
    words = ir.VectorType(cgutils.intp_t, kind.width * digit.width // 64)(None)
    for at in range(words.type.count):
        word = _random_word(context, builder, signature, values)
        words = builder.insert_element(words, word, cgutils.int32_t(at))
    widen = builder.uitofp if isinstance(kind.number, types.Float) else builder.zext
    return widen(builder.bitcast(words, ir.VectorType(digit, kind.width)), values[0].type)


primitive(
    random_digits, lambda model, _: model, _random_digits, BlockType, types.NumPyRandomGeneratorType
)
