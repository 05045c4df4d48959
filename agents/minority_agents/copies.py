"""How cohorts show their tables."""

from typing import Any

from numpy.typing import NDArray


def read_only(copy: NDArray[Any]) -> NDArray[Any]:
    """Writing to a computed copy would change no agent, so make that an error."""
    copy.flags.writeable = False
    return copy
