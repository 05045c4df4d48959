"""Numbers, words, lists and ranges as they are typed."""

import json
import math
from argparse import ArgumentTypeError
from fractions import Fraction
from typing import Any

from minority_env.sweeps.grid import MAX_VALUES, Value

_WORDS = {"none": None, "true": True, "false": False}
_EXACT_INTEGERS = 2**53


class Axis(list[Value]):
    """Values to sweep over, as opposed to a list that is one setting."""


def single(text: str) -> Value:
    """One value. A whole number is an int even when typed as 2e7, but not when typed as 2.0."""
    text = text.strip()
    try:
        return int(text)
    except ValueError:
        pass
    try:
        number = float(text)
    except ValueError:
        return _WORDS.get(text.lower(), text)
    whole = "e" in text.lower() and number.is_integer() and abs(number) <= _EXACT_INTEGERS
    return int(number) if whole else number


def setting(text: str) -> Any:
    """One value, a value for each agent in [brackets], or an `Axis` of values and ranges."""
    if text.startswith("["):
        try:
            return json.loads(text)
        except ValueError:
            raise ArgumentTypeError(f"{text!r} is not a list such as [0.1,0.2,0.3]") from None
    if "," not in text and ":" not in text:
        return single(text)
    axis = Axis()
    for item in text.removesuffix(",").split(","):
        axis += _range(item) if ":" in item else [single(item)]
    return axis


def _range(text: str) -> list[Value]:
    """START:STOP[:STEP] or START:STOP:xFACTOR, with STOP included if a step lands on it."""
    parts = text.split(":")
    geometric = len(parts) == 3 and parts[2].startswith("x")
    parts[2:] = [parts[2][1:]] if geometric else parts[2:] or ["1"]
    numbers: list[Any] = list(map(single, parts))
    if len(numbers) != 3 or not all(type(n) in (int, float) and abs(n) < 1e300 for n in numbers):
        raise ArgumentTypeError(f"{text!r} is not a range such as 2:6, 0:1:0.1 or 1:64:x2")
    kind = int if all(isinstance(number, int) for number in numbers) else float
    start, stop, step = (Fraction(str(number)) for number in numbers)  # decimals, without rounding
    if geometric and 0 < start <= stop and step > 1:
        steps = math.floor((math.log(stop) - math.log(start)) / math.log1p(step - 1) + 1e-9)
    elif not geometric and step and (stop - start) / step >= 0:
        steps = (stop - start) // step
    else:
        raise ArgumentTypeError(f"the steps of {text!r} never lead from its start to its stop")
    if steps >= MAX_VALUES:
        raise ArgumentTypeError(f"{text!r} has more than {MAX_VALUES:,} values")
    if geometric:
        return [kind(start) * kind(step) ** power for power in range(steps + 1)]
    return [kind(start + count * step) for count in range(steps + 1)]
