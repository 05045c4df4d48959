"""An array comes from a .npy file, or from text that has one number on each line."""

import re
from argparse import ArgumentTypeError
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from minority_env.cli.readers.text import parse_number, read_text

_SPREADSHEET_ENDINGS = ".csv", ".tsv"
_AROUND_A_CELL = ' \t,;"'  # A spreadsheet may add quotes, and empty columns.
_COMMENT = re.compile(r"#(?![A-Z])")  # A spreadsheet's #N/A or #DIV/0! is a bad value instead.
_MISSING_VALUES = "na", "n/a", "none", "null"


def read_array(file: Path) -> NDArray[np.generic] | list[int | float]:
    """Return the array in a .npy file, or the numbers in a text file."""
    if file.suffix.lower() != ".npy":
        return _read_numbers(file)
    try:
        array: NDArray[np.generic] = np.load(file)
    except (OSError, ValueError, EOFError) as error:
        raise ArgumentTypeError(f"cannot read {file} as .npy: {error}") from None
    return array


def _read_numbers(file: Path) -> list[int | float]:
    cells: dict[int, str] = {}
    for line, text in enumerate(read_text(file).split("\n"), 1):
        cell = text.strip(_AROUND_A_CELL)
        if cell and not _COMMENT.match(text):
            cells[line] = cell
    if not cells:
        raise ArgumentTypeError(f"{file} is empty")
    if file.suffix.lower() in _SPREADSHEET_ENDINGS:
        _check_column(file, cells)
    first_line = min(cells)
    if _is_heading(cells[first_line]):
        del cells[first_line]
    if not cells:
        raise ArgumentTypeError(f"{file} has a heading and no numbers")
    numbers = []
    for line, cell in cells.items():
        number = parse_number(cell)
        if number is None:
            raise ArgumentTypeError(f"line {line} of {file} must be one number, not {cell!r:.40}")
        numbers.append(number)
    return numbers


def _is_heading(cell: str) -> bool:
    return cell[0].isalpha() and parse_number(cell) is None and cell.lower() not in _MISSING_VALUES


def _check_column(file: Path, cells: dict[int, str]) -> None:
    """Refuse a spreadsheet's column that could be read in two ways. Its cells are by line."""
    if cells[min(cells)] == "0":
        raise ArgumentTypeError(
            f"the 0 that {file} starts with could be a value, or the header that pandas writes: "
            "put a word above it, or a word in its place"
        )
    for line in range(min(cells), max(cells)):
        if line not in cells:
            raise ArgumentTypeError(f"line {line} of {file} is empty: fill it, or remove it")
