"""What is compiled, and when.

Bundled code is kept in the disk `cache`. Users' learners are compiled once a process, and again
when their `snapshots.fingerprint` has changed.
"""

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator
from types import CellType, FunctionType
from typing import Any, ParamSpec, TypeVar, overload

import numba
from numba import extending, types
from numba.core.typing import templates

from minority_env._jit import cache as disk
from minority_env._jit.cache import is_bundled
from minority_env._jit.signals import ctrl_c_deferred
from minority_env._jit.tracebacks import WithLines

P = ParamSpec("P")
R = TypeVar("R")
Marked = TypeVar("Marked", bound=Callable[..., Any])

GENERATOR = "NumPyRandomGeneratorType('NumPyRandomGeneratorType')"
"""The type of a `np.random.Generator`, for the signature of a `kernel`."""

# Bundled code divides by no zero, and a test for one would keep its loops out of SIMD.
_BUNDLED = {"error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = _BUNDLED | {"forceinline": True}
"""numba's options for a function that only compiled code calls."""


@overload
def compiled(definition: Marked, /) -> Marked: ...
@overload
def compiled(*, cache: bool = ..., boundscheck: bool = ...) -> Callable[[Marked], Marked]: ...
def compiled(definition: Any = None, /, *, cache: bool = False, boundscheck: bool = True) -> Any:
    """Mark a NamedTuple cohort, or a function that compiled code calls, as written for numba.

    Nothing is compiled until it plays, and Python can still call it.

    Args:
        cache: Keep a cohort's machine code on disk until a Python file in its package changes. It
            is for installed packages whose rules use nothing from elsewhere that may change.
        boundscheck: Raise `IndexError` for an index out of range. Without the check, code is
            quicker, and such an index gives wrong numbers or a crash.
    """
    if definition is None:
        return functools.partial(compiled, cache=cache, boundscheck=boundscheck)
    if isinstance(definition, FunctionType):
        vars(definition)["_boundscheck"] = boundscheck
        return make_callable(definition, boundscheck)
    if not (isinstance(definition, type) and hasattr(definition, "_fields")):
        raise TypeError(
            f"@compiled takes a NamedTuple class or a function, not {definition!r}: "
            "derive the class from typing.NamedTuple, or drop @compiled to run it as plain Python"
        )
    definition._compiled = True  # type: ignore[attr-defined]
    definition._boundscheck = boundscheck  # type: ignore[attr-defined]
    if cache:
        definition._source_key = disk.source_key(definition)  # type: ignore[attr-defined]
    for method in methods(definition).values():
        make_callable(method, boundscheck)
    return definition


def make_callable(function: Marked, boundscheck: bool, error_model: str = "python") -> Marked:
    """Let compiled code call `function`, by compiling it into each caller."""
    vars(function)["_compiled"] = True
    extending.register_jitable(**INLINED | options(function, boundscheck, error_model))(function)
    return function


def options(function: Any, boundscheck: bool, error_model: str) -> dict[str, Any]:
    """What numba needs for a function. Bundled code has its indices checked by its tests."""
    if is_bundled(function):
        return {}
    return {"boundscheck": boundscheck, "error_model": error_model, "pipeline_class": WithLines}


def is_compiled(definition: object) -> bool:
    return hasattr(definition, "_compiled")


def disk_key(cls: type) -> str | None:
    """What identifies the code of `cls` on disk, if it is cached. A subclass is other code."""
    return vars(cls).get("_source_key")


def methods(cls: type) -> dict[str, FunctionType]:
    """Return the plain methods of a class, with any that it borrows as a `records.record_class`."""
    borrowed: dict[str, FunctionType] = getattr(cls, "_borrowed_methods", dict)()
    return borrowed | {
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
        if not is_compiled(cls) or (method := methods(cls).get(name)) is None:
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


def copy_function(function: Any, **constants: Any) -> FunctionType:
    """`function` with globals and captured variables of its own, and `constants` added."""
    cells = tuple(CellType() for _ in function.__closure__ or ())
    scope = function.__globals__ | constants
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def require_compiler() -> None:
    if numba.config.DISABLE_JIT:
        raise RuntimeError(
            "NUMBA_DISABLE_JIT is set, but the game's loop exists only as compiled code: unset it. "
            "To debug a compiled cohort, wrap its policy in minority_env.testing.Interpreted."
        )


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """The garbage collector would take a tenth of the time, and find little."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def build(function: Callable[..., Any], signature: Any, key: str | None, **constants: Any) -> Any:
    """Compile the bundled `function`, which captures no variables, with `constants` for globals.

    Given a `key`, it uses the disk cache.
    """
    require_compiler()
    copy = copy_function(function, **constants)
    dispatcher = numba.njit(copy, nogil=True, **_BUNDLED)
    if key is not None:
        copy.__qualname__ += "_" + disk.version(key)  # which also keeps the symbols apart
        dispatcher._cache = disk.DiskCache(copy)
    # LLVM calls back into Python, and drops what is raised there.
    with ctrl_c_deferred(), _without_collecting():
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def kernel(signature: Any) -> Callable[[Callable[P, R]], Callable[[], Callable[P, R]]]:
    """Decorate a compiled entry point that has one numba `signature` and releases the GIL.

    The result is a loader: `play()(...)` compiles, or reads the disk cache, on first use.
    """

    def loader(function: Callable[P, R]) -> Callable[[], Callable[P, R]]:
        return functools.cache(
            functools.partial(build, function, signature, disk.source_key(function))
        )

    return loader
