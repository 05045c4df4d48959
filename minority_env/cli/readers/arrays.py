"""An array comes from a .npy file, or from text that has one number on each line."""

import math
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
        return list(_numbers_by_line(file, _read_lines(file)).values())
    try:
        array: NDArray[np.generic] = np.load(file)
    except (OSError, ValueError, EOFError) as error:
        raise ArgumentTypeError(f"cannot read {file} as .npy: {error}") from None
    return array


def read_series(file: Path) -> NDArray[np.generic]:
    """Return an array with a number for each round. A gap in a text file is refused by its line."""
    if file.suffix.lower() == ".npy":
        return np.asarray(read_array(file))
    lines = _read_lines(file)
    numbers = _numbers_by_line(file, lines)
    first_line = min(line for line, cell in lines.items() if cell)  # It may be a heading.
    last_line = max(numbers)
    for line, cell in lines.items():
        is_missing = not cell and first_line < line < last_line
        if is_missing or not math.isfinite(numbers.get(line, 0)):
            found = f"holds {cell!r:.40}" if cell else "is empty"
            raise ArgumentTypeError(
                f"line {line} of {file} {found}, which is a gap in the series: "
                "fill it, or remove it"
            )
    return np.array(list(numbers.values()), float)


def _read_lines(file: Path) -> dict[int, str]:
    """Return the cell on each line that is no comment, by the line's number. It may be empty."""
    return {
        line: text.strip(_AROUND_A_CELL)
        for line, text in enumerate(read_text(file).split("\n"), 1)
        if not _COMMENT.match(text)
    }


def _numbers_by_line(file: Path, lines: dict[int, str]) -> dict[int, int | float]:
    cells = {line: cell for line, cell in lines.items() if cell}
    if not cells:
        raise ArgumentTypeError(f"{file} is empty")
    if file.suffix.lower() in _SPREADSHEET_ENDINGS:
        _check_column(file, cells)
    first_line = min(cells)
    if _is_heading(cells[first_line]):
        del cells[first_line]
    if not cells:
        raise ArgumentTypeError(f"{file} has a heading and no numbers")
    numbers = {}
    for line, cell in cells.items():
        number = parse_number(cell)
        if number is None:
            raise ArgumentTypeError(f"line {line} of {file} must be one number, not {cell!r:.40}")
        numbers[line] = number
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
