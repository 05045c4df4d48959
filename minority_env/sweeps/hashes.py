"""A store keeps hashes of the user's code, values and input files, to tell when one has changed.

A difference gets the store refused, so only what is sure to matter counts. The code of libraries
and of this package does not, nor a time of change, nor an attribute that the code never names.
"""

import dis
import functools
import hashlib
import os
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from enum import Enum
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, SimpleNamespace

import numpy as np

from minority_env._jit.snapshots import reads
from minority_env._support.fixed import FixedArray
from minority_env.game.policy import CarriedOn
from minority_env.sweeps.descriptions import (
    MAX_DEPTH,
    describe,
    fields_of,
    is_networkx_graph,
    name_of,
)
from minority_env.sweeps.experiment import Definition
from minority_env.sweeps.libraries import Libraries, is_bundled
from minority_env.sweeps.values import is_plain, key_of, plain

SCHEME = f"{sys.implementation.cache_tag}/2"
"""Hashes compare only within one scheme: one Python's bytecode, hashed in one way.

Raise the number whenever a change to this module would give an unchanged program other hashes.
"""

_WRAPPERS = functools.partial, functools.cached_property, property, classmethod
_WRAPPED_PARTS = "__wrapped__", "__func__", "__self__", "fget", "func", "args", "keywords"
_DIGITS = 16


class Hashes:
    """These are the hashes of one call of a sweep.

    Attributes:
        files: A hash of each declared input file.
        at_start: Those, and a hash of each thing that the experiment reaches, by a path such as
            "experiment.helper.CAP".
    """

    def __init__(self, definition: Definition, store: Path) -> None:
        self._definition = definition
        self._code_and_values = _hash_code_and_values(definition)
        self.files = _hash_files(definition, store)
        self.at_start = self._code_and_values | self.files

    def changed_since_start(self) -> set[str]:
        """Hash the code and values again, and return the paths whose hashes are now different."""
        now = _hash_code_and_values(self._definition)
        return {path for path, _ in self._code_and_values.items() ^ now.items()}


def _hash_files(definition: Definition, store: Path) -> dict[str, str]:
    hashes = {}
    declared = [*definition.settings.values(), *definition.objects.values()]
    for path in set(_paths_in(declared, MAX_DEPTH)):
        # Closing the store's own file would release SQLite's locks on it.
        if os.path.isfile(path) and path.resolve() != store.resolve():  # noqa: PTH113
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
            hashes[f"the file {path}"] = digest.hexdigest()[:_DIGITS]
    return hashes


def _paths_in(values: Iterable[object], depth: int) -> Iterator[Path]:
    """Yield each `Path` among `values`, and inside their lists, dicts and dataclasses."""
    if depth == 0:
        return
    for value in values:
        if isinstance(value, Path):
            yield value
        elif isinstance(value, list | tuple | Set):
            yield from _paths_in(value, depth - 1)
        elif isinstance(value, Mapping):
            yield from _paths_in(value.values(), depth - 1)
        elif (fields := fields_of(value)) is not None:
            yield from _paths_in(fields.values(), depth - 1)


def _hash_code_and_values(definition: Definition) -> dict[str, str]:
    walk = _Walk()
    walk.start_at("experiment", definition.function)
    for name, value in definition.settings.items():
        walk.start_at(f"settings.{name}", value)
    for name, objects in definition.objects.items():
        for key, value in objects.items():
            walk.start_at(f"{name}={key}", value)
    return {path: content.hexdigest()[:_DIGITS] for path, content in walk.contents.items()}


def _as_plain_data(part: object) -> object:
    """Return what a cohort holds as plain data, since bundled objects are otherwise left out."""
    if isinstance(part, tuple):
        return [_as_plain_data(each) for each in part]
    if isinstance(part, np.ndarray):
        return np.asarray(part)
    if is_bundled(part) and hasattr(part, "__dict__"):
        return {name: _as_plain_data(each) for name, each in vars(part).items()}
    return part


