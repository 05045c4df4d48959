"""Teaches numba a block of 64 numbers as one value, which LLVM maps onto SIMD registers.

Each operation stands here twice over: as the NumPy code that says what it means, which runs when a
cohort is interpreted, and as the LLVM instructions that it compiles to.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype, from_dtype
from numpy.typing import NDArray

LANES = 64
STRIP = 8
BIT_GENERATOR = types.NumPyRandomBitGeneratorType("bit_generator")

Block: TypeAlias = Any
"""One number for each of 64 agents. A plain number stands for 64 copies of itself."""

Word: TypeAlias = Any
"""An int64 that holds one bit for each of 64 agents, the first agent in the lowest bit."""


class Blocks(np.ndarray[Any, np.dtype[Any]]):
    """An array whose last axis is 64 long. Compiled code reads and writes whole `Block`s of it."""

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _realigned, (np.asarray(self),)

    def __deepcopy__(self, memo: object) -> "Blocks":
        return _realigned(self)


def zeros(shape: tuple[int, ...], dtype: np.typing.DTypeLike) -> Blocks:
    """Zeros of `shape` blocks. None straddles a cache line, which would halve the speed."""
    spare = np.zeros(math.prod(shape) * LANES * np.dtype(dtype).itemsize + 63, np.uint8)
    return Blocks((*shape, LANES), dtype, spare, -spare.ctypes.data % 64)


def _realigned(values: NDArray[Any]) -> Blocks:
    blocks = zeros(values.shape[:-1], values.dtype)
    blocks[...] = values
    return blocks


class BlockType(types.Type):  # type: ignore[misc]
    def __init__(self, number: Any, width: int = LANES) -> None:
        self.number, self.width = number, width
        super().__init__(f"Block({number}, {width})")


class _BlockModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, kind: BlockType) -> None:
        lane = models.lookup(kind.number).get_value_type()
        super().__init__(models, kind, ir.VectorType(lane, kind.width))


extending.register_model(BlockType)(_BlockModel)


def _word_type(block: BlockType) -> Any:
    return types.Integer.from_bitwidth(block.width)


def _common(*operands: Any) -> BlockType:
    """NumPy's promotion, in which a lone number does not widen a block of its own kind."""
    kinds = [
        as_dtype(operand.number)
        if isinstance(operand, BlockType)
        else (0.0 if isinstance(operand, types.Float) else 0)
        for operand in operands
    ]
    (width,) = {operand.width for operand in operands if isinstance(operand, BlockType)}
    return BlockType(from_dtype(np.result_type(*kinds)), width)


def _convert(context: Any, builder: Any, value: Any, source: Any, target: BlockType) -> Any:
    vector = context.get_value_type(target)
    if not isinstance(source, BlockType):
        number = context.cast(builder, value, source, target.number)
        first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
        return builder.shuffle_vector(
            first, first, ir.VectorType(cgutils.int32_t, target.width)(None)
        )
    if source == target:
        return value
    if isinstance(target.number, types.Float):
        return builder.sitofp(value, vector)
    if isinstance(source.number, types.Float):
        return builder.fptosi(value, vector)
    resize = builder.sext if target.number.bitwidth > source.number.bitwidth else builder.trunc
    return resize(value, vector)


def _primitive(
    function: Any, result: Callable[..., Any], emit: Callable[..., Any], *operands: Any
) -> None:
    """Compile `function` to what `emit` builds. `result` maps operand types to the result's."""

    def typer(*given: Any) -> Any:
        return result(*given) if all(map(isinstance, given, operands)) else None

    # numba passes operands through the typer's signature, so that must have the right length.
    typers: list[Callable[..., Any]] = [
        lambda: typer(),
        lambda a: typer(a),
        lambda a, b: typer(a, b),
        lambda a, b, c: typer(a, b, c),
    ]
    extending.type_callable(function)(lambda context: typers[len(operands)])
    extending.lower_builtin(function, *operands)(emit)


def short_loop() -> None:
    """Keep LLVM from unrolling the enclosing loop, which only slows one that has few passes."""


def _short_loop(context: Any, builder: Any, *_: Any) -> Any:
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), ()), "", "", side_effect=True)
    builder.call(nothing, (), attrs=("convergent", "nounwind"))
    return context.get_dummy_value()


_primitive(short_loop, lambda: types.none, _short_loop)


def _binary(function: Any, emit: Callable[[Any, Any, Any, bool], Any], *, compares: bool) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common(*signature.args)
        left, right = (
            _convert(context, builder, value, kind, common)
            for value, kind in zip(values, signature.args, strict=True)
        )
        return emit(builder, left, right, isinstance(common.number, types.Float))

    result = (
        (lambda *sides: BlockType(types.boolean, _common(*sides).width)) if compares else _common
    )
    for operands in (BlockType, BlockType), (BlockType, types.Number), (types.Number, BlockType):
        _primitive(function, result, lower, *operands)


def _arithmetic(instruction: str) -> Callable[[Any, Any, Any, bool], Any]:
    return lambda builder, a, b, real: getattr(builder, "f" * real + instruction)(a, b)


def _comparison(symbol: str) -> Callable[[Any, Any, Any, bool], Any]:
    return lambda builder, a, b, real: (builder.fcmp_ordered if real else builder.icmp_signed)(
        symbol, a, b
    )


def maximum(first: Block, second: Block) -> Block:
    """The larger of two values in each lane."""
    return np.where(first > second, first, second)


def minimum(first: Block, second: Block) -> Block:
    """The smaller of two values in each lane."""
    return np.where(first < second, first, second)


