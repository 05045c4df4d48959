"""Every reader starts from text, and finds numbers in it."""

from argparse import ArgumentTypeError
from contextlib import suppress
from pathlib import Path

_LARGEST_EXACT_FLOAT = 2**53


def read_text(file: Path) -> str:
    """Return the text of a UTF-8 file that is not empty."""
    try:
        text = file.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise ArgumentTypeError(f"cannot read {file} as UTF-8 text: {error}") from None
    if not text.strip():
        raise ArgumentTypeError(f"{file} is empty")
    return text


def parse_number(text: str) -> int | float | None:
    """Return the number in `text`, or None. 2e7 gives an int, but 2.0 stays a float."""
    with suppress(ValueError):
        return int(text)
    try:
        value = float(text)
    except ValueError:
        return None
    if "e" in text.lower() and _is_exact_integer(value):
        return int(value)
    return value


def parse_integer(text: str) -> int | None:
    """Return the whole number in `text`, however it is written, or None."""
    value = parse_number(text)
    if isinstance(value, float):
        return int(value) if _is_exact_integer(value) else None
    return value


def _is_exact_integer(value: float) -> bool:
    return value.is_integer() and abs(value) <= _LARGEST_EXACT_FLOAT
