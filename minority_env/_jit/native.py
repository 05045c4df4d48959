"""Lets compiled code reach Python's arrays, generators and functions by address.

Passing a population to numba as arguments costs microseconds a call, and counting references to
its arrays costs more than a round does. So a value is described once, as a row of int64 words, and
compiled code rebuilds it from there without owning it. Whoever holds a `Handle` keeps it alive.
"""

import functools
import itertools
import struct
import weakref
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.np.numpy_support import from_dtype

from minority_env._jit import generators
from minority_env._jit.blocks import Blocks, BlockType, data_address, holds_blocks, make_array
from minority_env._jit.closures import Closure, opened

Layout: TypeAlias = Any
"""What a value's numba type depends on. It is hashable, and far quicker to find than the type."""

NumbaType: TypeAlias = Any
"""One of numba's types, for which numba has no annotations."""


class Constant(int):
    """An integer field that is compiled in. Each value of it is compiled separately."""


class ArrayLayout(NamedTuple):
    dtype: np.dtype[Any]
    ndim: int
    contiguous: bool
    writeable: bool
    blocks: bool


class TupleLayout(NamedTuple):
    cls: type
    fields: tuple[Layout, ...]


class FunctionLayout(NamedTuple):
    """A function is compiled in, as a `Constant` is."""

    function: Callable[..., Any]


class Handle:
    """A value that compiled code can `borrow` from `address`. Its arrays cannot be resized."""

    def __init__(self, value: Any) -> None:
        words: list[int] = []
        self.value = value
        self._pins: list[object] = []
        self.layout = _describe(value, words, self._pins)
        self._words = np.array(words, np.int64)
        self.address = data_address(self._words)

    def replace_first(self, field: Any) -> bool:
        """Put `field` in place of a NamedTuple's first field, unless it has another layout."""
        words: list[int] = []
        pins: list[object] = []
        if _describe(field, words, pins) != self.layout.fields[0]:
            return False
        self._words[: len(words)], self._pins[: len(pins)] = words, pins
        self.value = self.value._make((field, *self.value[1:]))
        return True


_NUMERIC = "?fdFD" + np.typecodes["AllInteger"]
_BOOLEANS = bool, np.bool_
_INTEGERS = int, np.integer, np.bool_
_C_CONTIGUOUS, _WRITEABLE = 0x1, 0x400  # of NumPy's C API
_INT64, _FLOAT64 = struct.Struct("q"), struct.Struct("d")
_LONGEST_TUPLE = 32  # compiling takes time that grows as the square of a tuple's length


@functools.lru_cache(maxsize=1024)
def _array_facts(
    blocks: bool, dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...], flags: int
) -> tuple[ArrayLayout, tuple[int, ...]]:
    """An array's layout, and the words that follow its address."""
    if dtype.char not in _NUMERIC or not dtype.isnative:
        raise TypeError(f"A field holds a value of type array of {dtype}.")
    contiguous, writeable = bool(flags & _C_CONTIGUOUS), bool(flags & _WRITEABLE)
    if blocks := blocks and contiguous and holds_blocks(shape, dtype):
        shape, strides = shape[:-1], strides[:-1]
    return ArrayLayout(dtype, len(shape), contiguous, writeable, blocks), shape + strides


def _is_sequence(value: tuple[Any, ...]) -> bool:
    """Whether a tuple is a run of numbers, such as one for each agent, and not a record."""
    if type(value) is tuple and len(value) <= _LONGEST_TUPLE:
        return False
    return all(issubclass(kind, (*_INTEGERS, float, np.floating)) for kind in set(map(type, value)))


def _describe(value: Any, words: list[int], pins: list[object]) -> Layout:
    """Append the words that describe `value`, and what keeps those true. Give its layout."""
    if type(value) is int and -(2**63) <= value < 2**63:  # the commonest field, and the quickest
        words.append(value)
        return int
    if isinstance(value, np.ndarray):
        layout, rest = _array_facts(
            isinstance(value, Blocks), value.dtype, value.shape, value.strides, value.flags.num
        )
        words.append(data_address(value))
        words += rest
        while isinstance(base := value.base, np.ndarray):
            value = base
        # NumPy moves no array that has a weak reference, even when told to skip its checks.
        pins += value, weakref.ref(value)
        return layout
    if isinstance(value, tuple):
        cls = type(value) if hasattr(value, "_fields") else tuple
        if cls is Closure:
            value = opened(value)  # type: ignore[arg-type]
        if cls is tuple and _is_sequence(value):
            numbers = np.array(value)
            numbers.flags.writeable = False
            return _describe(numbers, words, pins)
        fields = tuple([_describe(field, words, pins) for field in value])
        return tuple.__new__(TupleLayout, (cls, fields))
    if isinstance(value, float):
        words += _INT64.unpack(_FLOAT64.pack(value))
        return float
    if isinstance(value, Constant):
        return value
    if isinstance(value, _INTEGERS):
        if not -(2**63) <= int(value) < 2**63:
            raise TypeError(f"A field holds {value}, which does not fit in an int64.")
        words.append(int(value))
        return bool if isinstance(value, _BOOLEANS) else int
    if isinstance(value, np.floating):
        return _describe(float(value), words, pins)
    if isinstance(value, np.random.Generator):
        words += generators.describe(value)
        is_sfc64 = type(value.bit_generator) is np.random.SFC64
        return np.random.SFC64 if is_sfc64 else np.random.Generator
    if value is None:
        return None
    if isinstance(value, FunctionType) or extending.is_jitted(value):
        return FunctionLayout(value)
    raise TypeError(f"A field holds a value of type {type(value).__name__}.")


