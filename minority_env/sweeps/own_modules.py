"""The user's own modules, which change between sweeps as installed ones do not."""

import importlib
import os
import re
import sys
import sysconfig
import time
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")
_STANDARD = sysconfig.get_paths()["stdlib"]
_NOT_OWN = "__main__", "__mp_main__", "minority_env", "minority_agents"
_MOST_ITEMS = 1000

_fresh_at = time.time_ns()
_replaced: list[tuple[dict[str, Any], str, Any]] = []  # a module's scope, a name, its own value


def file_of(module: object) -> str | None:
    """Read without `getattr`, which would make a lazy module load."""
    if not issubclass(type(module), ModuleType):
        return None
    file = object.__getattribute__(module, "__dict__").get("__file__")
    return file if isinstance(file, str) else None


def stamp(file: str | None) -> tuple[int, int] | None:
    """When a file was last changed, and its size."""
    try:
        status = os.stat(file or "")  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def is_own(name: str, file: str) -> bool:
    return (
        file.endswith(".py")
        and name.partition(".")[0] not in _NOT_OWN
        and not _INSTALLED.search(file)
        and not file.startswith(_STANDARD)
    )


def loaded() -> dict[str, ModuleType]:
    """The modules of packages that are all plain Python of the user's, other than the script."""
    modules = sys.modules.copy()
    others = set(sys.stdlib_module_names)
    own = set[str]()
    for name, module in modules.items():
        if (package := name.partition(".")[0]) not in others and (file := file_of(module)):
            (own if is_own(name, file) else others).add(package)
    own -= others
    return {name: module for name, module in modules.items() if name.partition(".")[0] in own}


def constants() -> dict[str, dict[str, Any]]:
    """The simple public values in the user's modules, which a script may have set itself."""
    return {
        name: {
            key: value
            for key, value in vars(module).copy().items()
            if not key.startswith("_") and value is not None and _is_simple(value)
        }
        for name, module in loaded().items()
        if file_of(module)
    }


def _is_simple(value: Any, depth: int = 3) -> bool:
    if depth and type(value) in (dict, list, tuple, set) and 0 < len(value) <= _MOST_ITEMS:
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return all(_is_simple(item, depth - 1) for item in items)
    return value is None or type(value) in (bool, int, float, str) or _is_numpy_number(value)


def _is_numpy_number(value: Any) -> bool:
    return issubclass(type(value), np.number | np.bool_)


def set_constants(values: Mapping[str, Mapping[str, Any]]) -> None:
    """Give a worker's modules the caller's `constants`, in place of an earlier sweep's."""
    while _replaced:
        scope, key, own = _replaced.pop()
        scope[key] = own
    for name in values.keys() & sys.modules.keys():
        scope = vars(sys.modules[name])
        _replaced.extend((scope, key, scope.get(key)) for key in values[name])
        scope.update(values[name])


def forget_if_edited() -> None:
    """Have a worker import the user's modules afresh, if one was saved since it last did."""
    global _fresh_at
    now, modules = time.time_ns(), loaded()
    stamps = filter(None, (stamp(file_of(module)) for module in modules.values()))
    if any(changed > _fresh_at for changed, _ in stamps):
        for name in modules:
            del sys.modules[name]
        _fresh_at = now
    importlib.invalidate_caches()
