"""Pickles of an experiment: one to send to workers, and one to tell whether it has changed."""

import dis
import functools
import hashlib
import importlib.util
import io
import os
import sys
import threading
from contextlib import ExitStack
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from minority_env.sweeps import own_modules

_CACHED_FUNCTION = type(functools.cache(len))
_registering = threading.Lock()  # what cloudpickle copies is set for the whole process


class _Copier(cloudpickle.Pickler):  # type: ignore[misc]
    """Its pickles load as new objects.

    cloudpickle and numba tag a script's classes and functions, so that loading one again gives
    the earlier object, with the globals of whichever load came first or last.
    """

    def reducer_override(self, value: Any) -> Any:
        if _is_jitted(value) and value._can_compile:
            return type(value), (value.py_func, value.locals, value.targetoptions)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2:
            make, (*arguments, _tag, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced


def _is_jitted(value: Any) -> bool:
    return type(value).__name__ == "CPUDispatcher"


def dumps(value: Any) -> bytes:
    """`value` with all that it uses from the script or notebook, as that is now."""
    with _registering:
        _Copier(file := io.BytesIO()).dump(value)
    return file.getvalue()


class _Hasher(_Copier):
    """Leaves out what differs between processes, and adds the state of the files that are named."""

    def __init__(self, own: dict[str, ModuleType], store: Path) -> None:
        self._hash = hashlib.sha256()
        super().__init__(SimpleNamespace(write=self._hash.update))
        self._own, self._store = own, store
        self._modules: set[str] = set()
        self._opened: set[str] = set()

    def of(self, value: Any) -> str:
        self.dump(value)
        packages = {name.partition(".")[0] for name in self._modules}
        for name in sorted((self._modules | packages) - {"__main__"}):
            file = own_modules.file_of(sys.modules.get(name))
            self._hash.update(repr(own_modules.stamp(file)).encode())
        return self._hash.hexdigest()

    def persistent_id(self, value: Any) -> Any:
        kind = type(value)
        if kind is str or issubclass(kind, PurePath):
            return self._text(str(value))
        if kind in (set, frozenset):
            return kind, sorted(_Hasher(self._own, self._store).of(item) for item in value)
        if kind is CodeType:
            _refuse_late_imports(value)
            named = value.co_names, value.co_varnames, value.co_freevars
            counts = value.co_argcount, value.co_kwonlyargcount, value.co_flags
            return value.co_code, value.co_exceptiontable, value.co_consts, named, counts
        if kind is _CACHED_FUNCTION:
            return (value.__wrapped__,)
        if _is_jitted(value):
            return value.py_func, value.targetoptions, value._can_compile or repr(value.signatures)
        if issubclass(kind, ModuleType):
            return self._module(value)
        if issubclass(kind, type | FunctionType):
            self._modules.add(str(value.__module__))
        return None

    def _text(self, text: str) -> str:
        is_data = os.path.isfile(text) and not text.endswith(".py")  # noqa: PTH113
        if is_data and Path(text).resolve() != self._store:
            text += repr(own_modules.stamp(text))
        return sys.intern(text)  # a pickle tells equal strings from identical ones

    def _module(self, module: ModuleType) -> Any:
        self._modules.add(name := module.__name__)
        if name in self._opened or not (name in self._own or name == "__main__"):
            return (name,)
        self._opened.add(name)
        return name, {key: item for key, item in vars(module).items() if not key.startswith("__")}


def _refuse_late_imports(code: CodeType) -> None:
    """What a function imports as it runs is in no pickle."""
    for name in (
        step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"
    ):
        spec = importlib.util.find_spec(name.partition(".")[0])
        if spec is None or own_modules.is_own(spec.name, spec.origin or ".py"):
            raise ImportError(name)


def digest(value: Any, store: Path) -> str | None:
    """A hash of the user's code and data that `value` reaches, or None if some are out of sight.

    The user's modules count as they are in memory. Those, libraries and any other files that are
    named, but for the `store`, count by their size and time of change too.
    """
    own = own_modules.loaded()
    try:
        with _registering, ExitStack() as undo:
            for name in own.keys() - cloudpickle.list_registry_pickle_by_value():
                if "." not in name:
                    cloudpickle.register_pickle_by_value(own[name])
                    undo.callback(cloudpickle.unregister_pickle_by_value, own[name])
            return _Hasher(own, store.resolve()).of(value)
    except Exception:  # an object's own pickling may raise anything
        return None
