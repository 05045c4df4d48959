"""Teaches numba a block of 64 numbers as one value, which LLVM maps onto SIMD registers.

Each operation stands here twice over: as the NumPy code that says what it means, which runs when a
cohort is interpreted, and as the LLVM instructions that it compiles to.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype, from_dtype
from numpy.typing import NDArray

LANES = 64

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
    size = int(np.dtype(dtype).itemsize) * LANES
    for length in shape:
        size *= length
    spare = np.zeros(size + 63, np.uint8)
    return Blocks((*shape, LANES), dtype, spare, -spare.ctypes.data % 64)


def _realigned(values: NDArray[Any]) -> Blocks:
    blocks = zeros(values.shape[:-1], values.dtype)
    blocks[...] = values
    return blocks


class BlockType(types.Type):  # type: ignore[misc]
    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(f"Block({number})")


class _BlockModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, kind: BlockType) -> None:
        lane = models.lookup(kind.number).get_value_type()
        super().__init__(models, kind, ir.VectorType(lane, LANES))


extending.register_model(BlockType)(_BlockModel)

_WORD = ir.IntType(LANES)
_MASK = ir.VectorType(ir.IntType(1), LANES)


def _common(*operands: Any) -> BlockType:
    """NumPy's promotion, in which a lone number does not widen a block of its own kind."""
    kinds = [
        as_dtype(operand.number)
        if isinstance(operand, BlockType)
        else (0.0 if isinstance(operand, types.Float) else 0)
        for operand in operands
    ]
    return BlockType(from_dtype(np.result_type(*kinds)))


def _convert(context: Any, builder: Any, value: Any, source: Any, target: BlockType) -> Any:
    vector = context.get_value_type(target)
    if not isinstance(source, BlockType):
        number = context.cast(builder, value, source, target.number)
        first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))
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

    def typer(first: Any, second: Any = None, third: Any = None) -> Any:
        given = [kind for kind in (first, second, third) if kind is not None]
        fits = len(given) == len(operands) and all(map(isinstance, given, operands))
        return result(*given) if fits else None

    # numba passes operands through the typer's signature, so that must have the right length.
    typers = [lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c)]
    extending.type_callable(function)(lambda context: typers[len(operands) - 1])
    extending.lower_builtin(function, *operands)(emit)


def _binary(function: Any, emit: Callable[[Any, Any, Any, bool], Any], *, compares: bool) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common(*signature.args)
        left, right = (
            _convert(context, builder, value, kind, common)
            for value, kind in zip(values, signature.args, strict=True)
        )
        return emit(builder, left, right, isinstance(common.number, types.Float))

    result = (lambda *_: BlockType(types.boolean)) if compares else _common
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


def _maximum(builder: Any, first: Any, second: Any, real: bool) -> Any:
    return builder.select(_comparison(">")(builder, first, second, real), first, second)


_binary(maximum, _maximum, compares=False)
for _name in "add", "sub", "mul":
    _binary(getattr(operator, _name), _arithmetic(_name), compares=False)
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _binary(getattr(operator, _name), _comparison(_symbol), compares=True)


def pack(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    """A word for each 64 flags along the last axis. For use outside compiled code."""
    return np.packbits(np.asarray(flags), axis=-1, bitorder="little").view(np.int64)[..., 0]


def bits(comparison: Block) -> Word:
    """The lanes in which a comparison of blocks holds."""
    return pack(comparison)[()]


def _bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(values[0], _WORD)


_primitive(
    bits, lambda mask: types.int64 if mask.number == types.boolean else None, _bits, BlockType
)


def unpack(words: Word) -> NDArray[np.int8]:
    """The bits of `words`, as 0 or 1 along the last axis. For use outside compiled code."""
    octets = np.ascontiguousarray(words, np.int64).view(np.uint8)
    return np.unpackbits(octets, axis=-1, bitorder="little").view(np.int8)


def where(word: Word, chosen: Block, otherwise: Block) -> Block:
    """`chosen` in the lanes whose bit is set, and `otherwise` in the rest."""
    return np.where(unpack(word), chosen, otherwise)


def _where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    word = context.cast(builder, values[0], signature.args[0], types.int64)
    chosen, otherwise = (
        _convert(context, builder, values[at], signature.args[at], signature.return_type)
        for at in (1, 2)
    )
    return builder.select(builder.bitcast(word, _MASK), chosen, otherwise)


_primitive(where, lambda _, *sides: _common(*sides), _where, types.Integer, types.Type, types.Type)


def like(model: Block, values: Block) -> Block:
    """`values` as a block with the number type of `model`."""
    return np.broadcast_to(values, LANES).astype(model.dtype)


def _like(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _convert(context, builder, values[1], signature.args[1], signature.return_type)


_primitive(like, lambda model, _: model, _like, BlockType, types.Type)


def power_of_two(exponent: Block) -> Block:
    """2 ** exponent, for float64 exponents that are whole and from -1022 to 1023."""
    return np.ldexp(1.0, exponent.astype(np.int32))


def _power_of_two(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Adding 2**52 leaves the biased exponent in the low bits, to be shifted into its field.
    reals, integers = values[0].type, ir.VectorType(_WORD, LANES)
    biased = builder.bitcast(builder.fadd(values[0], reals([2.0**52 + 1023] * LANES)), integers)
    return builder.bitcast(builder.shl(biased, integers([52] * LANES)), reals)


_primitive(power_of_two, lambda exponent: exponent, _power_of_two, BlockType)


def count(word: Word) -> int:
    """The number of bits that are set."""
    return int(unpack(word).sum())


def _count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(context.cast(builder, values[0], signature.args[0], types.int64))


_primitive(count, lambda _: types.int64, _count, types.Integer)
