"""This module checks the paths that the command will write to, and exports a sweep."""

import csv
import itertools
import math
import sys
import tempfile
from collections.abc import Collection, Hashable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from minority_env._support.files import check_replaceable, replacing
from minority_env.sweeps import to_netcdf

if TYPE_CHECKING:
    from xarray import Dataset

PICTURES = ".png", ".pdf", ".svg"
TABLES = ".csv", ".nc"
MOST_COLUMNS = 1024

# A spreadsheet takes text for a formula if it starts with = + - @ or one of their wide forms.
_FORMULA_STARTS = "=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"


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
    if path.suffix.lower() == ".csv":
        with replacing(path) as draft:
            _write_csv(data, draft)
    else:
        to_netcdf(data, path)


def _write_csv(data: "Dataset", path: Path) -> None:
    """Write a row for each run, with a column for each element of an array."""
    seeds = data["seed"]
    header = [*seeds.dims, "seed"]
    blocks = [seeds.to_numpy().reshape(-1, 1)]  # Each block has a row for each run.
    for name, variable in data.data_vars.items():
        own_dims = variable.dims[seeds.ndim :]
        width = math.prod(variable.sizes[dim] for dim in own_dims)
        if width > MOST_COLUMNS:
            print(f"{name} is too wide for CSV and is left out: .nc holds it", file=sys.stderr)
            continue
        for element in _label_combinations(data, own_dims):
            header.append(str(name) + "".join(f"[{label}]" for label in element))
        blocks.append(variable.to_numpy().reshape(seeds.size, width))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(csv_cell, header))
        for row, run_labels in enumerate(_label_combinations(data, seeds.dims)):
            numbers = [number for block in blocks for number in block[row].tolist()]
            writer.writerow(map(csv_cell, [*run_labels, *numbers]))


def _label_combinations(data: "Dataset", dims: Iterable[Hashable]) -> Iterator[tuple[object, ...]]:
    """Return the labels of every element along `dims`, in the order of a flattened array."""
    return itertools.product(*(data[dim].to_numpy().tolist() for dim in dims))


def csv_cell(value: object) -> object:
    """Return what to write for a value, so that text stays text and NaN is an empty cell."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return "'" + value  # The apostrophe keeps a spreadsheet from running it.
    if isinstance(value, float) and math.isnan(value):
        return ""
    return value
