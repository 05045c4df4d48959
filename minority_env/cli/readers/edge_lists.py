"""An edge list names two agents on each line. It is a table with a header, or plain text."""

import csv
import io
from argparse import ArgumentTypeError
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from minority_env.cli.readers.text import parse_integer, parse_number, read_text

_HEADERS = ("source", "target"), ("from", "to")
_DELIMITERS = ",", ";", "\t"
_COMMENT_MARKS = "#", "%"
_USE_A_TABLE = "use a .csv whose two columns are headed source and target"


class Edge(NamedTuple):
    """This is one line of an edge list, with the agents as the file writes them."""

    line: int
    source: str
    target: str


def read_table(file: Path) -> list[Edge]:
    """Read a .csv or .tsv, which has a header and no comments."""
    text = read_text(file)
    delimiter, source_column, target_column = _read_header(file, text)
    (_, header), *rows = _rows(file, io.StringIO(text), delimiter)
    edges = []
    for line, cells in rows:
        if any(cells[len(header) :]):  # R shifts the cells so, by row names with no heading.
            raise ArgumentTypeError(
                f"line {line} of {file} has more cells than the header: give each column a heading"
            )
        if cells == header:
            raise ArgumentTypeError(f"line {line} of {file} repeats the header: remove it")
        cells += [""] * (len(header) - len(cells))
        if not cells[source_column] or not cells[target_column]:
            raise ArgumentTypeError(f"line {line} of {file} must name a source and a target")
        edges.append(Edge(line, cells[source_column], cells[target_column]))
    return edges


def _read_header(file: Path, text: str) -> tuple[str, int, int]:
    """Return the header's delimiter, and the columns of the source and of the target."""
    first_line = text.lstrip("\n").partition("\n")[0]
    for delimiter in _DELIMITERS:
        header = next(csv.reader([first_line], delimiter=delimiter, skipinitialspace=True))
        headings = [heading.strip().lower() for heading in header]
        for source, target in _HEADERS:
            if source in headings and target in headings:
                return delimiter, headings.index(source), headings.index(target)
    raise ArgumentTypeError(
        f"{file} must start with a header, not {first_line!r:.60}: "
        "head the two columns source and target"
    )


def read_text_list(file: Path) -> list[Edge]:
    """Read a text list, which has comments, no header, and spaces or tabs between its columns."""
    lines = [line.replace("\t", " ").strip() for line in read_text(file).split("\n")]
    lines = ["" if line.startswith(_COMMENT_MARKS) else line for line in lines]
    edges = []
    for line, cells in _rows(file, lines, " "):
        fault = _fault_in_text_row(cells)
        if fault:
            raise ArgumentTypeError(f"line {line} of {file}, {lines[line - 1]!r:.60}, {fault}")
        edges.append(Edge(line, cells[0], cells[1]))
    return edges


def _fault_in_text_row(cells: list[str]) -> str | None:
    """Say why a row of a text list does not clearly start with two agents, if it does not."""
    if any("," in cell or ";" in cell for cell in cells[:2]):
        return f"has a comma or semicolon in a name: separate agents by spaces, or {_USE_A_TABLE}"
    if len(cells) < 2 or not all(cells[:2]):
        return "must name two agents"
    source, target, *others = cells
    if target.startswith(_COMMENT_MARKS):
        return f"has a comment in place of its second agent: for such names, {_USE_A_TABLE}"
    if (source.lower(), target.lower()) in _HEADERS:
        return (
            "is a header, which a text list does not have: put # before it if each line starts "
            f"with its two agents, or {_USE_A_TABLE}"
        )
    if others and parse_integer(source) is None:
        # networkx writes an edge's attributes in braces.
        is_word = parse_number(others[0]) is None and not others[0].startswith(("{", "#", "%"))
        if is_word:
            return f"could be a title, or names with spaces: put # before it, or {_USE_A_TABLE}"
    return None


def _rows(file: Path, lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is not empty."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ArgumentTypeError(f"cannot read line {line} of {file}: {error}") from None