def _extreme(symbol: str) -> Callable[[Any, Any, Any, bool], Any]:
    compare = _comparison(symbol)
    return lambda builder, a, b, real: builder.select(compare(builder, a, b, real), a, b)


_binary(maximum, _extreme(">"), compares=False)
_binary(minimum, _extreme("<"), compares=False)
for _name in "add", "sub", "mul":
    _binary(getattr(operator, _name), _arithmetic(_name), compares=False)
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _binary(getattr(operator, _name), _comparison(_symbol), compares=True)


def pack(flags: NDArray[np.bool_]) -> NDArray[Any]:
    """A word for each 64 flags along the last axis. For use outside compiled code."""
    return np.packbits(np.asarray(flags), axis=-1, bitorder="little").view(
        f"i{flags.shape[-1] // 8}"
    )[..., 0]


def bits(comparison: Block) -> Word:
    """The lanes in which a comparison of blocks holds."""
    return pack(comparison)[()]


def _bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(values[0], context.get_value_type(signature.return_type))


_primitive(
    bits, lambda mask: _word_type(mask) if mask.number == types.boolean else None, _bits, BlockType
)


def unpack(words: Word) -> NDArray[np.int8]:
    """The bits of `words`, as 0 or 1 along the last axis. For use outside compiled code."""
    octets = np.ascontiguousarray(words, np.int64).view(np.uint8)
    return np.unpackbits(octets, axis=-1, bitorder="little").view(np.int8)


def where(word: Word, chosen: Block, otherwise: Block) -> Block:
    """`chosen` in the lanes whose bit is set, and `otherwise` in the rest. One must be a block."""
    width = np.broadcast(chosen, otherwise).size
    return np.where(unpack(word)[:width], chosen, otherwise)


def _where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    _short_loop(context, builder)  # a loop over blocks is as good as unrolled already
    kind = signature.return_type
    word = context.cast(builder, values[0], signature.args[0], _word_type(kind))
    chosen, otherwise = (
        _convert(context, builder, values[at], signature.args[at], kind) for at in (1, 2)
    )
    mask = builder.bitcast(word, ir.VectorType(ir.IntType(1), kind.width))
    return builder.select(mask, chosen, otherwise)


_primitive(where, lambda _, *sides: _common(*sides), _where, types.Integer, types.Type, types.Type)


def like(model: Block, values: Block) -> Block:
    """`values` as a block with the number type of `model`."""
    return np.broadcast_to(values, model.shape).astype(model.dtype)


def _like(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _convert(context, builder, values[1], signature.args[1], signature.return_type)


_primitive(like, lambda model, _: model, _like, BlockType, types.Type)


def power_of_two(exponent: Block) -> Block:
    """2 ** exponent, for float64 exponents that are whole and from -1022 to 1023."""
    return np.ldexp(1.0, exponent.astype(np.int32))


def _power_of_two(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Adding 2**52 leaves the biased exponent in the low bits, to be shifted into its field.
    width = signature.return_type.width
    reals, integers = values[0].type, ir.VectorType(ir.IntType(64), width)
    biased = builder.bitcast(builder.fadd(values[0], reals([2.0**52 + 1023] * width)), integers)
    return builder.bitcast(builder.shl(biased, integers([52] * width)), reals)


_primitive(power_of_two, lambda exponent: exponent, _power_of_two, BlockType)


def count(word: Word) -> int:
    """The number of bits that are set."""
    return int(unpack(word).sum())


def _count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(context.cast(builder, values[0], signature.args[0], types.int64))


_primitive(count, lambda _: types.int64, _count, types.Integer)


def strips(array: Any) -> Any:
    """A view of contiguous `Blocks` or words, cut into strips of 8 agents. A number passes through.

    A long formula in float64 fits in the registers by strips, but not by whole blocks.
    """
    if isinstance(array, Blocks):
        return array.reshape(*array.shape[:-2], -1, STRIP)
    return array.view(np.int8) if isinstance(array, np.ndarray) else array


def _strips_type(array: Any) -> Any:
    if not isinstance(array, types.Array):
        return array
    of_blocks = isinstance(array.dtype, BlockType)
    return array.copy(dtype=BlockType(array.dtype.number, STRIP) if of_blocks else types.int8)


def _strips(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.return_type
    if not isinstance(kind, types.Array):
        return values[0]
    whole = context.make_array(signature.args[0])(context, builder, values[0])
    *outer, blocks = cgutils.unpack_tuple(builder, whole.shape)
    size = blocks.type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    cut = context.make_array(kind)(context, builder)
    populate_array(
        cut,
        data=builder.bitcast(whole.data, cut.data.type),
        shape=[*outer, builder.mul(blocks, blocks.type(LANES // STRIP))],
        strides=[*cgutils.unpack_tuple(builder, whole.strides)[:-1], size],
        itemsize=size,
        meminfo=None,
    )
    return cut._getvalue()


_primitive(strips, _strips_type, _strips, types.Type)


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


_primitive(random_word, lambda _: types.int64, _random_word, types.NumPyRandomGeneratorType)


def digit_base(model: Block) -> int:
    """The base of `random_digits`: a byte has no room for more than 2."""
    return 2 if model.dtype == np.int8 else 256


def _digit_base(model: BlockType) -> int:
    return 2 if model.number == types.int8 else 256


_primitive(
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


_primitive(
    random_digits, lambda model, _: model, _random_digits, BlockType, types.NumPyRandomGeneratorType
)
