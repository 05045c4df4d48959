"""Quicker ways through numba's typing and lowering, to code that does just the same.

Bundled code is mostly arithmetic and indexing. numba types each such operation several times, by
trying every template, and spells an index out in some fifty instructions for LLVM to drop again.
"""

import functools
import operator
from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering, utils
from numba.np import arrayobj

_MEMINFO, _PARENT, _ITEMS, _ITEM_SIZE, _DATA, _SHAPE, _STRIDES = range(7)  # of numba's array
_OPERATORS = frozenset({*utils.OPERATORS_TO_BUILTINS, range, len, bool, "getiter", "iternext"})


class Typing:
    """A typing context for one function. It remembers what each call gives."""

    def __init__(self, context: Any) -> None:
        self._context = context
        # A function may be compiled anew for each caller's options, so only operators are shared.
        self._call = functools.cache(_signature.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, operands: Any, keywords: Any) -> Any:
        if keywords:
            return self._context.resolve_function_type(function, operands, keywords)
        shared = getattr(function, "typing_key", function) in _OPERATORS
        return (_signature if shared else self._call)(self._context, function, *operands)

    def resolve_setitem(self, *operands: Any) -> Any:
        return _signature(self._context, self.resolve_value_type(operator.setitem), *operands)


@functools.lru_cache(1024)
def _signature(context: Any, function: Any, *operands: Any) -> Any:
    return context.resolve_function_type(function, operands, {})


@functools.lru_cache(1024)
def _may_own_memory(models: Any, kind: Any) -> bool:
    return bool(models[kind].contains_nrt_meminfo())


@functools.cache
def _size(item: Any, machine: Any) -> Any:
    return cgutils.intp_t(item.get_abi_size(machine))


def item_size(context: Any, kind: Any) -> Any:
    """The bytes of an item of an array of numba type `kind`."""
    return _size(context.get_data_type(kind.dtype), context.target_data)


def make_array(context: Any, builder: Any, kind: Any, data: Any, shape: Any, strides: Any) -> Any:
    """An array at the address `data`. It owns no memory."""
    layout = context.get_value_type(kind)
    fields: dict[tuple[int, ...], Any] = {
        (_ITEMS,): functools.reduce(builder.mul, shape, cgutils.intp_t(1)),
        (_ITEM_SIZE,): item_size(context, kind),
        (_DATA,): builder.inttoptr(data, layout.elements[_DATA]),
    }
    for axis in range(kind.ndim):
        fields[_SHAPE, axis], fields[_STRIDES, axis] = shape[axis], strides[axis]
    array = layout(None)
    for place, value in fields.items():
        array = builder.insert_value(array, value, place)
    return array


class Lower(lowering.Lower):  # type: ignore[misc]
    def lower_inst(self, step: Any) -> None:
        """numba turns each instruction into text for its log, a whole table if it names one."""
        if isinstance(step, ir.Assign) and isinstance(step.value, ir.Global):
            name = step.target.name
            self.storevar(self.lower_assign(self.typeof(name), step), name)
        else:
            super().lower_inst(step)

    def incref(self, kind: Any, value: Any) -> None:
        self._count(super().incref, kind, value)

    def decref(self, kind: Any, value: Any) -> None:
        self._count(super().decref, kind, value)

    def _count(self, change: Any, kind: Any, value: Any) -> None:
        """numba would take every value apart in search of memory that it owns."""
        if isinstance(kind, types.Array):
            change(types.MemInfoPointer(kind.dtype), self.builder.extract_value(value, _MEMINFO))
        elif _may_own_memory(self.context.data_model_manager, kind):
            change(kind, value)

    def lower_binop(self, result: Any, expression: Any, function: Any) -> Any:
        if expression.static_rhs is not ir.UNDEFINED:  # a constant power
            return super().lower_binop(result, expression, function)
        context, signature = self.context, self.fndesc.calltypes[expression]
        function = context.typing_context.resolve_value_type(function)
        exact = _signature(context.typing_context, function, *signature.args)
        operands = list(map(self._cast_var, (expression.lhs, expression.rhs), signature.args))
        value = context.get_function(function, exact)(self.builder, operands)
        return context.cast(self.builder, value, signature.return_type, result)

    def lower_getitem(
        self, result: Any, expression: Any, array: Any, index: Any, signature: Any
    ) -> Any:
        if (place := self._place(array, index)) is None:
            return super().lower_getitem(result, expression, array, index, signature)
        kind = self.typeof(array.name)
        item = arrayobj.load_item(self.context, self.builder, kind, place)
        return self.context.cast(self.builder, item, kind.dtype, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (place := self._place(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        kind = self.typeof(array.name)
        item = self._cast_var(value, kind.dtype)
        return arrayobj.store_item(self.context, self.builder, kind, item, place)

    def _place(self, array: Any, index: Any) -> Any:
        """A pointer to one item of a contiguous array, or None if `index` asks for other things."""
        context, builder = self.context, self.builder
        kind, key = self.typeof(array.name), self.typeof(index.name)
        keys = list(key) if isinstance(key, types.BaseTuple) else [key]
        if not (
            isinstance(kind, types.Array)
            and (kind.layout, kind.ndim) == ("C", len(keys))
            and all(isinstance(each, types.Integer) for each in keys)
        ):
            return None
        whole, given = self.loadvar(array.name), self.loadvar(index.name)
        place = builder.extract_value(whole, _DATA)
        for axis, each in enumerate(keys):
            size = builder.extract_value(whole, (_SHAPE, axis))
            at = given if each is key else builder.extract_value(given, axis)
            at = arrayobj.fix_integer_index(context, builder, each, at, size)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, at, size, axis)
            if axis == kind.ndim - 1:
                place = builder.gep(place, [at])
            else:
                offset = builder.mul(at, builder.extract_value(whole, (_STRIDES, axis)))
                octets = builder.gep(builder.bitcast(place, cgutils.voidptr_t), [offset])
                place = builder.bitcast(octets, place.type)
        return place
