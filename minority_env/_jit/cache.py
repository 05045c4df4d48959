"""Keeps machine code on disk. It is only a cache: whatever is wrong with it, code is compiled.

numba's own notices an edit only in the file of the outermost function, trusts a damaged file, and
has an index that two processes cannot write at once. Here each version of a function is one file
with a checksum, named after a hash of every source file that it may rest on.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
import uuid
from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, serialize
from numba.core.registry import cpu_target

CORE = "_jit", "lanes", "game", "engine"
"""The folders that all compiled code rests on. They also import `checks.py` and `_support/`."""

BUNDLED = "minority_env", "minority_agents"
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def is_bundled(definition: Any) -> bool:
    return str(definition.__module__).partition(".")[0] in BUNDLED


def is_core(definition: Any) -> bool:
    """Whether a class or function stands in one of the `CORE` folders."""
    package, _, rest = str(definition.__module__).partition(".")
    return package == "minority_env" and rest.partition(".")[0] in CORE


def _sources(entry: Traversable) -> Iterator[Traversable]:
    if entry.name.endswith(".py") and entry.is_file():
        yield entry
    elif entry.name != "__pycache__" and entry.is_dir():
        for inner in sorted(entry.iterdir(), key=lambda inner: inner.name):
            yield from _sources(inner)


def _digest(*entries: Traversable) -> str | None:
    """A hash of the Python files in `entries`, or None if they were installed without any."""
    contents = [file.read_bytes() for entry in entries for file in _sources(entry)]
    return hashlib.sha256(b"\0".join(contents)).hexdigest() if contents else None


def _package_digest(package: str) -> str | None:
    return _digest(resources.files(package))


_first_package_digest = functools.cache(_package_digest)
_first_package_digest("minority_env")
_CORE_DIGEST = _digest(*(resources.files("minority_env") / name for name in (*CORE, "checks.py")))


def source_key(definition: Any) -> str | None:
    """What identifies the sources of a class or function that is being defined, if it has any.

    Those are the core, and the whole of its own package or, outside any, the files beside it.
    """
    module = sys.modules.get(definition.__module__)
    digests = [_CORE_DIGEST]
    if package := (getattr(module, "__package__", None) or "").partition(".")[0]:
        if not is_core(definition):
            digests.append(_first_package_digest(package))
        if not is_bundled(definition):  # files may have changed since the package's first import
            digests.append(_package_digest(package))
    else:
        file = Path(getattr(module, "__file__", None) or "")
        digests.append(_digest(*sorted(file.parent.glob("*.py"))) if file.is_file() else None)
    return repr(digests) if all(digests) else None


def version(key: str) -> str:
    """A name for the machine code that this process would compile from the sources `key`."""
    machine = cpu_target.target_context.codegen().magic_tuple()
    options = numba.config.BOUNDSCHECK, numba.config.OPT, sys.flags.optimize
    parts = key, machine, options, numba.__version__, llvmlite.__version__
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


class DiskCache(caching.NullCache):  # type: ignore[misc]
    """The cache of a function that has one signature, and its `version` in its name."""

    def __init__(self, function: Any) -> None:
        self._function = function

    @functools.cached_property
    def _store(self) -> Any:
        """Finds a folder as numba does, or raises because none is writable."""
        return caching.CompileResultCacheImpl(self._function)

    @property
    def _file(self) -> Path:
        return Path(self._store.locator.get_cache_path(), f"{self._store.filename_base}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            content = self._file.read_bytes()
        except (OSError, RuntimeError, ValueError):
            return None
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        context.refresh()
        caching._cache_log("[cache] data loaded from %r", str(self._file))
        return self._store.rebuild(context, pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that mean nothing in another process
            return
        payload = serialize.dumps(result._reduce())
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            draft = self._file.with_name(f"{uuid.uuid4().hex}.tmp")
            try:
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(self._file)
            finally:
                draft.unlink(missing_ok=True)
            caching._cache_log("[cache] data saved to %r", str(self._file))
