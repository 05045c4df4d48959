"""Compares runs with the values of this project's own second implementation."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from examples.harness import Claim, Estimate, Verdict

STANDARD_ERRORS = 4
FEWEST_RUNS = 20


def agreement(what: str, rows: Mapping[str, tuple[ArrayLike, float, float]]) -> Claim:
    """Each row has our runs, the other implementation's mean, and that mean's standard error."""
    gaps = [
        abs(np.mean(runs) - mean) / math.hypot(error, np.std(runs, ddof=1) / np.size(runs) ** 0.5)
        for runs, mean, error in rows.values()
    ]
    verdict = Verdict.HOLDS if np.max(gaps) < STANDARD_ERRORS else Verdict.FAILS
    return Claim(
        f"{what} within {STANDARD_ERRORS} standard errors of a second implementation's",
        verdict.given(all(np.size(runs) >= FEWEST_RUNS for runs, _, _ in rows.values())),
        {f"{name} (there {mean:g})": Estimate.mean(runs) for name, (runs, mean, _) in rows.items()}
        | {"largest gap in standard errors": round(float(np.max(gaps)), 1)},
    )