def writable(value: Any) -> Any:
    """`value` with its read-only arrays copied. joblib, for one, unpickles large arrays so."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(writable, value))
    return np.require(value, requirements=["W", "A"]) if isinstance(value, np.ndarray) else value


_PLAIN_TYPES = {
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    None: types.none,
    np.random.Generator: generators.ANY_GENERATOR,
    np.random.SFC64: generators.SFC64,
}


def numba_type(layout: Layout, stand_in: Callable[[Any], Any] = lambda code: code) -> Any:
    """The type of values with this layout. `stand_in` may swap each class and function."""
    if isinstance(layout, ArrayLayout):
        item = from_dtype(layout.dtype)
        return types.Array(
            BlockType(item) if layout.blocks else item,
            layout.ndim,
            "C" if layout.contiguous else "A",
            readonly=not layout.writeable,
            aligned=not layout.blocks,  # LLVM would assume that a block is aligned to its size
        )
    if isinstance(layout, TupleLayout):
        fields = [numba_type(field, stand_in) for field in layout.fields]
        if layout.cls is tuple:
            return types.Tuple(fields)
        # numba does not pass an empty `self` on to a method, hence the filler.
        return types.NamedTuple(fields or [types.none], stand_in(layout.cls))
    if isinstance(layout, FunctionLayout):
        function = stand_in(layout.function)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(function)
    if isinstance(layout, Constant):
        return types.IntegerLiteral(int(layout))
    return _PLAIN_TYPES[layout]


def type_of(example: Any) -> Any:
    """The numba type by which to `borrow` values that are laid out like `example`."""
    return numba_type(Handle(example).layout)


def _words(builder: Any, start: Any) -> Iterator[Any]:
    """No compiled code changes them, so LLVM may load each once, whatever is stored after that."""
    for at in itertools.count():
        word = builder.load(cgutils.gep_inbounds(builder, start, at))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        yield word


def _read(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """The value of numba type `kind` that the next `words` describe. It owns no memory."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_read(context, builder, x, words) for x in kind])
    if isinstance(kind, types.Array):
        data, *sizes = itertools.islice(words, 1 + 2 * kind.ndim)
        return make_array(context, builder, kind, data, sizes[: kind.ndim], sizes[kind.ndim :])
    if isinstance(kind, types.NumPyRandomGeneratorType):
        return generators.rebuild(context, builder, kind, words)
    if isinstance(kind, types.IntegerLiteral):
        return context.get_constant(types.int64, kind.literal_value)
    if kind == types.none or isinstance(kind, types.Callable):
        return context.get_dummy_value()
    if kind == types.float64:
        return builder.bitcast(next(words), context.get_value_type(kind))
    return context.cast(builder, next(words), types.int64, kind)


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    function: Callable[..., Any] = extending.intrinsic(definition)
    return function


@_intrinsic
def borrow(typing: Any, address: Any, kind: Any) -> Any:
    """The value of numba type `kind` that a `Handle` keeps at `address`.

    Given the value itself in place of its address, it returns that.
    """
    if not isinstance(address, types.Integer):
        return address(address, kind), lambda context, builder, signature, values: values[0]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = _words(builder, builder.inttoptr(values[0], cgutils.intp_t.as_pointer()))
        return _read(context, builder, signature.return_type, words)

    return kind.instance_type(types.int64, kind), emit


@_intrinsic
def unowned(typing: Any, array: Any) -> Any:
    """A view of an argument, whose slices then cost no atomic reference counts."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()

    return array(array), emit


def address_of(dispatcher: Any) -> int:
    """Where `call` finds a function that was compiled for one signature and returns an int64."""
    (result,) = dispatcher.overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@_intrinsic
def call(typing: Any, function: Any, handle: Any, number: Any) -> Any:
    """Call the compiled function at an address with two integers. Its errors pass on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # numba's convention, but an error's details go straight to where our caller looks for them.
        kind = context.call_conv.get_function_type(types.int64, signature.args[1:]).as_pointer()
        with builder.goto_entry_block():
            result, error = builder.alloca(cgutils.intp_t), builder.function.args[1]
        status = builder.call(builder.inttoptr(values[0], kind), (result, error, *values[1:]))
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
            builder.ret(status)
        return builder.load(result)

    return types.int64(types.int64, types.int64, types.int64), emit


@_intrinsic
def call_python(typing: Any, identity: Any, numbers: Any) -> Any:
    """Take the GIL and call the Python function with this `id`, which must return an int."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        boxed = list(
            map(python.from_native_value, numbers, cgutils.unpack_tuple(builder, values[1]))
        )
        returned = python.call_function_objargs(builder.inttoptr(values[0], python.pyobj), boxed)
        for argument in boxed:
            python.decref(argument)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, returned)):
            python.gil_release(gil)
            context.call_conv.return_exc(builder)
        result = python.long_as_longlong(returned)
        python.decref(returned)
        python.gil_release(gil)
        return result

    return types.int64(types.int64, numbers), emit
