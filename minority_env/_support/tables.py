"""Tables as plain text."""

from collections.abc import Iterable, Sequence


def table(rows: Iterable[Sequence[str]], alignment: str) -> str:
    """Columns two spaces apart. `alignment` has "<" for each at the left, and ">" at the right."""
    cells = list(rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(alignment, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in cells)
