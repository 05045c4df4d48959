"""The ensembles at each scale. They overlap, so that figures share runs."""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from examples.dual_policy.experiments import mechanism, steady_state
from examples.harness import SCALES, Ensemble

Choice = TypeVar("Choice")

N = 301
SIZES = 151, 301, 501
CASES = 0.15, 0.55, 0.7, 0.85  # the panels of Figs. 4 to 6, 8 and C.10
ORDERED, DISORDERED = CASES[:-1], CASES[-1]
DIPS = {301: (223, 226), 501: (370, 375)}  # classical agents at the authors' dip, and just past it

_NEAR = 0.7, 0.721, 0.73, 0.74, 0.75, 0.76, 0.77, 0.78, 0.791, 0.81, 0.831, 0.86
_WIDE = 0.62, 0.68, 0.72, 0.75, 0.77, 0.79, 0.81, 0.84, 0.88, 0.94
_COUNTS = {151: (90, 143), 301: (200, 261), 501: (303, 451)}  # these include the authors' ranges


def _at(scale: str, *choices: Choice) -> Choice:
    """The choice for a scale, from those for tiny, quick, standard and paper."""
    return dict(zip(SCALES, choices, strict=True))[scale]


def full_length(scale: str) -> bool:
    """Near the transition a shorter burn-in leaves many runs unsettled, which biases the means."""
    return _at(scale, False, False, True, True)


def _ensemble(
    experiment: Callable[..., Any], scale: str, shares: Iterable[float], runs: int, n: int = N
) -> Ensemble:
    # Each share becomes the one that whole agents make up, so that equal populations coincide.
    grid = {"f_c": sorted({math.floor(round(n * share, 6)) / n for share in shares})}
    settings = {"n": n, "burn_in": _at(scale, 100_000, 1_000_000, 20_000_000, 20_000_000)}
    return Ensemble(f"{experiment.__name__}-{n}", experiment, grid, runs, settings=settings)


def whole_range(scale: str) -> Ensemble:
    """Statistics from f_c = 0 to 1."""
    coarse = 0, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.73, 0.75, 0.86, 0.9, 0.96, 1
    fine = *coarse, 0.05, 0.65, *_NEAR
    shares = _at(scale, coarse, fine, fine, np.arange(101) / 100)
    return _ensemble(steady_state, scale, shares, _at(scale, 3, 10, 10, 100))


def near_transition(scale: str, n: int) -> Ensemble:
    """Statistics around the transition, for one of `SIZES`."""
    near = _WIDE if n < N else _NEAR
    every_count = np.arange(*_COUNTS[n]) / n
    shares = _at(scale, (0.5, 0.7, 0.8, 0.95), near, near, every_count)
    runs = _at(scale, 5, 8, 20 if n <= N else 10, 300)
    return _ensemble(steady_state, scale, shares, runs, n)


def dip(scale: str, n: int) -> Ensemble:
    """Statistics of many runs where the Binder cumulant dips, since rare runs make the dip."""
    shares = [count / n for count in DIPS[n]]
    return _ensemble(steady_state, scale, shares, _at(scale, 5, 30, 300, 300), n)


def distribution(scale: str, classical: int, coexisting: bool) -> Ensemble:
    """Statistics of many runs with this many classical agents. Two peaks take more to resolve."""
    runs = _at(scale, 8, 30, 300, 300) if coexisting else _at(scale, 4, 8, 20, 300)
    return _ensemble(steady_state, scale, [classical / N], runs)


def cases(scale: str) -> Ensemble:
    """The mechanism at each of `CASES`."""
    return _ensemble(mechanism, scale, CASES, _at(scale, 4, 20, 20, 20))


def mechanism_range(scale: str) -> Ensemble:
    """The mechanism on both sides of the transition."""
    shares = *CASES, 0.25, 0.35, 0.45, 0.65, 0.75, 0.8, 0.95
    return _ensemble(
        mechanism, scale, _at(scale, CASES, shares, shares, shares), _at(scale, 4, 10, 10, 20)
    )


def snapshots(scale: str, shares: Iterable[float]) -> Ensemble:
    """The mechanism in one run at each share."""
    return _ensemble(mechanism, scale, shares, 1)
