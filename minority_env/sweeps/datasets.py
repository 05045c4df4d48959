"""The finished runs of a sweep are gathered as bytes, and then become one labelled dataset."""

import itertools
import math
import warnings
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._support.files import replacing
from minority_env.sweeps.grid import RESERVED_NAMES, Grid, Run
from minority_env.sweeps.results import Field, Layout, Numbers, Result, split
from minority_env.sweeps.values import Value, are_numbers, sorted_if_numbers

if TYPE_CHECKING:
    import xarray

_BYTES_FOR_EACH_RUN = 17  # These hold its cell, its seed, and whether it is done.

_Axis: TypeAlias = Sequence[Value]
"""An axis has its labels, or is a range if it has none."""


class _Group(NamedTuple):
    """A group holds the cells and the bytes of all the results that have one layout."""

    cells: "array[int]"
    data: bytearray


class _Piece(NamedTuple):
    """A piece holds the values of one field in one group, with a row for each cell."""

    field: Field
    cells: NDArray[np.int64]
    rows: Numbers


class FinishedRuns:
    """The finished runs of a grid are held as bytes, so that memory grows only with the results.

    Attributes:
        done: For each cell of the grid, whether its run has finished.
        count: The number of finished runs.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.count = 0
        with self._allocating(result_size=0):
            self.done = np.zeros(grid.size, bool)
        self._largest_result = 0
        self._groups: dict[Layout, _Group] = {}
        self._dims: dict[str, tuple[str, ...]] = {}
        self._expected: dict[str, Field] = {}

    def missing(self) -> Iterator[Run]:
        """Yield the runs that are not done. Every point gets its first before any gets a second."""
        by_number = self.done.reshape(self.grid.points, self.grid.runs).T
        for number, done in enumerate(by_number):
            for point in np.flatnonzero(~done):
                yield self.grid.run(int(point), number)

    def check_room(self, result: Result) -> None:
        """Refuse now, and not after the last run, a dataset that could never be built."""
        if len(result.data) > self._largest_result:
            with self._allocating(len(result.data)):
                self._largest_result = len(result.data)

    def _allocating(self, result_size: int) -> AbstractContextManager[None]:
        copies = 2 * self.grid.size - self.count  # Each result is bytes, and then in the dataset.
        return checks.allocating(
            self.grid.size * _BYTES_FOR_EACH_RUN + copies * result_size,
            f"the results of {self.grid.size:,} runs",
            "use fewer values or runs, or return less from each",
        )

    def admit(self, layout: Layout) -> None:
        """Accept a layout, unless it cannot share a dataset with the grid and the earlier ones."""
        if layout in self._groups:
            return
        dims = {field.name: field.dims for field in layout} | self._dims
        for field in layout:
            if field.dims != dims[field.name]:
                raise ValueError(
                    f"the result {field.name!r} has the axes {field.dims}, but "
                    f"{dims[field.name]} in other runs: only their lengths may differ"
                )
        grid_names = {*self.grid.axes, *RESERVED_NAMES}
        axis_names = set(itertools.chain.from_iterable(dims.values()))
        clashes = (dims.keys() & (grid_names | axis_names)) | (grid_names & axis_names)
        if clashes:
            raise ValueError(
                f"{min(clashes)!r} names two things: results, their axes and the grid's axes "
                "all need names of their own, other than 'run' and 'seed'"
            )
        self._dims = dims
        self._groups[layout] = _Group(array("q"), bytearray())

    def expect(self, layout: Layout) -> None:
        """Give the dataset these fields, even if no run that it holds has them."""
        self.admit(layout)
        self._expected |= {field.name: field for field in layout}

    def add(self, cell: int, result: Result) -> None:
        """Keep a result whose layout has been admitted."""
        group = self._groups[result.layout]
        group.data.extend(result.data)
        group.cells.append(cell)
        self.done[cell] = True
        self.count += 1

    def dataset(
        self, attributes: Mapping[str, object], omit_oversized: bool = False
    ) -> "xarray.Dataset":
        """Return everything so far. Missing runs are NaN, and so is what only other runs have.

        A variable that memory cannot hold is a `ValueError`, or with `omit_oversized` a warning.
        """
        import xarray

        pieces = self._pieces()
        axes = _joined_axes([piece.field for piece in itertools.chain(*pieces.values())])
        grid_dims = (*self.grid.axes, "run")
        variables = {}
        for name, own_pieces in pieces.items():
            dims = self._dims[name]
            try:
                values = _assemble(name, own_pieces, self.grid.size, [axes[dim] for dim in dims])
            except ValueError as error:
                if not omit_oversized:
                    raise
                warnings.warn(f"the dataset lacks a result, since {error}", stacklevel=2)
                continue
            shape = (*self.grid.shape, *values.shape[1:])
            variables[name] = (*grid_dims, *dims), values.reshape(shape)
        every_axis = {**self.grid.axes, "run": range(self.grid.runs), **axes}
        coordinates = {name: _coordinate(axis) for name, axis in every_axis.items()}
        coordinates["seed"] = grid_dims, self.grid.seeds()
        return xarray.Dataset(variables, coordinates, {**attributes, "finished_runs": self.count})

    def _pieces(self) -> dict[str, list[_Piece]]:
        """Cut the groups into pieces, by the names of their fields."""
        groups = [(layout, group) for layout, group in self._groups.items() if group.cells]
        if not groups:
            return {}
        # They go in the grid's order, so that the dataset does not depend on which run ended first.
        groups.sort(key=lambda item: np.min(item[1].cells))
        pieces = defaultdict[str, list[_Piece]](list)
        for layout, (cells, data) in groups:
            for field, rows in split(layout, data, len(cells)):
                pieces[field.name].append(_Piece(field, np.asarray(cells), rows))
        for name, field in self._expected.items():
            if name not in pieces:
                no_rows = np.empty((0, *field.shape), field.dtype)
                pieces[name] = [_Piece(field, np.empty(0, np.int64), no_rows)]
        return pieces


def _joined_axes(fields: list[Field]) -> dict[str, _Axis]:
    """Return every label of each axis. Where runs differ, numbers are sorted."""
    variants = defaultdict[str, list[_Axis]](list)
    for field in fields:
        for axis, dim in enumerate(field.dims):
            variants[dim].append(field.labels_along(axis))
    axes: dict[str, _Axis] = {}
    for dim, found in variants.items():
        if len(set(found)) == 1 or all(isinstance(labels, range) for labels in found):
            axes[dim] = max(found, key=len)
        else:
            axes[dim] = sorted_if_numbers(list(dict.fromkeys(itertools.chain(*found))))
    return axes


def _assemble(name: str, pieces: list[_Piece], cells: int, axes: list[_Axis]) -> Numbers:
    """Put the pieces of one result into an array with a row for each cell, and NaN in the gaps."""
    shape = (cells, *map(len, axes))
    dtype = np.result_type(*{piece.rows.dtype for piece in pieces})
    has_gaps = sum(piece.rows.size for piece in pieces) < math.prod(shape)
    if has_gaps and dtype.kind != "f":
        dtype = np.result_type(dtype, np.float32)
    with checks.allocating(
        math.prod(shape) * dtype.itemsize,
        f"the result {name!r} of every run, an array of shape {shape},",
        "return less from each run, or sweep over a part of the grid",
    ):
        values = np.full(shape, np.nan if has_gaps else 0, dtype)
    if all(isinstance(labels, range) for labels in axes):
        for piece in pieces:
            corner = [slice(length) for length in piece.field.shape]
            values[:, *corner][piece.cells] = piece.rows
        return values
    positions = [{label: position for position, label in enumerate(labels)} for labels in axes]
    for piece in pieces:
        indices = [
            np.array([by_label[label] for label in piece.field.labels_along(axis)], int)
            for axis, by_label in enumerate(positions)
        ]
        values[np.ix_(piece.cells, *indices)] = piece.rows
    return values


def _coordinate(axis: _Axis) -> object:
    """Convert an axis to an array, or to an index of objects if an array would alter a label."""
    import pandas

    if isinstance(axis, range):
        return np.arange(len(axis))
    if are_numbers(axis) or len(set(map(type, axis))) == 1:
        labels = np.array(axis)
        if labels.tolist() == list(axis):  # An array rounds huge integers among floats.
            return labels
    return pandas.Index(axis, object)  # xarray would make NaN of None in an array of objects.


def to_netcdf(data: "xarray.Dataset", path: str | PathLike[str]) -> None:
    """Write a sweep as netCDF-4. An axis that mixes types, which that cannot hold, becomes text."""
    mixed = [name for name, axis in data.coords.items() if axis.dtype == object]
    text = {name: [str(value) for value in data[name].to_numpy()] for name in mixed}
    with replacing(Path(path).expanduser()) as draft:
        data.assign_coords(text).to_netcdf(draft, engine="h5netcdf")
