"""A grid numbers the points of a sweep, and gives each run its seed."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.game.schedule import Schedule
from minority_env.sweeps.labels import label_of
from minority_env.sweeps.values import Value as Value
from minority_env.sweeps.values import is_plain, key_of, plain, sorted_if_numbers

MAX_VALUES = 1_000_000
MAX_RUNS = 100_000_000
RESERVED_NAMES = "run", "seed"

Objects: TypeAlias = Mapping[str, Mapping[str, object]]
"""This holds the objects on each axis that has any, by the keys of their labels."""

_SEED_MASK = 2**53 - 1  # A float, and thus JSON, holds such a seed exactly.
_SEED_STRIDE = 0x13C6EF372FE94F  # It is odd, so the runs of a point never share a seed.


class Run(NamedTuple):
    """A run is one call of the experiment.

    Attributes:
        point: The value on each axis, with a label in place of an object.
        number: Which of the point's runs this is, from 0.
        seed: The seed that the experiment is given.
        point_key: The point as JSON, in the one spelling that seeds and stores use.
        cell: The run's position in the flattened table of points and runs.
    """

    point: dict[str, Value]
    number: int
    seed: int
    point_key: str
    cell: int

    def __str__(self) -> str:
        values = [f"{name}={value!r}" for name, value in self.point.items()]
        return f"run {self.number} ({', '.join([*values, f'seed={self.seed}'])})"


def arguments(point: Mapping[str, Value], objects: Objects) -> dict[str, object]:
    """Return `point` with each label replaced by the object that it stands for."""
    keywords: dict[str, object] = dict(point)
    for name, by_key in objects.items():
        keywords[name] = by_key.get(key_of(point[name]), point[name])
    return keywords


class Grid:
    """A grid has `runs` runs for every combination of the values on its axes.

    Attributes:
        axes: The values on each axis, with a label in place of each object.
        objects: The objects that those labels stand for.
        positions: For each axis, the position of each value, by its key.
        shape: The lengths of the axes, and then the number of runs.
        points: The number of points.
        size: The number of runs in all.
    """

    def __init__(self, axes: Mapping[str, Iterable[object]], runs: int, seed: int) -> None:
        if not isinstance(axes, Mapping):
            raise TypeError(f"a grid is a dict such as {{'f_c': [0.0, 0.5]}}, not {axes!r}")
        self.runs = checks.whole("runs", runs, 1)
        self.seed = checks.whole("seed", seed)
        parsed = {name: _parse_axis(name, given) for name, given in axes.items()}
        self.axes = {name: list(axis.values.values()) for name, axis in parsed.items()}
        self.objects: Objects = {
            name: axis.objects for name, axis in parsed.items() if axis.objects
        }
        self.shape = (*map(len, self.axes.values()), self.runs)
        self.size = math.prod(self.shape)
        self.points = self.size // self.runs
        if self.size > MAX_RUNS:
            raise ValueError(
                f"a sweep holds at most {MAX_RUNS:,} runs, not {self.size:,}: "
                "use fewer values or runs, or split it between stores"
            )
        self.positions = {
            name: {key: position for position, key in enumerate(axis.values)}
            for name, axis in parsed.items()
        }
        # Each value's part of a point's key, such as '"f_c":0.5', is made only once.
        self._key_parts = {
            name: [f"{json.dumps(name)}:{key}" for key in parsed[name].values]
            for name in sorted(parsed)
        }

    def cell(self, point: int, number: int) -> int:
        """Return a run's position in the flattened table of points and runs."""
        return point * self.runs + number

    def run(self, point: int, number: int) -> Run:
        """Return a run of the point with this index. Indices count along the last axis first."""
        positions = {}
        remainder = point
        for name in reversed(self.axes):
            remainder, positions[name] = divmod(remainder, len(self.axes[name]))
        values = {name: axis[positions[name]] for name, axis in self.axes.items()}
        key_parts = [parts[positions[name]] for name, parts in self._key_parts.items()]
        point_key = "{" + ",".join(key_parts) + "}"
        seed = (self._first_seed(point_key) + number * _SEED_STRIDE) & _SEED_MASK
        return Run(values, number, seed, point_key, self.cell(point, number))

    def seeds(self) -> NDArray[np.int64]:
        """Return every run's seed, in an array of this grid's shape."""
        first = np.fromiter((self.run(point, 0).seed for point in range(self.points)), np.uint64)
        seeds = np.add.outer(first, np.arange(self.runs, dtype=np.uint64) * _SEED_STRIDE)
        seeds &= _SEED_MASK
        return seeds.view(np.int64).reshape(self.shape)

    def _first_seed(self, point_key: str) -> int:
        digest = hashlib.sha256(f"{self.seed} {point_key}".encode()).digest()
        return int.from_bytes(digest[:7], "big")

    def find(self, point_key: str) -> int | None:
        """Return the index of the point with this key, or None if it is not on the grid."""
        values = json.loads(point_key)
        point = 0
        for name, positions in self.positions.items():
            position = positions.get(key_of(values[name]))
            if position is None:
                return None
            point = point * len(positions) + position
        return point

    def joined(self, older: "Grid") -> "Grid":
        """Return the smallest grid that holds this one and an `older` one with the same names."""
        axes = {}
        for name, values in self.axes.items():
            others = [old for old in older.axes[name] if key_of(old) not in self.positions[name]]
            axes[name] = sorted_if_numbers(others + values) if others else values
        return Grid(axes, max(self.runs, older.runs), self.seed)


class _Axis(NamedTuple):
    """Both dicts go by the key of a value or a label."""

    values: dict[str, Value]
    objects: dict[str, object]


def _parse_axis(name: object, given: object) -> _Axis:
    if not isinstance(name, str):
        raise TypeError(f"the grid's names must be strings, not {name!r}")
    if name in RESERVED_NAMES:
        raise ValueError(f"{name!r} cannot be on the grid: set runs= and seed= instead")
    axis = _Axis({}, {})
    for item in _items_of_axis(name, given):
        is_object = not is_plain(item)
        value = label_of(item) if is_object else plain(item)
        if isinstance(value, float) and math.isnan(value):
            raise ValueError(f"the grid has NaN for {name!r}: use None to stand for no value")
        key = key_of(value)
        if key in axis.values:
            fix = "name them, as in {'a': one, ...}" if is_object else "use runs= to repeat a point"
            raise ValueError(f"the grid has {name}={value!r} twice: {fix}")
        axis.values[key] = value
        if isinstance(given, Mapping):
            axis.objects[key] = given[item]
        elif is_object:
            axis.objects[key] = item
    return axis


def _items_of_axis(name: str, given: object) -> list[object]:
    """Return the values that the user gave for an axis, or the labels if they came in a dict."""
    if hasattr(given, "__array__") and not isinstance(given, Schedule):
        given = np.asarray(given)[()]  # An array with no axes becomes a number, and is refused.
    if isinstance(given, str | bytes | Set | Schedule) or not isinstance(given, Iterable):
        raise TypeError(
            f"the grid needs a list of values for {name!r}, not {given!r}: "
            "what does not vary goes in settings="
        )
    items = list(itertools.islice(given, MAX_VALUES + 1))
    if not 1 <= len(items) <= MAX_VALUES:
        raise ValueError(f"the grid needs from 1 to {MAX_VALUES:,} values for {name!r}")
    return items
