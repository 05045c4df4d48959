"""Keeps two threads from playing one game, since compiled code has no GIL to protect it."""

import threading
from typing import Self


class UseLock:
    """A lock that refuses a second user, where a plain one would make it wait.

    Two threads that come at the very same moment take turns, which is safe too. The lock
    cannot be copied or pickled while it is held, and so neither can what holds it.
    """

    def __init__(self, refusal: str) -> None:
        self._refusal = refusal
        self._lock = threading.Lock()

    def exclusive(self) -> threading.Lock:
        """Return the lock to hold in a `with` block, or raise if it is held already."""
        if self._lock.locked():
            raise RuntimeError(self._refusal)
        return self._lock

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        with self.exclusive():
            return type(self), (self._refusal,)
