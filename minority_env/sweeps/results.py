"""What an experiment returns, as bytes, and many such results as a labelled dataset."""

import functools
import math
from array import array
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.game.statistics import Statistics
from minority_env.sweeps.grid import RESERVED, Grid, Run, Value, is_numeric

if TYPE_CHECKING:
    import xarray

NUMBER_KINDS = "biuf"

_BYTES_A_RUN = 17  # its place, its seed, and whether it is done


class Field(NamedTuple):
    """One named scalar or array in a result."""

    name: str
    dims: tuple[str, ...]
    dtype: str
    shape: tuple[int, ...]


Layout: TypeAlias = tuple[Field, ...]


class Result(NamedTuple):
    """The fields of one run, packed one after another."""

    layout: Layout
    data: bytes

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: rows[0] for field, rows in _unpack(self.layout, self.data, 1).items()}


@functools.lru_cache(256)
def size_of(layout: Layout) -> int:
    return sum(np.dtype(field.dtype).itemsize * math.prod(field.shape) for field in layout)


def _unpack(layout: Layout, data: bytes | bytearray, runs: int) -> dict[Field, NDArray[Any]]:
    """Views of shape (runs, ...) on the fields of consecutive results."""
    rows = np.frombuffer(data, np.uint8, runs * size_of(layout)).reshape(runs, size_of(layout))
    fields, start = {}, 0
    for field in layout:
        stop = start + size_of((field,))
        fields[field] = rows[:, start:stop].view(field.dtype).reshape(runs, *field.shape)
        start = stop
    return fields


def pack(returned: Any, run: Run) -> Result:
    """Check and pack what the experiment returned for `run`."""
    if hasattr(returned, "as_dict"):
        returned = returned.as_dict()
    elif hasattr(returned, "_asdict"):
        returned = returned._asdict()
    elif isinstance(returned, int | float | np.generic | np.ndarray):
        returned = {"value": returned}
    if not isinstance(returned, Mapping) or not returned:
        raise TypeError(
            "an experiment must return statistics, or a dict of numbers and arrays, "
            f"not {returned!r:.80}"
        )
    labels = run.point | {"run": run.number, "seed": run.seed}
    layout, parts = [], []
    for name, value in returned.items():
        if name in labels and np.ndim(value) == 0 and value == labels[name]:
            continue  # already a coordinate
        dims, values = _labelled(name, value)
        layout.append(Field(name, dims, values.dtype.str, values.shape))
        parts.append(values.tobytes())
    return Result(tuple(layout), b"".join(parts))


def _labelled(name: object, value: Any) -> tuple[tuple[str, ...], NDArray[Any]]:
    if not isinstance(name, str):
        raise TypeError(f"the names of results must be strings, not {name!r}")
    dims = getattr(value, "dims", None)
    if isinstance(value, tuple) and len(value) == 2 and _are_names(value[0]):
        dims, value = value
    values = np.asarray(np.nan if value is None else value)
    if values.dtype.kind not in NUMBER_KINDS:
        raise TypeError(f"the result {name!r} must hold real numbers or bools, not {value!r:.80}")
    if dims is None:
        dims = Statistics.DIMENSIONS.get(name, ())
        if len(dims) != values.ndim:
            dims = [f"{name}_axis_{axis}" for axis in range(values.ndim)]
        return tuple(dims), values
    dims = (dims,) if isinstance(dims, str) else tuple(dims)
    if not len(set(dims)) == len(dims) == values.ndim:
        raise ValueError(
            f"the result {name!r} has shape {values.shape}, so it needs {values.ndim} different "
            f"axis names, not {dims}"
        )
    return dims, values


def _are_names(dims: object) -> bool:
    return isinstance(dims, str) or (
        isinstance(dims, tuple | list) and all(isinstance(dim, str) for dim in dims)
    )


