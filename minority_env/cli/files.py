"""The files that the command writes."""

import csv
import math
import os
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from xarray import Dataset

PICTURES = ".png", ".pdf", ".svg"
TABLES = ".csv", ".nc"
MOST_COLUMNS = 1024

_FORMULA_STARTS = "=", "+", "-", "@"


def check_writable(path: Path | None, suffixes: Collection[str], store: Path | None = None) -> None:
    """Refuse a `path` now that would fail, or do harm, once the results are in."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    if store is not None and path.resolve() == store.resolve():
        raise ValueError(f"cannot write {path}: that is the store")
    try:
        if path.exists():
            os.close(os.open(path, os.O_WRONLY | os.O_APPEND))
        else:
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None


def export(data: "Dataset", path: Path) -> None:
    """Write netCDF or CSV, as the suffix says."""
    if path.suffix.lower() == ".csv":
        _write_csv(data, path)
    else:
        mixed = [name for name, axis in data.coords.items() if axis.dtype == object]
        text = {name: [str(value) for value in data[name].to_numpy()] for name in mixed}
        data.assign_coords(text).to_netcdf(path, engine="scipy")


def _write_csv(data: "Dataset", path: Path) -> None:
    """A row for each run, with a column for each element of an array."""
    seeds = data["seed"]
    header, blocks = [*seeds.dims, "seed"], [seeds.to_numpy().reshape(-1, 1)]
    for name, variable in data.data_vars.items():
        shape = variable.shape[seeds.ndim :]
        if math.prod(shape) > MOST_COLUMNS:
            print(f"{name} is too wide for CSV and is left out: .nc holds it", file=sys.stderr)
            continue
        header += [f"{name}{''.join(f'[{i}]' for i in index)}" for index in np.ndindex(shape)]
        blocks.append(variable.to_numpy().reshape(seeds.size, math.prod(shape)))
    axes = [data[dim].to_numpy().tolist() for dim in seeds.dims]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        for row, index in enumerate(np.ndindex(seeds.shape)):
            labels = [axis[position] for axis, position in zip(axes, index, strict=True)]
            numbers = [number for block in blocks for number in block[row].tolist()]
            writer.writerow(map(_cell, labels + numbers))


def _cell(value: object) -> object:
    if isinstance(value, str):  # the apostrophe keeps a spreadsheet from running it
        return "'" + value if value.lstrip().startswith(_FORMULA_STARTS) else value
    return value if value == value else ""
