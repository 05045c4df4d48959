"""Shows the latest rounds of a game: the attendance, and who chose what."""

from collections import deque
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.envs.batch import MatchBatch
from minority_env.game.rules import Game

MODES = "ansi", "rgb_array", "human"

_ROUNDS, _ROUND_WIDTH = 64, 8
_CHART_HEIGHT, _GAP, _RASTER_HEIGHT = 129, 15, 304
_TEXT_WIDTH = 60
_SIDES = np.array([[0, 114, 178], [230, 159, 0]])  # Okabe and Ito's blue and orange
_PAPER, _INK = 255, 40


class _Round(NamedTuple):
    attendance: int
    winner: int
    shares: NDArray[np.float32]  # for each row of the raster, its seats' share on side 1


def _shares(actions: NDArray[np.int8], cells: int) -> NDArray[np.float32]:
    """Stretch or squeeze the seats into `cells`, and give each cell's share on side 1."""
    edges = np.arange(cells + 1) * len(actions) // cells
    ones = np.add.reduceat(actions, edges[:-1], dtype=np.int64)
    return (ones / np.maximum(np.diff(edges), 1)).astype(np.float32)


class Film:
    """The latest rounds of one game, whose cohorts have these names and sizes."""

    def __init__(self, game: Game, names: list[str], sizes: list[int]) -> None:
        self._game = game
        self._cohorts = [
            (name, slice(end - size, end))
            for name, size, end in zip(names, sizes, accumulate(sizes), strict=True)
            if size
        ]
        self._rounds: deque[_Round] = deque(maxlen=_ROUNDS)
        self._number, self._actions = 0, np.zeros(0, np.int8)

    def add(self, number: int, actions: NDArray[np.int8], winner: int) -> None:
        self._number, self._actions = number, actions.copy()
        attendance = int(np.count_nonzero(actions))
        self._rounds.append(_Round(attendance, winner, _shares(actions, _RASTER_HEIGHT)))

    def text(self) -> str:
        """The last round: a line for each cohort, with a digit for each of its first agents."""
        if not self._rounds:
            return f"round 0: {self._game.n} agents have yet to choose\n"
        last = self._rounds[-1]
        lines = [
            f"round {self._number}: {last.attendance} of {self._game.n} chose side 1 "
            f"(capacity {self._game.capacity}), so side {last.winner} wins"
        ]
        for name, seats in self._cohorts:
            actions = self._actions[seats]
            digits = "".join(map(str, actions[:_TEXT_WIDTH].tolist()))
            more = "..." if len(actions) > _TEXT_WIDTH else ""
            count = f"{np.count_nonzero(actions)}/{len(actions)}"
            lines.append(f"  {name:<12} {count:>9}  {digits}{more}")
        return "\n".join(lines) + "\n"

    def picture(self) -> NDArray[np.uint8]:
        """A column for each round: its attendance above, and below it each seat's side."""
        image = np.full((_CHART_HEIGHT + _GAP + _RASTER_HEIGHT, _ROUNDS, 3), _PAPER, np.uint8)
        chart, raster = image[:_CHART_HEIGHT], image[-_RASTER_HEIGHT:]
        # Bars start at the dividing line, and the largest in view reaches the edge.
        middle, line = _CHART_HEIGHT // 2, self._game.capacity + 0.5
        reach = max((abs(past.attendance - line) for past in self._rounds), default=1)
        for column, past in enumerate(self._rounds):
            length = int(np.ceil(middle * abs(past.attendance - line) / reach))
            top = middle + 1 if past.winner else middle - length
            chart[top : top + length, column] = _SIDES[past.winner]
            raster[:, column] = _SIDES[0] + past.shares[:, None] * (_SIDES[1] - _SIDES[0])
        chart[middle] = _INK
        for _, seats in self._cohorts[1:]:
            raster[seats.start * _RASTER_HEIGHT // self._game.n] = _INK
        return image.repeat(_ROUND_WIDTH, axis=1)


class Screen:
    """Shows each game of a batch in one of the `MODES`, or in None."""

    def __init__(self, mode: str | None) -> None:
        self.set_mode(mode)
        self.clear()

    def set_mode(self, mode: str | None) -> None:
        if mode is not None:
            checks.one_of("render_mode", mode, MODES)
        self.mode = mode

    def clear(self) -> None:
        self._films: list[Film] = []

    def _films_of(self, batch: MatchBatch) -> list[Film]:
        if not self._films:
            sizes = [batch.seats, *(policy.n for policy in batch.background)]
            names = ["controlled", *(type(policy).__name__ for policy in batch.background)]
            self._films = [Film(batch.game, names, sizes) for _ in batch.started()]
        return self._films

    def add(self, batch: MatchBatch) -> None:
        """Take in the round just played."""
        for film, match in zip(self._films_of(batch), batch.matches, strict=True):
            film.add(batch.cycle, match.actions, match.winner)
        if self.mode == "human":
            self.frames(batch)

    def frames(self, batch: MatchBatch) -> list[Any] | None:
        """A frame for each game. In the "human" mode they are printed instead."""
        if self.mode == "rgb_array":
            return [film.picture() for film in self._films_of(batch)]
        texts = [film.text() for film in self._films_of(batch)]
        if self.mode == "ansi":
            return texts
        print(*texts, sep="\n")
        return None
