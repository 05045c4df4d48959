"""Shows the latest rounds of a game: the attendance, and who chose what."""

import colorsys
from collections import deque
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from minority_env import checks
from minority_env.engine.lineup import Lineup
from minority_env.engine.match import Match
from minority_env.envs.batch import MatchBatch
from minority_env.game.graphs import Graph
from minority_env.game.rules import Game

MODES = "ansi", "rgb_array", "human"

Frame: TypeAlias = str | NDArray[np.uint8]

_ROUNDS = 64
_LISTED_RESOURCES = 10
_MOST_EDGES = 2000
_TEXT_WIDTH = 60

# These are sizes in pixels.
_ROUND_WIDTH = 8
_CHART_HEIGHT = 129
_GAP = 15
_RASTER_HEIGHT = 304
_HEIGHT = _CHART_HEIGHT + _GAP + _RASTER_HEIGHT

# These are shades of grey, and then the colours of the sides.
_PAPER = 255
_INK = 40
_ABSTAINING = 215
_EDGE = 170
_OKABE_AND_ITO = (
    (0, 114, 178),
    (230, 159, 0),
    (0, 158, 115),
    (204, 121, 167),
    (86, 180, 233),
    (213, 94, 0),
    (240, 228, 66),
)


class _Round(NamedTuple):
    attendance: NDArray[np.int64]
    """(sides,)."""
    capacity: int
    winner: int
    """The winning side. On a graph it is that of the first agent's neighbourhood."""
    colours: NDArray[np.uint8]
    """For each row of the raster, the blend of its seats' colours."""


def _palette(game: Game) -> NDArray[np.float64]:
    """Return (actions, 3). Resources too many to tell apart go round the colour wheel."""
    colours: list[tuple[float, float, float]] = list(_OKABE_AND_ITO[: game.sides])
    if game.sides > len(colours):
        colours = [colorsys.hsv_to_rgb(side / game.sides, 0.7, 220) for side in range(game.sides)]
    if game.abstain:
        colours.append((_ABSTAINING, _ABSTAINING, _ABSTAINING))
    return np.array(colours, float)


