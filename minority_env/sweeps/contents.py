"""An object of a library's class, such as a DataFrame, is hashed by its content, with joblib."""

import sys
from types import FunctionType

from joblib.hashing import NumpyHasher

from minority_env.sweeps.descriptions import is_networkx_graph, name_of
from minority_env.sweeps.libraries import Libraries, is_bundled

_BUILT_IN_DATA = frozenset({type(None), bool, int, float, str, bytes, tuple, list, dict, set})


def hash_content(value: object, libraries: Libraries) -> tuple[str, list[object]]:
    """Return a hash of `value`, and the functions, classes and bundled objects that it leaves out.

    What cannot be pickled, such as a lock or an open file, counts by the name of its class.
    """
    hasher = _Hasher(libraries)
    try:
        return hasher.hash(value), hasher.left_out
    except Exception:  # Pickling runs the library's own code, which may raise anything.
        return name_of(value), []


class _Hasher(NumpyHasher):  # type: ignore[misc]
    """This is `joblib.hash`, except for the parts whose pickles change while they do not."""

    def __init__(self, libraries: Libraries) -> None:
        super().__init__()
        self._libraries = libraries
        self.left_out: list[object] = []

    def save(self, value: object) -> None:
        super().save(self._stand_in(value))

    def _stand_in(self, value: object) -> object:
        if type(value) in _BUILT_IN_DATA:
            return value
        if isinstance(value, type | FunctionType) or is_bundled(value):
            self.left_out.append(value)  # Its pickle would name its module, and omit its code.
            return "left out"
        if self._libraries.hold(value):
            return name_of(value)  # It is the library's own, as NumPy's global generator is.
        if is_networkx_graph(value):  # Its pickle holds whichever views of it have been used.
            return value.graph, list(value.nodes(data=True)), list(value.edges(data=True))
        torch = sys.modules.get("torch")
        if torch is not None and isinstance(value, torch.Tensor):
            return value.numpy(force=True)  # Its pickle holds an address in memory.
        return value
