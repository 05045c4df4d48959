"""Reads values back, in compiled code, from the words that a `native.Handle` describes them by."""

from collections.abc import Sequence
from typing import Any

from numba import extending, types
from numba.core import cgutils

from minority_env._jit import generators
from minority_env._jit.shortcuts import make_array


class Record(types.Type):  # type: ignore[misc]
    """A NamedTuple as a pointer to its words. It has its fields and methods, but is no tuple.

    numba passes a tuple number by number, which for a board or a cohort is slow to compile.
    """

    def __init__(self, cls: Any, fields: Sequence[Any]) -> None:
        self.instance_class, self.fields = cls, dict(zip(cls._fields, fields, strict=True))
        self._key = cls, *fields
        super().__init__(cls.__name__)

    @property
    def key(self) -> Any:
        return self._key


class _RecordModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, kind: Record) -> None:
        super().__init__(models, kind, cgutils.intp_t.as_pointer())


extending.register_model(Record)(_RecordModel)


def _field(context: Any, builder: Any, record: Record, words: Any, name: str) -> Any:
    at = list(record.fields).index(name)
    return _item(context, builder, list(record.fields.values()), words, at)


extending.lower_getattr_generic(Record)(_field)


def _item(context: Any, builder: Any, kinds: Sequence[Any], words: Any, at: int) -> Any:
    start = cgutils.gep_inbounds(builder, words, sum(map(_word_count, kinds[:at])))
    return read(context, builder, kinds[at], start)


def _word_count(kind: Any) -> int:
    if isinstance(kind, types.Array):
        return int(1 + 2 * kind.ndim)
    if isinstance(kind, Record | types.BaseTuple):
        return sum(map(_word_count, kind.fields.values() if isinstance(kind, Record) else kind))
    if isinstance(kind, types.NumPyRandomGeneratorType):
        return len(generators.FIELDS)
    return int(kind in (types.boolean, types.int64, types.float64))  # all else is compiled in


def _word(builder: Any, start: Any, at: int) -> Any:
    """No compiled code changes it, so LLVM may load it once, whatever is stored after that."""
    word = builder.load(cgutils.gep_inbounds(builder, start, at))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def read(context: Any, builder: Any, kind: Any, start: Any) -> Any:
    """The value of numba type `kind` whose words begin at `start`. It owns no memory."""
    if isinstance(kind, Record):
        return start
    if isinstance(kind, types.BaseTuple):
        items = [_item(context, builder, kind.types, start, at) for at in range(len(kind))]
        return context.make_tuple(builder, kind, items)
    words = (_word(builder, start, at) for at in range(_word_count(kind)))
    if isinstance(kind, types.Array):
        data, *sizes = words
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
