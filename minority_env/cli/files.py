"""The files that the command writes."""

import csv
import itertools
import math
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from minority_env._support.files import check_replaceable, replacing
from minority_env.sweeps import to_netcdf

if TYPE_CHECKING:
    from xarray import Dataset

PICTURES = ".png", ".pdf", ".svg"
TABLES = ".csv", ".nc"
MOST_COLUMNS = 1024

_FORMULA_STARTS = "=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"  # and their wide forms


def check_writable(path: Path | None, suffixes: Collection[str], store: Path | None = None) -> None:
    """Refuse a `path` now that would fail, or do harm, once the results are in."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {path}: its name must end in {' or '.join(suffixes)}")
    if store is not None and path.resolve() == store.resolve():
        raise ValueError(f"cannot write {path}: that is the store")
    try:
        check_replaceable(path)
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror or error}") from None


def export(data: "Dataset", path: Path) -> None:
    """Write netCDF or CSV, as the suffix says."""
    if path.suffix.lower() != ".csv":
        return to_netcdf(data, path)
    with replacing(path) as draft:
        return _write_csv(data, draft)


def _write_csv(data: "Dataset", path: Path) -> None:
    """A row for each run, with a column for each element of an array."""
    seeds = data["seed"]
    header, blocks = [*seeds.dims, "seed"], [seeds.to_numpy().reshape(-1, 1)]
    for name, variable in data.data_vars.items():
        shape = variable.shape[seeds.ndim :]
        if math.prod(shape) > MOST_COLUMNS:
            print(f"{name} is too wide for CSV and is left out: .nc holds it", file=sys.stderr)
            continue
        labels = [data[dim].to_numpy().tolist() for dim in variable.dims[seeds.ndim :]]
        header += [f"{name}{''.join(f'[{x}]' for x in at)}" for at in itertools.product(*labels)]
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
