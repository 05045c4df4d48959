"""These functions turn values into short text for tables and labels."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from minority_env._support.tables import table
from minority_env.cli.values import Settings

_LONGEST_LIST = 6


def format_value(value: object) -> str:
    """Return short text for a value. What came from a file cannot steer the terminal."""
    if isinstance(value, float | np.floating):
        return _format_float(float(value))
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.ndim == 1:
            return format_value(array.tolist())
        if array.ndim > 1:
            return "x".join(map(str, array.shape))
    if isinstance(value, list | tuple):
        items = value if len(value) <= _LONGEST_LIST else [*value[:3], "...", value[-1]]
        return f"[{', '.join(map(format_value, items))}]"
    text = str(value)
    return text if text.isprintable() else repr(text)


def _format_float(value: float) -> str:
    if math.isnan(value):
        return "-"
    if 1e4 <= value < 1e15:
        return f"{value:.0f}"
    return f"{value:.4g}"


def format_settings(settings: Settings) -> str:
    """Return NAME=VALUE for each setting that is not None."""
    return " ".join(
        f"{format_value(name)}={format_value(value)}"
        for name, value in settings.items()
        if value is not None
    )


def format_table(rows: Iterable[Sequence[object]], alignment: str) -> str:
    """Return a table. `alignment` has "<" or ">" for each column, to align it left or right."""
    return table([[format_value(cell) for cell in row] for row in rows], alignment)
