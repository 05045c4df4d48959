"""Hashes of the user's code and values that an experiment reaches, to tell whether they changed.

A difference gets a store refused, so only what is sure to matter counts: no library's code, no
time of change, and no attribute that the code never names. A pickle holds too much else.
"""

import functools
import hashlib
import os
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from minority_env._jit.snapshots import reads
from minority_env._support.fixed import FixedArray
from minority_env.sweeps.descriptions import describe, fields_of, is_plain, name_of, plain
from minority_env.sweeps.grid import Objects, key_of
from minority_env.sweeps.pickling import PACKAGES, own_modules

_WRAPPED = "__wrapped__", "__func__", "__self__", "fget", "func", "args", "keywords"
_WRAPPERS = functools.partial, functools.cached_property, MethodType, property, classmethod


def hashes(
    experiment: Any, settings: Mapping[str, Any], objects: Objects, store: Path
) -> dict[str, str]:
    """A hash for each thing that these reach, by its path from them, as "experiment.helper"."""
    walk = _Walk(store.resolve())
    walk.start("experiment", experiment)
    for name, value in settings.items():
        walk.start(f"settings.{name}", value)
    for name, axis in objects.items():
        for key, value in axis.items():
            walk.start(f"{name}={key}", value)
    return {path: content.hexdigest()[:16] for path, content in walk.found.items()}


class _Walk:
    """Each part has a hash of its own, so that one that comes, goes or is state spoils no other."""

    def __init__(self, store: Path) -> None:
        self.found = defaultdict[str, Any](hashlib.sha256)
        self._store, self._libraries = store, sys.modules.keys() - own_modules().keys()
        self._named: set[str] = set()
        self._attributes = defaultdict[tuple[str, str], list[Any]](list)
        self._seen: dict[int, Any] = {}  # which keeps them alive, and so their ids their own

    def start(self, path: str, value: Any) -> None:
        self._seen.clear()
        self._visit(path, value)
        while ready := [key for key in self._attributes if key[1] in self._named]:
            for key in ready:
                self._visit(".".join(key), tuple(self._attributes.pop(key)))

    def _add(self, path: str, content: object) -> None:
        self.found[path].update(repr(content).encode())

    def _visit(self, path: str, value: Any) -> None:
        if isinstance(value, str | PurePath):
            self._add(path, str(value))
            self._read_file(path, str(value))
        elif isinstance(value, np.ndarray | FixedArray) and not np.asarray(value).dtype.hasobject:
            self._add(path, (value.shape, hashlib.sha256(np.asarray(value).tobytes()).digest()))
        elif isinstance(value, bytes | complex | range) or is_plain(value):
            self._add(path, key_of(plain(value)) if is_plain(value) else value)
        elif isinstance(value, CodeType):
            self._code(path, value, None)
        elif isinstance(value, set | frozenset):
            self._visit(path, tuple(sorted(value, key=lambda item: str(describe(item)))))
        elif type(value) is tuple or id(value) not in self._seen:
            self._seen[id(value)] = value
            self._open(path, value)

    def _read_file(self, path: str, name: str) -> None:
        is_data = os.path.isfile(name) and os.access(name, os.R_OK)  # noqa: PTH113
        if is_data and not name.endswith(".py") and Path(name).resolve() != self._store:
            with Path(name).open("rb") as file:
                self._add(f"the file at {path}", hashlib.file_digest(file, "sha256").digest())

    def _code(self, path: str, code: CodeType, docstring: str | None) -> None:
        self._named.update(code.co_names)
        self._add(path, (code.co_code, code.co_names, code.co_varnames))
        self._visit(path, tuple(each for each in code.co_consts if each is not docstring))

    def _open(self, path: str, value: Any) -> None:
        parts: dict[str, Any] = {}
        if isinstance(value, dict):
            self._visit(path, tuple(sorted(value.items(), key=lambda item: str(describe(item[0])))))
        elif isinstance(value, list | tuple | np.ndarray):
            self._add(path, len(items := np.ravel(value) if type(value) is np.ndarray else value))
            for item in items:
                self._visit(path, item)
        elif type(value) is FunctionType and self._is_own(value.__globals__.get("__name__")):
            self._code(path, value.__code__, value.__doc__)
            parts = {".".join(names): each for names, each in reads(value)}
            parts["__defaults__"] = value.__defaults__, value.__kwdefaults__
        elif isinstance(value, type) and self._is_own(value.__module__):
            self._visit(path, value.__bases__)
            parts = {k: v for k, v in vars(value).items() if callable(v) or k[:2] != "__"}
        elif isinstance(value, _WRAPPERS) or (callable(value) and hasattr(value, "__wrapped__")):
            self._add(path, "a wrapper")
            parts = {name: getattr(value, name) for name in _WRAPPED if hasattr(value, name)}
        elif self._is_own(type(value).__module__) or isinstance(value, Namespace | SimpleNamespace):
            self._visit(path, type(value))
            for name, each in (getattr(value, "__dict__", fields_of(value)) or {}).items():
                self._attributes[path, name].append(each)
        elif (fields := fields_of(value)) is not None:  # a release may add fields to these
            parts = {f"{type(value).__name__}.{name}": each for name, each in fields.items()}
        elif not str(getattr(value, "__module__", None)).startswith(PACKAGES):
            self._add(path, name_of(value))
        for name, part in parts.items():
            self._visit(f"{path}.{name}", part)

    def _is_own(self, module: object) -> bool:
        return module not in self._libraries
