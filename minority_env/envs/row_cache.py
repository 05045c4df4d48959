"""Remembers a function's answers to rows of observations, since most games have few different rows.

It is a hash table with linear probing. It is measurably quicker than a dict, which needs a Python
object for each row.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import kernel
from minority_env.envs.answers import Tails
from minority_env.envs.writing import Observations

_MOST_BYTES = 2**25
_EMPTY = -1


def entry_bytes(width: int, action_count: int) -> int:
    """Return the most bytes that a cache takes for a row, with the spare room that it keeps."""
    return 2 * (4 * width + 8 * (action_count - 1) + 8)


class RowCache:
    """Holds the rows that have been asked about, in the order of their coming, and their answers.

    A full cache is emptied.
    """

    def __init__(self, width: int, action_count: int) -> None:
        self._width = width
        self._action_count = action_count
        self._most_rows = _MOST_BYTES // entry_bytes(width, action_count)
        self._forget()

    def _forget(self) -> None:
        self._count = 0
        self._rows = np.empty((0, self._width), np.uint32)  # Rows are compared by their bits.
        self._answers = np.empty((0, self._action_count - 1))

    def recall(self, rows: Observations, ask: Callable[[Observations], Tails]) -> Tails:
        """Return the answer to each row, after one call of `ask` with the rows that are new."""
        if self._count > self._most_rows:
            self._forget()
        known = self._count
        try:
            if known + len(rows) > len(self._rows):
                self._grow(known + len(rows))
            numbers = self._number(rows.view(np.uint32))
            if self._count > known:
                new_rows = self._rows[known : self._count].view(np.float32)
                self._answers[known : self._count] = ask(new_rows.copy())
        except BaseException:
            self._forget()  # Some rows may be left without answers.
            raise
        return self._answers.take(numbers, axis=0)

    def _number(self, rows: NDArray[np.uint32]) -> NDArray[np.int64]:
        """Return each row's number in the cache, after adding the rows that it lacks."""
        numbers = np.empty(len(rows), np.int64)
        self._count = _find_or_add()(
            rows, self._multipliers, self._slots, self._rows, self._count, numbers
        )
        return numbers

    def _grow(self, needed: int) -> None:
        """Move into arrays with room for `needed` rows, rounded up to a power of 2."""
        rows, answers = self._rows[: self._count], self._answers[: self._count]
        room = 1 << (needed - 1).bit_length()
        self._count = 0
        self._rows = np.empty((room, self._width), np.uint32)
        self._answers = np.empty((room, self._action_count - 1))
        self._slots = np.full(2 * room, _EMPTY, np.int32)
        self._multipliers = np.random.SFC64(0).random_raw(self._width)
        self._answers[self._number(rows)] = answers


@kernel("i8(u4[:, ::1], u8[::1], i4[::1], u4[:, ::1], i8, i8[::1])")
def _find_or_add(
    rows: NDArray[np.uint32],
    multipliers: NDArray[np.uint64],
    slots: NDArray[np.int32],
    known: NDArray[np.uint32],
    count: int,
    numbers: NDArray[np.int64],
) -> int:
    """Write where each row stands in `known`, which holds `count` rows. Return the new count.

    A row's number is in the slot that its hash names, or else in one of the slots after that.
    """
    width = rows.shape[1]
    last_slot = len(slots) - 1
    for row in range(len(rows)):
        mixed = np.uint64(0)
        for column in range(width):
            mixed += multipliers[column] * rows[row, column]
        # The high bits are the ones that depend on all the bits of the row.
        slot = np.int64((mixed >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32))
        while slots[slot] != _EMPTY:
            differences = 0
            for column in range(width):
                differences |= known[slots[slot], column] ^ rows[row, column]
            if differences == 0:
                break
            slot = (slot + 1) & last_slot
        if slots[slot] == _EMPTY:
            slots[slot] = count
            for column in range(width):
                known[count, column] = rows[row, column]
            count += 1
        numbers[row] = slots[slot]
    return count
