"""Arithmetic on blocks, and the words that select their lanes.

Each operation stands here twice over: as the NumPy code that says what it means, which runs when a
cohort is interpreted, and as the LLVM instructions that it compiles to.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.np.numpy_support import as_dtype, from_dtype
from numpy.typing import NDArray

from minority_env._jit.blocks import LANES, STRIP, Block, BlockType, Word, opaque, primitive
from minority_env._jit.compilation import compiled

_HALF = STRIP // 2


def _word_type(block: BlockType) -> Any:
    return types.Integer.from_bitwidth(block.width)


def _common(*operands: Any) -> BlockType:
    """NumPy's promotion, in which a lone number does not widen a block of its own kind."""
    numbers = {operand.number for operand in operands if isinstance(operand, BlockType)}
    if not numbers or types.boolean in numbers:
        raise TypingError("this needs a block of numbers: see `like`, and `bits` for a comparison")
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
    if (source.number, target.number) == (types.float64, types.float32):
        return builder.fptrunc(value, vector)
    if isinstance(target.number, types.Float):
        return builder.sitofp(value, vector)
    if isinstance(source.number, types.Float):
        return builder.fptosi(value, vector)
    resize = builder.sext if target.number.bitwidth > source.number.bitwidth else builder.trunc
    return resize(value, vector)


def short_loop() -> None:
    """Keep LLVM from unrolling the enclosing loop, which only slows one that has few passes."""


def _short_loop(context: Any, builder: Any, *_: Any) -> Any:
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), ()), "", "", side_effect=True)
    builder.call(nothing, (), attrs=("convergent", "nounwind", "readnone"))
    return context.get_dummy_value()


primitive(short_loop, lambda: types.none, _short_loop)


def _mask(*sides: Any) -> BlockType:
    return BlockType(types.boolean, _common(*sides).width)


def _binary(
    function: Any, emit: Callable[[Any, Any, Any, bool], Any], result: Callable[..., Any] = _common
) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common(*signature.args)
        left, right = (
            _convert(context, builder, value, kind, common)
            for value, kind in zip(values, signature.args, strict=True)
        )
        return emit(builder, left, right, isinstance(common.number, types.Float))

    for operands in (BlockType, BlockType), (BlockType, types.Number), (types.Number, BlockType):
        primitive(function, result, lower, *operands)


def _arithmetic(instruction: str) -> Callable[[Any, Any, Any, bool], Any]:
    return lambda builder, a, b, real: getattr(builder, "f" * real + instruction)(a, b)


def _comparison(symbol: str) -> Callable[[Any, Any, Any, bool], Any]:
    of_reals = "fcmp_unordered" if symbol == "!=" else "fcmp_ordered"  # they differ on NaN
    return lambda builder, a, b, real: getattr(builder, of_reals if real else "icmp_signed")(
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


_binary(maximum, _extreme(">"))
_binary(minimum, _extreme("<"))
primitive(
    maximum,
    lambda *_: types.float64,
    lambda context, builder, signature, values: _extreme(">")(builder, values[0], values[1], True),
    types.Float,
    types.Float,
)
for _name in "add", "sub", "mul":
    _binary(getattr(operator, _name), _arithmetic(_name))
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "eq": "==",
    "ne": "!=",
    "ge": ">=",
    "gt": ">",
}.items():
    _binary(getattr(operator, _name), _comparison(_symbol), _mask)


def _quotient(*sides: Any) -> BlockType:
    if not isinstance((kind := _common(*sides)).number, types.Float):
        raise TypingError("only blocks of float64 can be divided: see `like`")
    return kind


_binary(operator.truediv, _arithmetic("div"), _quotient)


def pack(flags: NDArray[Any]) -> NDArray[Any]:
    """A word for each 64 flags along the last axis. For use outside compiled code."""
    return np.packbits(np.asarray(flags), axis=-1, bitorder="little").view(
        f"i{flags.shape[-1] // 8}"
    )[..., 0]


def bits(comparison: Block) -> Word:
    """The lanes in which a comparison of blocks holds."""
    return pack(comparison)[()]


def _bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    word = context.get_value_type(signature.return_type)
    if word.width != STRIP or not _has(context, "avx") or _has(context, "avx512f"):
        return builder.bitcast(values[0], word)
    # LLVM would first pack the strip's two registers into one, which takes twice as long.
    masks = builder.sext(values[0], ir.VectorType(cgutils.intp_t, STRIP))
    low, high = (
        _negative(builder, opaque(builder, _lanes(builder, masks, half), "x"))
        for half in (range(_HALF), range(_HALF, STRIP))
    )
    low, high = (
        builder.zext(builder.bitcast(half, ir.IntType(_HALF)), cgutils.int32_t)
        for half in (low, high)
    )
    return builder.trunc(
        builder.or_(opaque(builder, low), builder.shl(high, high.type(_HALF))), word
    )