class _Walk:
    """A walk visits everything that a value reaches, and hashes each part under its own path.

    So a part that comes, goes or is changed by the runs spoils the hash of no other part.
    """

    def __init__(self) -> None:
        self.contents = defaultdict[str, "hashlib._Hash"](hashlib.sha256)
        self._libraries = Libraries()
        self._names_in_code: set[str] = set()
        # An attribute of a user's object waits here, by path and name, until some code names it.
        self._waiting_attributes = defaultdict[tuple[str, str], list[object]](list)
        # The values are kept alive, so that no other object takes one of these ids.
        self._visited: dict[int, object] = {}

    def start_at(self, path: str, value: object) -> None:
        """Hash `value` and all that it reaches."""
        self._visited.clear()
        self._visit(path, value)
        while named := [key for key in self._waiting_attributes if key[1] in self._names_in_code]:
            for owner, name in named:
                self._visit_each(f"{owner}.{name}", self._waiting_attributes.pop((owner, name)))

    def _add(self, path: str, content: object) -> None:
        self.contents[path].update(repr(content).encode())

    def _visit_each(self, path: str, values: Iterable[object]) -> None:
        items = list(values)
        self._add(path, len(items))
        for item in items:
            self._visit(path, item)

    def _visit_parts(self, path: str, parts: Mapping[str, object]) -> None:
        for name, part in parts.items():
            self._visit(f"{path}.{name}", part)

    def _visit(self, path: str, value: object) -> None:
        if is_plain(value):
            self._add(path, key_of(plain(value)))
        elif isinstance(value, PurePath):
            self._add(path, key_of(str(value)))
        elif isinstance(value, bytes | complex | range):
            self._add(path, value)
        elif isinstance(value, np.ndarray | FixedArray) and not np.asarray(value).dtype.hasobject:
            self._add(path, (value.shape, hashlib.sha256(np.asarray(value).tobytes()).digest()))
        elif isinstance(value, CodeType):
            self._visit_code(path, value)
        elif isinstance(value, set | frozenset):
            self._visit_each(path, sorted(value, key=lambda item: str(describe(item))))
        elif type(value) is tuple:  # Python shares equal tuples as it likes, so each visit counts.
            self._visit_each(path, value)
        elif id(value) not in self._visited:
            self._visited[id(value)] = value
            self._visit_object(path, value)

    def _visit_object(self, path: str, value: object) -> None:
        """Visit something that may lead back to itself."""
        libraries = self._libraries
        if isinstance(value, dict):
            self._visit_each(path, sorted(value.items(), key=lambda item: str(describe(item[0]))))
        elif isinstance(value, list | tuple):
            self._visit_each(path, value)
        elif isinstance(value, np.ndarray):
            self._visit_each(path, value.flat)
        elif isinstance(value, Enum):
            self._visit_each(path, [value.name, value.value, type(value)])
        elif type(value) is FunctionType and libraries.is_users(value.__globals__.get("__name__")):
            self._visit_function(path, value)
        elif isinstance(value, type) and libraries.is_users(value.__module__):
            self._visit_class(path, value)
        elif libraries.hold(value):
            # A new release may wrap or replace the object, but it keeps the name that users import.
            imported_as = path.rpartition(".")[2]
            self._add(
                path, imported_as if libraries.hold_as(value, imported_as) else name_of(value)
            )
        elif isinstance(value, (MethodType, *_WRAPPERS)):
            self._visit_wrapper(path, value)
        else:
            self._visit_instance(path, value)

    def _visit_instance(self, path: str, value: object) -> None:
        is_users = self._libraries.is_users(type(value).__module__)
        if is_networkx_graph(value):
            self._visit_content(path, value)
        elif callable(value) and hasattr(value, "__wrapped__") and not is_bundled(value):
            self._visit_wrapper(path, value)
        elif is_users or isinstance(value, Namespace | SimpleNamespace):
            self._visit(path, type(value))
            attributes = getattr(value, "__dict__", fields_of(value)) or {}
            for name, attribute in dict(attributes).items():
                self._waiting_attributes[path, name].append(attribute)
        elif isinstance(value, CarriedOn):  # Its fields do not show what its agents have learned.
            self._visit_parts(path, {"policy": value.policy, "kept": value.kept})
            self._visit(f"{path}.replaced", value.replaced)
            self._visit_content(f"{path}.cohort", _as_plain_data(value.cohort))
        elif (fields := fields_of(value)) is not None:
            # Each field has a path of its own, so that a later release may add fields.
            self._visit_parts(f"{path}.{type(value).__name__}", fields)
        elif is_bundled(value):
            pass
        elif isinstance(value, type | FunctionType):
            self._add(path, name_of(value))
        else:
            self._visit_content(path, value)

    def _visit_content(self, path: str, value: object) -> None:
        from minority_env.sweeps.contents import hash_content

        digest, parts = hash_content(value, self._libraries)
        self._add(path, digest)
        self._visit_each(path, parts)

    def _visit_code(self, path: str, code: CodeType) -> None:
        self._names_in_code.update(code.co_names)
        self._add(path, (code.co_names, code.co_varnames, code.co_freevars, code.co_exceptiontable))
        for instruction in dis.get_instructions(code):
            self._add(path, instruction.opname)
            if instruction.opcode in dis.hasconst and instruction.arg is not None:
                # A docstring shifts the constants' positions, so their values count instead.
                self._visit(path, code.co_consts[instruction.arg])
            else:
                self._add(path, instruction.arg)

    def _visit_function(self, path: str, function: FunctionType) -> None:
        self._visit_code(path, function.__code__)
        self._visit_parts(path, {".".join(names): value for names, value in reads(function)})
        self._visit(f"{path}.__defaults__", (function.__defaults__, function.__kwdefaults__))

    def _visit_class(self, path: str, cls: type) -> None:
        self._visit(path, cls.__bases__)
        for name, member in dict(vars(cls)).items():
            if callable(member) or not name.startswith("__"):
                self._visit(f"{path}.{name}", member)

    def _visit_wrapper(self, path: str, wrapper: object) -> None:
        self._add(path, "a wrapper")
        parts = {name: getattr(wrapper, name) for name in _WRAPPED_PARTS if hasattr(wrapper, name)}
        self._visit_parts(path, parts)
