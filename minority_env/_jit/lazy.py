"""Lets compiled code read an object's properties, and learn which of them a function reads.

A caller can then skip the work behind every other property. The answer is the compiler's own: a
property counts as read if its getter is compiled into the function, by whatever route. So the
answer follows every edit, and holds for branches that have never run.
"""

import functools
from collections import defaultdict, namedtuple
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from numba import extending, types
from numba.core.registry import cpu_target

from minority_env._jit.blocks import primitive
from minority_env._jit.compilation import INLINED
from minority_env._jit.native import NumbaType

Facts = TypeVar("Facts")


class Lazy(Generic[Facts]):
    """A subclass has properties that work their values out from `self._facts`, a NamedTuple.

    Compiled code can make such an object and read its properties. Both cost nothing extra.
    """

    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _teach_numba(cls)


class _LazyType(types.Type):  # type: ignore[misc]
    """The numba type of a `Lazy` object. Each subclass of `Lazy` gets a subclass of this."""

    python_class: type

    def __init__(self, facts: NumbaType, reader: object = None) -> None:
        self.facts = facts
        self.reader = reader  # It keeps apart the objects that different calls are given.
        super().__init__(self.python_class.__name__)

    @property
    def key(self) -> object:
        return self.facts, self.reader


_read: defaultdict[_LazyType, set[str]] = defaultdict(set)
"""The properties that have been compiled for each type."""


def _properties(cls: type) -> dict[str, property]:
    return {name: member for name, member in vars(cls).items() if isinstance(member, property)}


def _teach_numba(cls: type) -> None:
    """Let compiled code hold an object of `cls`, which it does by holding just the facts."""
    kind: NumbaType = type(cls.__name__, (_LazyType,), {"python_class": cls})
    extending.register_model(kind)(lambda models, lazy: models.lookup(lazy.facts))
    primitive(cls, kind, _same_value, types.BaseNamedTuple)
    extending.overload_attribute(kind, "_facts", jit_options=INLINED)(
        lambda self: lambda self: _facts_of(self)
    )
    for name, member in _properties(cls).items():
        extending.overload_attribute(kind, name, jit_options=INLINED, strict=False)(
            _noted_when_compiled(name, member)
        )


def _noted_when_compiled(name: str, member: property) -> Callable[[_LazyType], object]:
    def getter_for(self: _LazyType) -> object:
        _read[self].add(name)
        return member.fget

    return getter_for


def _facts_of(lazy: Lazy[Facts]) -> Facts:
    return lazy._facts


def _same_value(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    context.nrt.incref(builder, signature.args[0], values[0])
    return values[0]


primitive(_facts_of, lambda lazy: lazy.facts, _same_value, _LazyType)


@functools.cache
def _flags_class(cls: type) -> Any:
    return namedtuple("PropertiesRead", _properties(cls))


def properties_read(function: Callable[..., object], arguments: tuple[object, ...]) -> Any:
    """Tell which properties of the last argument, a `Lazy`, the call `function(*arguments)` reads.

    The answer is a NamedTuple with a flag for each property, and in compiled code a constant.
    Python cannot know, so there every flag is true. Neither calls the function.
    """
    lazy_class: type = type(arguments[-1])
    flags = _flags_class(lazy_class)
    return flags._make(True for _ in flags._fields)


def _compiled_properties_read(function: NumbaType, arguments: NumbaType) -> Callable[..., Any]:
    *others, lazy = arguments
    watched = type(lazy)(lazy.facts, reader=(function, arguments))
    function.get_call_type(cpu_target.typing_context, (*others, watched), {})
    flags = _flags_class(lazy.python_class)
    answer = flags._make(name in _read[watched] for name in flags._fields)
    return lambda function, arguments: answer


extending.overload(properties_read, strict=False, jit_options=INLINED)(_compiled_properties_read)
