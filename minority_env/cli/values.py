"""This module parses numbers, words, lists and ranges as they are typed after a flag."""

import json
import math
import re
from argparse import ArgumentTypeError
from collections.abc import Mapping
from enum import Enum, auto
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

from minority_env.cli.readers.arrays import read_array, read_series
from minority_env.cli.readers.text import parse_number
from minority_env.game.graphs import Graph
from minority_env.sweeps.grid import MAX_VALUES, Value

Settings: TypeAlias = Mapping[str, object]
"""Flat settings by name, as the user gave them. Whatever uses a value checks it first."""

_WORDS = {"none": None, "true": True, "false": False}
_LARGEST_IN_A_RANGE = 1e300
_ROUNDING_ALLOWANCE = 1e-9  # Without it, logarithms would leave 1000 out of 1:1000:x10.


class Axis(list[Value | Graph]):
    """An axis holds values to sweep over. Any other list is the value of one setting."""


class ValueType(Enum):
    """A setting's type decides whether its flag may stand alone, and what a comma could mean."""

    SWITCH = auto()
    COUNT = auto()
    ROUNDS = auto()
    SERIES = auto()
    """An array with a number for each round, in which an empty line is a gap."""
    OTHER = auto()

    @classmethod
    def of(cls, annotation: object) -> "ValueType":
        """Return the type of a setting from its annotation, which may be a string."""
        names = set(re.findall(r"\w+", str(annotation)))
        if "float" in names:
            return cls.OTHER
        if "int" in names:
            return cls.COUNT
        if "bool" in names:
            return cls.SWITCH
        return cls.OTHER


_ONE_NUMBER_WITH_COMMAS = {
    # This matches 1,501, but not 101,301.
    ValueType.COUNT: r"[1-9](,\d{3})+",
    # This matches 125,500 and 2,5e6.
    ValueType.ROUNDS: r"[1-9]\d{0,2}(,\d{3})+|[1-9],\d+[eE]\d+",
    # This matches 0,10 and 2,5, but not 1,100.
    ValueType.OTHER: r"[-+]?(0,\d+|\d+,\d*[1-9]|[1-9],\d+[eE][-+]?\d+)",
}


def axes_of(settings: Settings) -> dict[str, Axis]:
    """Return the settings that are swept."""
    return {name: value for name, value in settings.items() if isinstance(value, Axis)}


def path(text: str) -> Path:
    """Parse a file's name."""
    return Path(text).expanduser()


def single(text: str) -> Value:
    """Parse one number or word."""
    text = text.strip()
    number = parse_number(text)
    if number is not None:
        return number
    return _WORDS.get(text.lower(), text)


def parse_setting(text: str, value_type: ValueType = ValueType.OTHER) -> object:
    """Parse one value, an array in [brackets] or in @FILE, or an `Axis` of values and ranges."""
    text = text.strip()
    if text.startswith("@"):
        read = read_series if value_type is ValueType.SERIES else read_array
        return read(path(text[1:]))
    if text.startswith("["):
        try:
            return json.loads(text)
        except ValueError:
            raise ArgumentTypeError(f"{text!r} is not a list such as [0.1,0.2,0.3]") from None
    if value_type is ValueType.SERIES:
        raise ArgumentTypeError(f"a series is @FILE or a list in [brackets], not {text!r}")
    if "," not in text and ":" not in text:
        return single(text)
    _refuse_commas_in_a_number(text, value_type)
    axis = Axis()
    for item in text.removesuffix(",").split(","):
        if ":" in item:
            axis.extend(_parse_range(item))
        else:
            axis.append(single(item))
    return axis


def _refuse_commas_in_a_number(text: str, value_type: ValueType) -> None:
    if re.search(r",0\d", text):
        raise ArgumentTypeError(
            f"commas separate values, so {text!r} is no number: write numbers as 0.01 or 500000"
        )
    pattern = _ONE_NUMBER_WITH_COMMAS.get(value_type)
    if pattern and re.fullmatch(pattern, text):
        is_decimal_comma = value_type is ValueType.OTHER or "e" in text.lower()
        number = text.replace(",", "." if is_decimal_comma else "")
        raise ArgumentTypeError(
            f"{text!r} could be one number or a list: write {number}, or end the list with a comma"
        )


def _parse_range(text: str) -> list[int | float]:
    """Parse START:STOP[:STEP] or START:STOP:xFACTOR. STOP is included if a step lands on it."""
    parts = text.split(":")
    if len(parts) == 2:
        parts.append("1")
    is_geometric = parts[2].startswith("x")
    parts[2] = parts[2].removeprefix("x")
    numbers = [parse_number(part) for part in parts]
    if len(numbers) != 3 or not all(map(_can_bound_a_range, numbers)):
        raise ArgumentTypeError(f"{text!r} is not a range such as 2:6, 0:1:0.1 or 1:64:x2")
    number_type = int if all(isinstance(number, int) for number in numbers) else float
    # Fractions hold decimals exactly, so 0:0.3:0.1 ends on 0.3.
    start, stop, step = (Fraction(str(number)) for number in numbers)
    if is_geometric and 0 < start <= stop and step > 1:
        log_span = math.log(stop) - math.log(start)
        steps = math.floor(log_span / math.log1p(step - 1) + _ROUNDING_ALLOWANCE)
    elif not is_geometric and step != 0 and (stop - start) / step >= 0:
        steps = (stop - start) // step
    else:
        raise ArgumentTypeError(f"the steps of {text!r} never lead from its start to its stop")
    if steps >= MAX_VALUES:
        raise ArgumentTypeError(f"{text!r} has more than {MAX_VALUES:,} values")
    if is_geometric:
        return [number_type(start) * number_type(step) ** power for power in range(steps + 1)]
    return [number_type(start + count * step) for count in range(steps + 1)]


def _can_bound_a_range(number: int | float | None) -> bool:
    return number is not None and abs(number) < _LARGEST_IN_A_RANGE