@lru_cache(1)
def _circle(graph: Graph) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.float64]]:
    """Place a graph's agents round a circle, clockwise from the top.

    Return a picture of the edges, and for each pixel the nearest agent and the distance to it, in
    units of an agent's radius. Points of the picture are complex numbers, x + iy.
    """
    middle = _HEIGHT / 2 * (1 + 1j)
    turn = 2 * np.pi / graph.n
    places = middle - 0.46j * _HEIGHT * np.exp(1j * turn * np.arange(graph.n))
    image = Image.new("RGB", (_HEIGHT, _HEIGHT), (_PAPER,) * 3)
    pen = ImageDraw.Draw(image)
    for one, other in places[graph.edges[:: 1 + len(graph.targets) // _MOST_EDGES]]:
        pen.line([one.real, one.imag, other.real, other.imag], (_EDGE,) * 3)
    pixels = np.arange(_HEIGHT) + 1j * np.arange(_HEIGHT)[:, None]
    nearest = np.rint(np.angle(1j * (pixels - middle)) / turn).astype(np.int64) % graph.n
    radius = np.clip(80 * turn, 5, 11)
    return np.array(image), nearest, abs(pixels - places[nearest]) / radius


class Film:
    """The latest rounds of one game of an environment."""

    def __init__(self, lineup: Lineup) -> None:
        self._game = lineup.game
        self._palette = _palette(lineup.game)
        names = ["controlled", *(type(policy).__name__ for policy in lineup.policies)]
        cohorts = zip(names, lineup.seats, lineup.sizes, strict=True)
        self._cohorts = [(name, seats) for name, seats, size in cohorts if size]
        self._rounds: deque[_Round] = deque(maxlen=_ROUNDS)
        self._number = 0
        self._actions: NDArray[np.integer] = np.zeros(0, np.int8)
        self._won = np.zeros(0, bool)

    def add(self, number: int, match: Match) -> None:
        """Take in the round that `match` has just played."""
        game = self._game
        winners = match.last_winners()
        self._number = number
        self._actions = match.wiring.last_actions()
        self._won = self._actions == winners
        past = _Round(
            attendance=np.bincount(self._actions, minlength=game.actions)[: game.sides],
            capacity=game.capacity_at(match.recent.finished - 1),
            winner=int(winners[0]),
            colours=self._blend(self._actions),
        )
        self._rounds.append(past)

    def _blend(self, actions: NDArray[np.integer]) -> NDArray[np.uint8]:
        """Stretch or squeeze the seats into the raster's rows, and give each row's colour."""
        edges = np.arange(_RASTER_HEIGHT + 1) * len(actions) // _RASTER_HEIGHT
        sums = np.add.reduceat(self._palette.take(actions, axis=0), edges[:-1])
        return (sums / np.maximum(np.diff(edges), 1)[:, None]).astype(np.uint8)

    def text(self) -> str:
        """Describe the last round, with a line for each cohort that shows its first actions."""
        game = self._game
        if not self._rounds:
            return f"round 0: {game.n} agents have yet to choose\n"
        lines = [f"round {self._number}: {self._verdict(self._rounds[-1])}"]
        for name, seats in self._cohorts:
            actions = self._actions[seats]
            counted = actions < game.sides if game.has_resources else actions == 1
            count = f"{np.count_nonzero(counted)}/{len(actions)}"
            lines.append(f"  {name:<12} {count:>9}  {self._listed(actions)}")
        return "\n".join(lines) + "\n"

    def _verdict(self, last: _Round) -> str:
        game = self._game
        if game.kind.has_group_per_agent:
            return f"{self._won.sum()} of {game.n} chose the winner of their neighbourhood"
        if game.kind.has_stakes:
            sold, bought = last.attendance
            return f"{bought} of {game.n} bought and {sold} sold, and side {last.winner} wins"
        if not game.has_resources:
            return (
                f"{last.attendance[1]} of {game.n} chose side 1 (capacity {last.capacity}), "
                f"so side {last.winner} wins"
            )
        listed = _first_of(last.attendance.tolist(), _LISTED_RESOURCES, ", ")
        return f"{listed} of {game.n} chose the resources, so resource {last.winner} wins"

    def _listed(self, actions: NDArray[np.integer]) -> str:
        """Return as many of the actions as fit in a line, with a dash for abstaining."""
        sides = self._game.sides
        gap = "" if sides <= 10 else " "
        room = _TEXT_WIDTH if sides <= 10 else _TEXT_WIDTH // len(f"{sides} ")
        shown = ["-" if action == sides else action for action in actions[: room + 1].tolist()]
        return _first_of(shown, room, gap)

    def picture(self) -> NDArray[np.uint8]:
        """Draw a column for each round: its attendance above, and below it each seat's action.

        Any graph stands to the right.
        """
        image = np.full((_HEIGHT, _ROUNDS, 3), _PAPER, np.uint8)
        chart, raster = image[:_CHART_HEIGHT], image[-_RASTER_HEIGHT:]
        if self._game.kind.has_capacity:
            self._draw_offsets(chart)
        else:
            self._draw_stacks(chart)
        for column, past in enumerate(self._rounds):
            raster[:, column] = past.colours
        for _, seats in self._cohorts[1:]:
            raster[seats.start * _RASTER_HEIGHT // self._game.n] = _INK
        image = image.repeat(_ROUND_WIDTH, axis=1)
        graph = self._game.graph or self._game.watch
        return image if graph is None else np.hstack([image, self._network(graph)])

    def _network(self, graph: Graph) -> NDArray[np.uint8]:
        """Draw each agent in its last action's colour, with an outline if that action won."""
        edges, nearest, distance = _circle(graph)
        image = edges.copy()
        discs = distance <= 1
        if self._rounds:
            image[(distance <= 1.35) & self._won[nearest]] = _INK
            image[discs] = self._palette[self._actions[nearest[discs]]]
        else:
            image[discs] = _ABSTAINING
        return image

    def _draw_offsets(self, chart: NDArray[np.uint8]) -> None:
        """Draw bars from the capacity to the attendance. The largest in view reaches the edge."""
        middle = _CHART_HEIGHT // 2
        offsets = [past.attendance[1] - past.capacity - 0.5 for past in self._rounds]
        reach = max(map(abs, offsets), default=1)
        for column, (past, offset) in enumerate(zip(self._rounds, offsets, strict=True)):
            length = int(np.ceil(middle * abs(offset) / reach))
            top = middle + 1 if offset < 0 else middle - length
            chart[top : top + length, column] = self._palette[past.winner]
        chart[middle] = _INK

    def _draw_stacks(self, chart: NDArray[np.uint8]) -> None:
        """Draw all the agents of each round, sorted by their action."""
        agents = (np.arange(_CHART_HEIGHT) + 0.5) * self._game.n / _CHART_HEIGHT
        for column, past in enumerate(self._rounds):
            chart[::-1, column] = self._palette[past.attendance.cumsum().searchsorted(agents)]


def _first_of(items: list[object], most: int, gap: str) -> str:
    shown = [str(item) for item in items[:most]]
    if len(items) > most:
        shown.append("...")
    return gap.join(shown)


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
            self._films = [Film(batch.lineup) for _ in batch.require_matches()]
        return self._films

    def add(self, batch: MatchBatch) -> None:
        """Take in the round just played."""
        for film, match in zip(self._films_of(batch), batch.matches, strict=True):
            film.add(batch.cycle, match)
        if self.mode == "human":
            self.frames(batch)

    def frames(self, batch: MatchBatch) -> list[Frame] | None:
        """Return a frame for each game. In the "human" mode they are printed instead."""
        if self.mode == "rgb_array":
            return [film.picture() for film in self._films_of(batch)]
        texts: list[Frame] = [film.text() for film in self._films_of(batch)]
        if self.mode == "ansi":
            return texts
        print(*texts, sep="\n")
        return None
