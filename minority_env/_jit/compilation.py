"""What is compiled, when, and how compiled code is reused without ever being stale.

numba's disk cache notices an edit only in the file of the outermost function. Here that function
is renamed after a hash of every source file that it may rest on, as they were at import. Users'
learners are not cached on disk. They are compiled once a process, and again when their
`snapshots.fingerprint` has changed.
"""

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import CellType, FunctionType
from typing import Any, ParamSpec, TypeVar, overload

import numba
from numba import extending, types
from numba.core.registry import cpu_target
from numba.core.typing import templates

P = ParamSpec("P")
R = TypeVar("R")
Marked = TypeVar("Marked", bound=Callable[..., Any])


def _folder_digest(folder: Path) -> str:
    files = sorted(folder.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _source_digest(definition: Any) -> str:
    """A hash of the Python files in the folder where `definition` stands."""
    return _folder_digest(Path(inspect.getfile(definition)).parent)


_PACKAGE = Path(__file__).resolve().parent.parent
CORE_FOLDERS = tuple(_PACKAGE / name for name in ("_jit", "lanes", "game", "engine"))
"""What all compiled code rests on."""

_CORE_DIGEST = tuple(map(_folder_digest, CORE_FOLDERS))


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
        vars(definition)["_compiled"] = True
        return extending.register_jitable(forceinline=True)(definition)
    if not (isinstance(definition, type) and hasattr(definition, "_fields")):
        raise TypeError(
            f"@compiled takes a NamedTuple class or a function, not {definition!r}: "
            "derive the class from typing.NamedTuple, or drop @compiled to run it as plain Python"
        )
    definition._compiled = True  # type: ignore[attr-defined]
    if cache:
        definition._source_digest = _source_digest(definition)  # type: ignore[attr-defined]
    for method in methods(definition).values():
        compiled(method)
    return definition


def is_compiled(definition: object) -> bool:
    return hasattr(definition, "_compiled")


def disk_key(cls: type) -> str | None:
    """What identifies the code of `cls` on disk, if it is cached. A subclass is other code."""
    return vars(cls).get("_source_digest")


def methods(cls: type) -> dict[str, FunctionType]:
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
    twin = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def build(function: Callable[..., Any], signature: Any, key: str | None, **constants: Any) -> Any:
    """Compile `function`, which captures no variables, with `constants` for globals.

    Given a `key`, it uses the disk cache.
    """
    twin = copy_function(function, **constants)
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
