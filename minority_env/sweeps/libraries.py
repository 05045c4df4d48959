"""Hashes treat three kinds of code differently: the user's, a library's, and this package's."""

import re
import sys
import sysconfig
from functools import cached_property
from types import ModuleType

_BUNDLED_PACKAGES = "minority_env", "minority_agents"
_INSTALLED_FILE = re.compile(
    rf"[/\\](site|dist)-packages[/\\]|^{re.escape(sysconfig.get_path('stdlib'))}"
)


def is_bundled(value: object) -> bool:
    """Say whether `value` is a class, function or instance from this package."""
    return _package_of(str(getattr(value, "__module__", None))) in _BUNDLED_PACKAGES


def _package_of(module_name: str) -> str:
    return module_name.partition(".")[0]


class Libraries:
    """These are the loaded packages that are installed, or that are not all plain Python."""

    def __init__(self) -> None:
        self._modules = {
            name: module
            for name, module in sys.modules.copy().items()
            if type(module) is ModuleType
        }
        users_packages = set[str]()
        other_packages = {*sys.stdlib_module_names, *_BUNDLED_PACKAGES}
        for name, module in self._modules.items():
            file = vars(module).get("__file__")
            if not isinstance(file, str):
                continue
            if file.endswith(".py") and not _INSTALLED_FILE.search(file):
                users_packages.add(_package_of(name))
            else:
                other_packages.add(_package_of(name))
        users_packages = (users_packages - other_packages) | {"__main__"}
        self._library_modules = {
            name for name in sys.modules.copy() if _package_of(name) not in users_packages
        }

    def is_users(self, module_name: object) -> bool:
        """Say whether the module of this name is the user's own, as a script or a notebook is."""
        return module_name not in self._library_modules

    def hold(self, value: object) -> bool:
        """Say whether `value` is a global of some library, as `os.environ` and `np.mean` are."""
        return id(value) in self._ids_of_globals

    def hold_as(self, value: object, name: str) -> bool:
        """Say whether `value` is the global of this name in some library."""
        return any(names.get(name) is value for names in self._globals)

    @cached_property
    def _globals(self) -> list[dict[str, object]]:
        """These are the globals of each module of a library other than this package."""
        found = []
        for module in self._modules.values():
            names = vars(module).copy()
            module_name = str(names.get("__name__"))
            if not self.is_users(module_name) and _package_of(module_name) not in _BUNDLED_PACKAGES:
                names.pop("_", None)  # An interactive Python keeps the user's last result here.
                found.append(names)
        return found

    @cached_property
    def _ids_of_globals(self) -> set[int]:
        ids = set[int]()
        for names in self._globals:
            ids.update(map(id, names.values()))
        return ids
