"""Keeps runs that use global random generators from disturbing each other on threads."""

import ctypes
import functools
import random
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

_Twister = ctypes.c_char * (625 * 4)  # a Mersenne Twister's words, and its place among them

# Memory is read because `getstate` and `get_state` cost more than the rest of a quick run.
_python = _Twister.from_address(id(random.random.__self__) + object.__basicsize__)  # type: ignore[attr-defined]


@functools.lru_cache(1)  # which also keeps the memory alive
def _memory_of(bits: np.random.BitGenerator) -> Any:
    return _Twister.from_address(bits.ctypes.state_address)


def _global_states() -> tuple[object, ...]:
    """Python's, NumPy's and torch's."""
    bits = np.random.get_bit_generator()  # type: ignore[attr-defined]
    numpy = _memory_of(bits).raw if type(bits) is np.random.MT19937 else repr(bits.state)
    torch = getattr(sys.modules.get("torch"), "default_generator", None)
    return _python.raw, numpy, torch and torch.get_state().numpy().tobytes()


class Turns:
    """Lets runs overlap until one is seen to use a global generator, and then one at a time.

    A run that overlapped another while such a generator moved is played again, alone.
    """

    def __init__(self) -> None:
        self.needed = False
        self._lock, self._turn = threading.Lock(), threading.Lock()
        self._idle = threading.Condition(self._lock)
        self._running = self._begun = self._moves = self._waiting = 0
        self._states = _global_states()

    def take(self, play: Callable[[], T]) -> T:
        if self.needed:
            with self._lock:
                self._waiting += 1
            return self._alone(play)
        with self._lock:
            while self._waiting:
                self._idle.wait()
            crowded, moves = self._running > 0, self._moves
            self._running += 1
            self._begun = begun = self._begun + 1
        played = False
        try:
            outcome, played = play(), True
        finally:
            with self._lock:
                self._running -= 1
                crowded |= self._begun != begun
                disturbed = played and crowded and self._count_moves() != moves
                self._waiting += disturbed  # at once, so that no new run slips in before it
                if self._waiting:
                    self._idle.notify_all()
        return self._alone(play) if disturbed else outcome

    def _count_moves(self) -> int:
        if (states := _global_states()) != self._states:
            self._states, self._moves = states, self._moves + 1
        return self._moves

    def _alone(self, play: Callable[[], T]) -> T:
        """Play a run that is already counted as waiting."""
        with self._lock:
            self._idle.wait_for(lambda: not self._running)
        try:
            with self._turn:
                before, outcome = _global_states(), play()
                self.needed |= _global_states() != before  # or else another thread had moved them
                return outcome
        finally:
            with self._lock:
                self._waiting -= 1
                self._idle.notify_all()
