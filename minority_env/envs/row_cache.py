"""Remembers a function's answers to observations, since a game has few and they keep recurring."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled, kernel
from minority_env._jit.native import unowned
from minority_env.envs.observations import Observations

_MOST_BYTES = 2**25
_MIXER = 0x5851F42D4C957F2D


class RowCache:
    """For a function from rows of `width` float32 to rows of `answers` numbers.

    It grows to about 32 MB, and forgets all whenever that is full.
    """

    _count: int

    def __init__(self, width: int, answers: int) -> None:
        self._shape = width, answers
        self._start(0, 0)

    def __call__(
        self, function: Callable[[Observations], NDArray[np.float64]], rows: Observations
    ) -> NDArray[np.float64]:
        """`function(rows)`, which is asked about the new rows only."""
        if self._count + len(rows) > len(self._rows):
            self._make_room(len(rows))
        numbers, known = np.empty(len(rows), np.int64), self._count
        count = _number()(rows.view(np.uint32), self._rows, self._slots, known, numbers)
        if count > known:
            try:
                self._answers[known:count] = function(self._rows[known:count].view("f4").copy())
            except BaseException:
                self._start(0, 0)
                raise
            self._count = count
        return self._answers.take(numbers, axis=0)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._start(len(self._rows), self._count)  # joblib unpickles large arrays as read-only

    def _make_room(self, more: int) -> None:
        room, (width, answers) = 2 * (self._count + more), self._shape
        if room * (4 * width + 8 * answers + 32) > _MOST_BYTES:
            self._start(max(len(self._rows), more), 0)
        else:
            self._start(room, self._count)

    def _start(self, room: int, kept: int) -> None:
        """Take new arrays, which hold the first `kept` rows."""
        width, answers = self._shape
        rows, given = np.zeros((room, width), np.uint32), np.zeros((room, answers))
        slots = np.full(2 << room.bit_length(), -1, np.int32)
        if kept:
            given[:kept] = self._answers[:kept]
            _number()(self._rows[:kept].copy(), rows, slots, 0, np.empty(kept, np.int64))
        self._rows: NDArray[np.uint32] = rows
        self._answers: NDArray[np.float64] = given
        self._slots, self._count = slots, kept


@kernel("i8(u4[:, ::1], u4[:, ::1], i4[::1], i8, i8[::1])")
def _number(
    rows: NDArray[np.uint32],
    known: NDArray[np.uint32],
    slots: NDArray[np.int32],
    count: int,
    numbers: NDArray[np.int64],
) -> int:
    """Find each row among the first `count` of `known`, or add it. `slots` is their hash table."""
    rows, known, mask = unowned(rows), unowned(known), len(slots) - 1
    for index in range(len(rows)):  # apart from the look-ups, so that those can overlap
        numbers[index] = _digest(rows[index]) & mask
    for index in range(len(rows)):
        row, slot = rows[index], numbers[index]
        while slots[slot] >= 0 and _differ(known[slots[slot]], row):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            for column in range(len(row)):
                known[count, column] = row[column]
            slots[slot] = count
            count += 1
        numbers[index] = slots[slot]
    return count


@compiled
def _digest(row: NDArray[np.uint32]) -> int:
    digest = 0
    for column in range(len(row)):
        lanes.short_loop()
        digest = (digest + row[column]) * _MIXER
    return (digest ^ digest >> 32) * _MIXER >> 32


@compiled
def _differ(first: NDArray[np.uint32], second: NDArray[np.uint32]) -> bool:
    bits = 0
    for column in range(len(first)):
        lanes.short_loop()
        bits |= int(first[column] != second[column])
    return bits != 0