class Table:
    """The finished runs of a grid, held packed, so that memory grows only with the results."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.count = self._largest = 0
        with self._allocating(0):
            self.done = np.zeros(grid.size, bool)
        self._groups: dict[Layout, tuple[array[int], bytearray]] = {}
        self._dims: dict[str, tuple[str, ...]] = {}
        self._expected: set[Layout] = set()

    def _allocating(self, result_size: int) -> AbstractContextManager[None]:
        copies = 2 * self.grid.size - self.count  # each result is packed, and then in the dataset
        return checks.allocating(
            self.grid.size * _BYTES_A_RUN + copies * result_size,
            f"the results of {self.grid.size:,} runs",
            "use fewer values or runs, or return less from each",
        )

    def check_room(self, result: Result) -> None:
        """Refuse now, and not after the last run, a dataset that could never be built."""
        if len(result.data) > self._largest:
            with self._allocating(len(result.data)):
                self._largest = len(result.data)

    def admit(self, layout: Layout) -> None:
        """Refuse a layout that cannot share a dataset with the grid and the earlier ones."""
        if layout in self._groups:
            return
        dims = {field.name: field.dims for field in layout} | self._dims
        for field in layout:
            if field.dims != dims[field.name]:
                raise ValueError(
                    f"the result {field.name!r} has the axes {field.dims}, but "
                    f"{dims[field.name]} in other runs: only their lengths may differ"
                )
        taken, axes = {*self.grid.axes, *RESERVED}, {dim for own in dims.values() for dim in own}
        if clashes := (taken | axes) & dims.keys() | taken & axes:
            raise ValueError(
                f"{min(clashes)!r} names two things: results, their axes and the grid's axes "
                "all need names of their own, other than 'run' and 'seed'"
            )
        self._dims, self._groups[layout] = dims, (array("q"), bytearray())

    def expect(self, layout: Layout) -> None:
        """Give the dataset these fields, even if no run that it holds has them."""
        self.admit(layout)
        self._expected.add(layout)

    def add(self, cell: int, result: Result) -> None:
        """Keep a result whose layout has been admitted."""
        cells, data = self._groups[result.layout]
        data += result.data
        cells.append(cell)
        self.done[cell] = True
        self.count += 1

    def dataset(self, attrs: Mapping[str, Any]) -> "xarray.Dataset":
        """Everything so far. Missing runs are NaN, and so is the padding of shorter arrays."""
        import xarray

        pieces: dict[str, list[tuple[NDArray[Any], NDArray[Any]]]] = {}
        lengths: dict[str, int] = {}
        groups = [(layout, *group) for layout, group in self._groups.items() if group[0]]
        groups.sort(key=lambda group: np.min(group[1]))
        held = {field.name for layout, *_ in groups for field in layout}
        for layout in sorted(self._expected) if groups else ():
            lacking = tuple(field for field in layout if field.name not in held)
            groups.append((lacking, array("q"), bytearray()))
        for layout, cells, data in groups:
            for field, rows in _unpack(layout, data, len(cells)).items():
                pieces.setdefault(field.name, []).append((np.asarray(cells), rows))
                for dim, length in zip(field.dims, field.shape, strict=True):
                    lengths[dim] = max(length, lengths.get(dim, 0))
        outer, variables = (*self.grid.axes, "run"), {}
        for name, parts in pieces.items():
            shape = tuple(lengths[dim] for dim in self._dims[name])
            values = _assemble(name, parts, (self.grid.size, *shape))
            variables[name] = (*outer, *self._dims[name]), values.reshape(*self.grid.shape, *shape)
        coords: dict[str, Any] = {name: _coordinate(axis) for name, axis in self.grid.axes.items()}
        coords |= {dim: np.arange(n) for dim, n in ({"run": self.grid.runs} | lengths).items()}
        coords["seed"] = outer, self.grid.seeds()
        dataset = xarray.Dataset(variables, coords, {**attrs, "finished_runs": self.count})
        for variable in dataset.variables.values():  # netCDF 3 has no wide or unsigned integers
            if variable.dtype.kind in "iu" and not _fits_int32(variable.to_numpy()):
                variable.encoding["dtype"] = "float64"
            elif variable.dtype.kind == "u":
                variable.encoding["dtype"] = "int32"
        return dataset


def _assemble(
    name: str, parts: list[tuple[NDArray[Any], NDArray[Any]]], shape: tuple[int, ...]
) -> NDArray[Any]:
    dtype = np.result_type(*{rows.dtype for _, rows in parts})
    gaps = sum(rows.size for _, rows in parts) < math.prod(shape)
    if gaps and dtype.kind != "f":
        dtype = np.result_type(dtype, np.float32)
    with checks.allocating(
        math.prod(shape) * dtype.itemsize,
        f"the result {name!r} of every run, an array of shape {shape},",
        "return less from each run, or sweep over a part of the grid",
    ):
        values = np.full(shape, np.nan if gaps else 0, dtype)
    for cells, rows in parts:
        corner = tuple(slice(length) for length in rows.shape[1:])
        values[:, *corner][cells] = rows
    return values


def _coordinate(values: list[Value]) -> NDArray[Any]:
    alike = is_numeric(values) or len(set(map(type, values))) == 1
    return np.array(values, None if alike else object)


def _fits_int32(values: NDArray[Any]) -> bool:
    return -(2**31) <= int(values.min(initial=0)) <= int(values.max(initial=0)) < 2**31
