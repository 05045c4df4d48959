"""What is compiled, when, and how compiled code is reused without ever being stale.

numba's disk cache notices an edit only in the file of the outermost function. Here that function
is renamed after a hash of every source file that it may rest on, as they were at import. Users'
learners are not cached on disk. They are compiled once a process, and again when their code or a
global that it reads has changed.
"""

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, ParamSpec, TypeVar, overload

import numba
import numpy as np
from numba import extending, types
from numba.core.registry import cpu_target
from numba.core.typing import templates

P = ParamSpec("P")
R = TypeVar("R")
Marked = TypeVar("Marked", bound=Callable[..., Any])


def _source_digest(definition: Any) -> str:
    """A hash of the Python files in the folder where `definition` stands."""
    files = sorted(Path(inspect.getfile(definition)).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


_CORE_DIGEST = _source_digest(_source_digest)


@overload
def compiled(definition: Marked, /) -> Marked: ...
@overload
def compiled(*, cache: bool) -> Callable[[Marked], Marked]: ...
def compiled(definition: Any = None, /, *, cache: bool = False) -> Any:
    """Mark a NamedTuple cohort, or a function that compiled code calls, as written for numba.

    Nothing is compiled until it plays, and Python can still call it. `cache=True` keeps a cohort's
    machine code on disk until a Python file in its folder changes. It is for installed packages
    whose rules use nothing that may change outside that folder.
    """
    if definition is None:
        return functools.partial(compiled, cache=cache)
    if isinstance(definition, FunctionType):
        return extending.register_jitable(forceinline=True)(definition)
    if not (isinstance(definition, type) and hasattr(definition, "_fields")):
        raise TypeError(
            f"@compiled takes a NamedTuple class or a function, not {definition!r}: "
            "derive the class from typing.NamedTuple, or drop @compiled to run it as plain Python"
        )
    definition._compiled = True  # type: ignore[attr-defined]
    if cache:
        definition._source_digest = _source_digest(definition)  # type: ignore[attr-defined]
    for method in _methods(definition).values():
        compiled(method)
    return definition


def is_compiled(cls: type) -> bool:
    return hasattr(cls, "_compiled")


def disk_key(cls: type) -> str | None:
    """What identifies the code of `cls` on disk, if it is cached. A subclass is other code."""
    return vars(cls).get("_source_digest")


def _methods(cls: type) -> dict[str, FunctionType]:
    return {
        name: member
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if isinstance(member, FunctionType) and member.__module__ not in ("collections", "typing")
        if not name.startswith("__")
    }


class _Method(types.BoundFunction):  # type: ignore[misc]
    """`self.method(...)` in compiled code: a call of that function with `self` put first."""

    def get_impl_key(self, signature: Any) -> Any:
        return self.template.callee.get_impl_key(signature)


class _MethodLookup(templates.AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        cls = owner.instance_class
        if not is_compiled(cls) or (method := _methods(cls).get(name)) is None:
            return None

        class Call(templates.AbstractTemplate):  # type: ignore[misc]
            key = name
            callee = self.context.resolve_value_type(method)

            def generic(self, arguments: Any, keywords: Any) -> Any:
                found = self.callee.get_call_type(self.context, (owner, *arguments), keywords)
                return found.as_method()

        return _Method(Call, owner)


extending.infer_getattr(_MethodLookup)
extending.register_model(_Method)(lambda models, method: models.lookup(method.this))


def snapshot(cls: type) -> type:
    """A twin of a marked class that numba has never seen, so that it reads the code afresh."""
    if not is_compiled(cls):
        return cls
    helpers: dict[FunctionType, FunctionType] = {}

    def with_helpers(function: FunctionType) -> FunctionType:
        twin = _copy(function)
        for name in global_names(function.__code__):
            if _is_helper(helper := function.__globals__.get(name), function):
                assert isinstance(helper, FunctionType)
                if helper not in helpers:
                    helpers[helper] = helper  # ends a recursion, which numba then reports
                    helpers[helper] = compiled(with_helpers(helper))
                twin.__globals__[name] = helpers[helper]
        return twin

    methods = {name: with_helpers(method) for name, method in _methods(cls).items()}
    return compiled(type(cls.__name__, (cls,), methods))


def _is_helper(value: object, user: FunctionType) -> bool:
    """Plain functions from a cohort's own module are compiled along with it."""
    return isinstance(value, FunctionType) and value.__module__ == user.__module__


def _copy(function: Any, **constants: Any) -> FunctionType:
    scope = function.__globals__ | constants
    return FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)


def global_names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that `code` names, in nested functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)


def fingerprint(cls: type) -> Hashable:
    """The code of a marked class, and the values that numba would freeze into it."""
    seen: set[FunctionType] = set()

    def of_function(function: FunctionType) -> Hashable:
        if function in seen:
            return None
        seen.add(function)
        names, scope = list(global_names(function.__code__)), function.__globals__
        read = [scope[name] for name in names if name in scope]
        read += [cell.cell_contents for cell in function.__closure__ or ()]
        modules = [vars(value) for value in read if isinstance(value, ModuleType)]
        read += [module[name] for module in modules for name in names if name in module]
        return function.__code__, of_value((function.__defaults__, *read))

    def of_value(value: Any) -> Hashable:
        if isinstance(value, FunctionType):
            return of_function(value)
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, tuple):
            return tuple(map(of_value, value))
        return (type(value), value) if isinstance(value, Hashable) else id(value)

    return of_value(tuple(_methods(cls).values())) if is_compiled(cls) else None


def build(function: Callable[..., Any], signature: Any, key: str | None, **constants: Any) -> Any:
    """Compile `function`, with `constants` for globals. Given a `key`, use the disk cache."""
    twin = _copy(function, **constants)
    if key is not None:
        # numba's index of a function's versions is not safe against two processes that write at
        # once, so each version gets a name, and so an index, of its own.
        machine = cpu_target.target_context.codegen().magic_tuple()
        version = key, _CORE_DIGEST, machine, numba.__version__, numba.config.BOUNDSCHECK
        twin.__qualname__ += "_" + hashlib.sha256(repr(version).encode()).hexdigest()[:20]
    dispatcher = numba.njit(twin, nogil=True, no_cfunc_wrapper=True)
    if key is not None:
        with contextlib.suppress(RuntimeError):  # raised when no folder is writable
            dispatcher.enable_caching()
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def kernel(signature: Any) -> Callable[[Callable[P, R]], Callable[[], Callable[P, R]]]:
    """Decorate a compiled entry point that has one numba `signature` and releases the GIL.

    The result is a loader: `play()(...)` compiles, or reads the disk cache, on first use.
    """

    def loader(function: Callable[P, R]) -> Callable[[], Callable[P, R]]:
        return functools.cache(
            functools.partial(build, function, signature, _source_digest(function))
        )

    return loader
