"""The points of a sweep, and the seed of each run."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.game.schedule import Schedule
from minority_env.sweeps.descriptions import Value as Value
from minority_env.sweeps.descriptions import is_plain, label_of, plain

MAX_VALUES = 1_000_000
MAX_RUNS = 100_000_000
RESERVED = "run", "seed"

Objects: TypeAlias = Mapping[str, Mapping[str, Any]]
"""For each axis that has any, the objects on it, by the keys of their labels."""

_SEED_MASK = 2**53 - 1  # so that a float, and thus JSON, holds a seed exactly
_SEED_STRIDE = 0x13C6EF372FE94F  # odd, so the runs of a point never share a seed


def key_of(value: Value) -> str:
    """The same text for values that are the same setting, such as 1 and 1.0."""
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _axis(name: object, given: Any) -> tuple[dict[str, Value], dict[str, Any]]:
    """The values of an axis by their keys, and the objects that some of them stand for."""
    if not isinstance(name, str):
        raise TypeError(f"the grid's names must be strings, not {name!r}")
    if name in RESERVED:
        raise ValueError(f"{name!r} cannot be on the grid: set runs= and seed= instead")
    if hasattr(given, "__array__") and not isinstance(given, Schedule):
        given = np.asarray(given)[()]
    if isinstance(given, str | bytes | Set | Schedule) or not isinstance(given, Iterable):
        raise TypeError(
            f"the grid needs a list of values for {name!r}, not {given!r}: "
            "what does not vary goes in settings="
        )
    items = list(itertools.islice(given, MAX_VALUES + 1))
    if not 1 <= len(items) <= MAX_VALUES:
        raise ValueError(f"the grid needs from 1 to {MAX_VALUES:,} values for {name!r}")
    axis, objects = dict[str, Value](), dict[str, Any]()
    for item in items:
        value = plain(item) if (simple := is_plain(item)) else label_of(item)
        if value != value:
            raise ValueError(f"the grid has NaN for {name!r}: use None to stand for no value")
        if (key := key_of(value)) in axis:
            fix = "use runs= to repeat a point" if simple else "name them, as in {'a': one, ...}"
            raise ValueError(f"the grid has {name}={value!r} twice: {fix}")
        axis[key] = value
        if isinstance(given, Mapping):
            objects[key] = given[item]
        elif not simple:
            objects[key] = item
    return axis, objects


def arguments(point: dict[str, Value], objects: Objects) -> dict[str, Any]:
    """`point` with the objects that its values stand for."""
    if not objects:
        return point
    return point | {name: by.get(key_of(point[name]), point[name]) for name, by in objects.items()}


def _run_seed(seed: int, label: str, run: Any) -> Any:
    digest = hashlib.sha256(f"{seed} {label}".encode()).digest()
    return (int.from_bytes(digest[:7], "big") + run * _SEED_STRIDE) & _SEED_MASK


class Run(NamedTuple):
    """One call of the experiment."""

    point: dict[str, Value]
    number: int
    seed: int
    label: str
    """The point as JSON, in the one spelling that seeds and stores use."""
    cell: int
    """Its position in the flattened (points, runs) table."""

    def __str__(self) -> str:
        values = [f"{name}={value!r}" for name, value in self.point.items()]
        return f"run {self.number} ({', '.join([*values, f'seed={self.seed}'])})"


class Grid:
    """Every combination of the values on some axes, `runs` times each."""

    def __init__(self, axes: Mapping[str, Iterable[Any]], runs: int, seed: int) -> None:
        if not isinstance(axes, Mapping):
            raise TypeError(f"a grid is a dict such as {{'f_c': [0.0, 0.5]}}, not {axes!r}")
        self.runs, self.seed = checks.whole("runs", runs, 1), checks.whole("seed", seed)
        parsed = {name: _axis(name, values) for name, values in axes.items()}
        keyed = {name: axis for name, (axis, _) in parsed.items()}
        self.objects: Objects = {name: objects for name, (_, objects) in parsed.items() if objects}
        self.axes = {name: list(axis.values()) for name, axis in keyed.items()}
        self.shape = (*map(len, keyed.values()), self.runs)
        self.size = math.prod(self.shape)
        self.points = self.size // self.runs
        if self.size > MAX_RUNS:
            raise ValueError(
                f"a sweep holds at most {MAX_RUNS:,} runs, not {self.size:,}: "
                "use fewer values or runs, or split it between stores"
            )
        self.positions = {
            name: {key: position for position, key in enumerate(axis)}
            for name, axis in keyed.items()
        }
        self._parts = {
            name: [f"{json.dumps(name)}:{key}" for key in keyed[name]] for name in sorted(keyed)
        }

    def run(self, point: int, number: int) -> Run:
        """A run of the point with this index, counting along the last axis first."""
        positions, rest = {}, point
        for name in reversed(self.axes):
            rest, positions[name] = divmod(rest, len(self.axes[name]))
        label = ",".join([parts[positions[name]] for name, parts in self._parts.items()])
        label = f"{{{label}}}"
        values = {name: axis[positions[name]] for name, axis in self.axes.items()}
        seed = _run_seed(self.seed, label, number)
        return Run(values, number, seed, label, point * self.runs + number)

    def find(self, label: str) -> int | None:
        """The index of the point with this label, if it is on the grid."""
        values, point = json.loads(label), 0
        for name, positions in self.positions.items():
            if (position := positions.get(key_of(values[name]))) is None:
                return None
            point = point * len(positions) + position
        return point

    def missing(self, done: NDArray[np.bool_]) -> Iterator[Run]:
        """The runs that are not `done`. Every point gets its first before any gets a second."""
        for number, column in enumerate(done.reshape(self.points, self.runs).T):
            for point in np.flatnonzero(~column):
                yield self.run(int(point), number)

    def seeds(self) -> NDArray[np.int64]:
        """Every run's seed, in an array of this grid's shape."""
        seeds = np.empty((self.points, self.runs), np.int64)
        numbers = np.arange(self.runs, dtype=np.uint64)
        for point in range(self.points):
            seeds[point] = _run_seed(self.seed, self.run(point, 0).label, numbers)
        return seeds.reshape(self.shape)

    def joined(self, older: "Grid") -> "Grid":
        """The smallest grid that holds this one and an `older` one with the same names."""
        axes: dict[str, list[Any]] = {}
        for name, values in self.axes.items():
            others = [old for old in older.axes[name] if key_of(old) not in self.positions[name]]
            axes[name] = others + values
            if others and is_numeric(axes[name]):
                axes[name].sort()
        return Grid(axes, max(self.runs, older.runs), self.seed)


def is_numeric(values: Iterable[Value]) -> bool:
    return all(type(value) in (int, float) for value in values)