def _negative(builder: Any, numbers: Any) -> Any:
    return builder.icmp_signed("<", numbers, numbers.type(None))


def _has(context: Any, feature: str) -> bool:
    """Whether the processor that is compiled for has this feature."""
    return f"+{feature}" in context.codegen().magic_tuple()[-1].split(",")


def _lanes(builder: Any, first: Any, picks: Sequence[int], second: Any = None) -> Any:
    indices = ir.VectorType(cgutils.int32_t, len(picks))(list(picks))
    return builder.shuffle_vector(first, second or first, indices)


primitive(
    bits, lambda mask: _word_type(mask) if mask.number == types.boolean else None, _bits, BlockType
)


def indicator(comparison: Block) -> Block:
    """1.0 where a comparison of blocks or of numbers holds, and 0.0 where it does not."""
    return 1.0 * comparison


def _indicator(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.uitofp(values[0], context.get_value_type(signature.return_type))


primitive(indicator, lambda mask: BlockType(types.float64, mask.width), _indicator, BlockType)
primitive(indicator, lambda _: types.float64, _indicator, types.Boolean)


def block_of(values: Any, block: int) -> Block:
    """One block of a contiguous array with an item for each agent. A number passes through.

    Idle lanes are 0.
    """
    if not np.ndim(values):
        return values
    own = values[block * LANES : (block + 1) * LANES]
    return np.pad(own, (0, LANES - len(own)))


def _block_type(values: Any, block: Any) -> Any:
    return BlockType(values.dtype) if (values.ndim, values.layout) == (1, "C") else None


def _block_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    items, result = (
        context.make_array(signature.args[0])(context, builder, values[0]),
        signature.return_type,
    )
    block = context.cast(builder, values[1], signature.args[1], types.int64)
    start, kind = builder.mul(block, block.type(LANES)), context.get_value_type(result)
    address = builder.bitcast(builder.gep(items.data, [start]), kind.as_pointer())
    left = builder.sub(items.nitems, start)
    loaded = cgutils.alloca_once_value(builder, kind(None))
    with builder.if_else(builder.icmp_signed(">=", left, left.type(LANES))) as (whole, last):
        with whole:
            builder.store(builder.load(address, align=1), loaded)
        with last, builder.if_then(builder.icmp_signed(">", left, left.type(0))):
            inside = builder.sub(builder.shl(left.type(1), left), left.type(1))
            mask = builder.bitcast(inside, ir.VectorType(cgutils.bool_t, LANES))
            operands = address, cgutils.int32_t(1), mask, kind(None)
            shape = ir.FunctionType(kind, [operand.type for operand in operands])
            name = f"llvm.masked.load.v{LANES}{kind.element.intrinsic_name}"
            load = cgutils.get_or_insert_function(builder.module, shape, name)
            builder.store(builder.call(load, operands), loaded)
    return builder.load(loaded)


primitive(block_of, _block_type, _block_of, types.Array, types.Integer)
primitive(
    block_of, lambda number, _: number, lambda *given: given[3][0], types.Number, types.Integer
)


@compiled
def word_at(actions: NDArray[np.int8], block: int) -> Word:
    """The agents of one block who played 1, given the `actions` that `learn` gets."""
    return bits(block_of(actions, block) != 0)


def put_word(actions: NDArray[np.int8], start: int, word: Word) -> None:
    """Write a word's bits as 64 actions from `start` on. The array must have room for them."""
    actions[start : start + LANES] = unpack(word)


def _put_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    actions = context.make_array(signature.args[0])(context, builder, values[0])
    start, word = (context.cast(builder, values[i], signature.args[i], types.int64) for i in (1, 2))
    kind = ir.VectorType(cgutils.int8_t, LANES)
    # Without AVX-512, LLVM would widen a vector of bits one by one.
    octets = builder.bitcast(word, ir.VectorType(cgutils.int8_t, 8))
    spread = _lanes(builder, octets, [lane // 8 for lane in range(LANES)])
    own = builder.and_(spread, kind([1 << lane % 8 for lane in range(LANES)]))
    flags = builder.zext(builder.icmp_unsigned("!=", own, kind(None)), kind)
    builder.store(flags, builder.bitcast(builder.gep(actions.data, [start]), kind.as_pointer()), 1)
    return _short_loop(context, builder)


primitive(
    put_word,
    lambda actions, start, word: types.none if actions == types.int8[::1] else None,
    _put_word,
    types.Array,
    types.Integer,
    types.Integer,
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
    if kind.width == STRIP and not _has(context, "avx512f"):
        mask = _look_up_mask(builder, word)
    else:
        mask = builder.bitcast(word, ir.VectorType(cgutils.bool_t, kind.width))
    return builder.select(mask, chosen, otherwise)


def _look_up_mask(builder: Any, byte: Any) -> Any:
    """Loading each half of a strip's mask from a table is quicker than spreading its bits."""
    row, name = ir.VectorType(cgutils.intp_t, _HALF), "minority_env_masks"
    if name not in builder.module.globals:
        rows = [row([-(half >> lane & 1) for lane in range(_HALF)]) for half in range(2**_HALF)]
        cgutils.global_constant(builder.module, name, ir.ArrayType(row, len(rows))(rows))
    table, index = builder.module.globals[name], builder.zext(byte, cgutils.intp_t)
    low, high = (
        builder.load(cgutils.gep_inbounds(builder, table, 0, part(index, index.type(2**_HALF))))
        for part in (builder.urem, builder.udiv)
    )
    return _negative(builder, _lanes(builder, low, range(STRIP), high))


primitive(where, lambda _, *sides: _common(*sides), _where, types.Integer, types.Type, types.Type)


def like(model: Block, values: Block) -> Block:
    """`values` as a block with the number type of `model`."""
    return np.broadcast_to(values, model.shape).astype(model.dtype)


def _like(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _convert(context, builder, values[1], signature.args[1], signature.return_type)


primitive(like, lambda model, _: model, _like, BlockType, types.Type)


def single(values: Block) -> Block:
    """`values` as float32, for rough work: twice as many fit in a register."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _single(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _convert(context, builder, values[0], signature.args[0], signature.return_type)


primitive(single, lambda values: BlockType(types.float32, values.width), _single, BlockType)


def power_of_two(exponent: Block) -> Block:
    """2 ** exponent, for float64 exponents that are whole and from -1022 to 1023."""
    return np.ldexp(1.0, exponent.astype(np.int32))


def _power_of_two(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Adding 2**52 leaves the biased exponent in the low bits, to be shifted into its field.
    width = signature.return_type.width
    reals, integers = values[0].type, ir.VectorType(ir.IntType(64), width)
    biased = builder.bitcast(builder.fadd(values[0], reals([2.0**52 + 1023] * width)), integers)
    return builder.bitcast(builder.shl(biased, integers([52] * width)), reals)


primitive(power_of_two, lambda exponent: exponent, _power_of_two, BlockType)


def total(values: Block) -> float:
    """Return the sum of a float64 block. Halves are added in turn, so the order is fixed."""
    while len(values) > 1:
        half = len(values) // 2
        values = values[:half] + values[half:]
    return float(values[0])


def _total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = values[0]
    while vector.type.count > 1:
        half = vector.type.count // 2
        low, high = range(half), range(half, 2 * half)
        vector = builder.fadd(_lanes(builder, vector, low), _lanes(builder, vector, high))
    return builder.extract_element(vector, cgutils.int32_t(0))


primitive(
    total,
    lambda block: types.float64 if block.number == types.float64 else None,
    _total,
    BlockType,
)


def count(word: Word) -> int:
    """The number of bits that are set."""
    return int(unpack(word).sum())


def _count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(context.cast(builder, values[0], signature.args[0], types.int64))


primitive(count, lambda _: types.int64, _count, types.Integer)


def count_shared(masks: Block, word: int) -> Block:
    """Return, for each lane of an int32 block, how many set bits it shares with an int32."""
    return np.bitwise_count((masks & word).view(np.uint32)).astype(np.int32)


def _count_shared(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    word = _convert(context, builder, values[1], signature.args[1], signature.return_type)
    vector = word.type
    name = f"llvm.ctpop.v{vector.count}i32"
    popcount = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(vector, [vector]), name
    )
    return builder.call(popcount, [builder.and_(values[0], word)])


primitive(
    count_shared,
    lambda masks, _: masks if masks.number == types.int32 else None,
    _count_shared,
    BlockType,
    types.Integer,
)


@compiled
def take_first(word: Word) -> tuple[int, Word]:
    """The first lane whose bit is set, and the word without it."""
    below = np.int64(np.uint64(word) - np.uint64(1))  # unsigned, since the last lane is the sign
    return count(~word & below), word & below
