"""A sweep's progress bars."""

import sys
from typing import Any

from tqdm import tqdm


def bar(shown: bool, **options: Any) -> "tqdm[Any]":
    """A bar that counts runs, if there is a standard error to show it on."""
    return tqdm(unit="run", disable=not shown or sys.stderr is None, **options)
