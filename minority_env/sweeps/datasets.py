"""Many results as one labelled dataset."""

import itertools
import math
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._support.files import replacing
from minority_env.sweeps.grid import RESERVED, Grid, is_numeric
from minority_env.sweeps.results import Field, Result, Schema, size_of, split

if TYPE_CHECKING:
    import xarray

_BYTES_A_RUN = 17  # its place, its seed, and whether it is done

_Piece: TypeAlias = tuple[Field, NDArray[Any], NDArray[Any]]
"""A field, the cells of some runs that have it, and its values in those."""


class FinishedRuns:
    """The finished runs of a grid, held as bytes, so that memory grows only with the results."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.count = self._largest = 0
        with self._allocating(0):
            self.done = np.zeros(grid.size, bool)
        self._groups: dict[Schema, tuple[array[int], bytearray]] = {}
        self._dims: dict[str, tuple[str, ...]] = {}
        self._expected: dict[str, Field] = {}

    def _allocating(self, result_size: int) -> AbstractContextManager[None]:
        copies = 2 * self.grid.size - self.count  # each result is bytes, and then in the dataset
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

    def admit(self, schema: Schema) -> None:
        """Refuse a schema that cannot share a dataset with the grid and the earlier ones."""
        if schema in self._groups:
            return
        dims = {field.name: field.dims for field in schema} | self._dims
        for field in schema:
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
        self._dims, self._groups[schema] = dims, (array("q"), bytearray())

    def expect(self, schema: Schema) -> None:
        """Give the dataset these fields, even if no run that it holds has them."""
        self.admit(schema)
        self._expected |= {field.name: field for field in schema}

    def add(self, cell: int, result: Result) -> None:
        """Keep a result whose schema has been admitted."""
        cells, data = self._groups[result.schema]
        data += result.data
        cells.append(cell)
        self.done[cell] = True
        self.count += 1

    def mark(self) -> dict[Schema, int]:
        """What `forget` takes to come back to the runs that are held now."""
        return {schema: len(cells) for schema, (cells, _) in self._groups.items()}

    def forget(self, since: Mapping[Schema, int]) -> None:
        for schema, (cells, data) in self._groups.items():
            kept = since.get(schema, 0)
            self.done[list(cells[kept:])] = False
            self.count -= len(cells) - kept
            del cells[kept:], data[kept * size_of(schema) :]

    def dataset(self, attrs: Mapping[str, Any]) -> "xarray.Dataset":
        """Everything so far. Missing runs are NaN, and so is what only other runs have."""
        import xarray

        pieces = self._pieces()
        axes = _joined_axes([field for parts in pieces.values() for field, *_ in parts])
        outer, variables = (*self.grid.axes, "run"), {}
        for name, parts in pieces.items():
            values = _assemble(name, parts, self.grid.size, [axes[dim] for dim in self._dims[name]])
            shape = (*self.grid.shape, *values.shape[1:])
            variables[name] = (*outer, *self._dims[name]), values.reshape(shape)
        every_axis = {**self.grid.axes, "run": range(self.grid.runs), **axes}
        coords: dict[str, Any] = {name: _coordinate(axis) for name, axis in every_axis.items()}
        coords["seed"] = outer, self.grid.seeds()
        return xarray.Dataset(variables, coords, {**attrs, "finished_runs": self.count})

    def _pieces(self) -> dict[str, list[_Piece]]:
        """In the grid's order, so that the dataset does not depend on which run ended first."""
        pieces = defaultdict[str, list[_Piece]](list)
        groups = [(schema, *group) for schema, group in self._groups.items() if group[0]]
        for schema, cells, data in sorted(groups, key=lambda group: np.min(group[1])):
            for field, rows in split(schema, data, len(cells)):
                pieces[field.name].append((field, np.asarray(cells), rows))
        for name, field in self._expected.items() if groups else ():
            if name not in pieces:
                pieces[name] = [(field, np.empty(0, int), np.empty((0, *field.shape), field.dtype))]
        return pieces


def _joined_axes(fields: list[Field]) -> dict[str, Sequence[Any]]:
    """Every label of each axis. Where runs differ, numbers are sorted."""
    variants = defaultdict[str, dict[Sequence[Any], None]](dict)
    for field in fields:
        for axis, dim in enumerate(field.dims):
            variants[dim][field.labels_along(axis)] = None
    axes: dict[str, Sequence[Any]] = {}
    for dim, found in variants.items():
        if len(found) == 1 or all(isinstance(labels, range) for labels in found):
            axes[dim] = max(found, key=len)
        else:
            joined = list(dict.fromkeys(itertools.chain(*found)))
            axes[dim] = sorted(joined) if is_numeric(joined) else joined
    return axes


def _assemble(name: str, parts: list[_Piece], runs: int, axes: list[Sequence[Any]]) -> NDArray[Any]:
    shape = (runs, *map(len, axes))
    dtype = np.result_type(*{rows.dtype for *_, rows in parts})
    gaps = sum(rows.size for *_, rows in parts) < math.prod(shape)
    if gaps and dtype.kind != "f":
        dtype = np.result_type(dtype, np.float32)
    with checks.allocating(
        math.prod(shape) * dtype.itemsize,
        f"the result {name!r} of every run, an array of shape {shape},",
        "return less from each run, or sweep over a part of the grid",
    ):
        values = np.full(shape, np.nan if gaps else 0, dtype)
    if all(isinstance(labels, range) for labels in axes):
        for _, cells, rows in parts:
            values[:, *map(slice, rows.shape[1:])][cells] = rows
        return values
    places = [{label: place for place, label in enumerate(labels)} for labels in axes]
    for field, cells, rows in parts:
        along = [[at[label] for label in field.labels_along(k)] for k, at in enumerate(places)]
        values[np.ix_(cells, *(np.array(indices, int) for indices in along))] = rows
    return values


def _coordinate(values: Sequence[Any]) -> Any:
    import pandas

    if isinstance(values, range):
        return np.arange(len(values))
    alike = is_numeric(values) or len(set(map(type, values))) == 1
    if alike and (labels := np.array(values)).tolist() == list(values):
        return labels
    return pandas.Index(values, object)  # an array rounds huge integers, and makes NaN of None


def to_netcdf(data: "xarray.Dataset", path: str | PathLike[str]) -> None:
    """Write a sweep as netCDF-4. An axis that mixes types, which that cannot hold, becomes text."""
    mixed = [name for name, axis in data.coords.items() if axis.dtype == object]
    text = {name: [str(value) for value in data[name].to_numpy()] for name in mixed}
    with replacing(Path(path).expanduser()) as draft:
        data.assign_coords(text).to_netcdf(draft, engine="h5netcdf")
