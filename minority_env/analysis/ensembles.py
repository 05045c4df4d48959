"""Signs of a phase transition in a measure's values over independent runs.

NaN marks a missing run, as in a partial sweep, and is left out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from minority_env import checks
from minority_env._support.arrays import Floats, ratio
from minority_env.analysis.arrays import numbers


class Transition(NamedTuple):
    """A transition point, and the ends of its confidence interval."""

    point: float
    low: float
    high: float


def binder_cumulant(samples: ArrayLike, axis: int = -1) -> Floats:
    """`1 - <x^4> / (3 <x^2>^2)`, over the runs along `axis` (Eq. 10).

    It is 2/3 if all runs agree, and dips where a few lie far above the rest. With k runs it cannot
    fall below 1 - k/3, so the depth of a dip depends on the size of the ensemble.
    """
    sizes = abs(numbers("samples", samples))
    if sizes.ndim == 0:
        raise ValueError("samples must be an array with a value for each run, not one number")
    squares = ratio(sizes, np.nanmax(sizes, axis, keepdims=True, initial=0)) ** 2
    runs = np.count_nonzero(~np.isnan(squares), axis)
    second = np.nansum(squares, axis) * (runs > 1)  # one run always agrees with itself
    return 1 - ratio(runs * np.nansum(squares**2, axis), 3 * second**2)


def density(samples: ArrayLike, points: ArrayLike, bandwidth: float | None = None) -> Floats:
    """A Gaussian kernel estimate of the density of (runs,) `samples`, at `points` (Fig. 2).

    For volatilities that span decades, pass the logarithms of both.

    Args:
        bandwidth: The kernel's standard deviation, in the samples' units. By default Scott's rule.
    """
    from scipy.stats import gaussian_kde

    samples, points = numbers("samples", samples), numbers("points", points)
    if samples.ndim != 1:
        raise ValueError(f"samples must have the shape (runs,), not {samples.shape}")
    samples = samples[~np.isnan(samples)]
    if len(np.unique(samples)) < 2:
        raise ValueError("a density needs at least two different samples: add runs")
    if bandwidth is not None:
        bandwidth = checks.real("bandwidth", bandwidth, "(0, inf)") / float(samples.std(ddof=1))
    return gaussian_kde(samples, bandwidth)(points.ravel()).reshape(points.shape)


def transition_point(
    control: ArrayLike,
    samples: ArrayLike,
    threshold: float,
    *,
    confidence: float = 0.95,
    resamples: int = 10_000,
    seed: int = 0,
) -> Transition:
    """The mean value of `control` at which a run crosses `threshold`, with a bootstrap interval.

    The share of runs above the threshold goes from 0 to 1 along the grid, or from 1 to 0. That
    curve is the distribution function of a run's own transition point, whose mean follows from the
    area under it (the Spearman-Karber estimate). Unlike the place of the Binder dip, it does not
    hang on the rarest runs.

    The interval resamples each grid point's runs. If the runs agree at every point, it is the grid
    step that holds the jump. It is NaN if some point has only one run.

    Args:
        control: (points,), such as f_c. At both ends at least 90% of the runs must be in one phase.
        samples: (points, runs), such as the volatility.
        threshold: A value between the two phases.
    """
    control, samples = numbers("control", control), numbers("samples", samples)
    threshold = checks.real("threshold", threshold, "(-inf, inf)")
    tail = (1 - checks.real("confidence", confidence, "(0, 1)")) / 2
    resamples = checks.whole("resamples", resamples, 1, 10_000_000)
    rng = np.random.default_rng(checks.whole("seed", seed))
    if samples.ndim != 2 or control.shape != samples.shape[:1]:
        raise ValueError(
            "control and samples must have the shapes (points,) and (points, runs), "
            f"not {control.shape} and {samples.shape}"
        )
    runs = np.count_nonzero(~np.isnan(samples), axis=1)
    order = [point for point in control.argsort() if runs[point]]
    control, samples, runs = control[order], samples[order], runs[order]
    if len(control) < 2 or not (np.diff(control) > 0).all():
        raise ValueError("control must hold two or more different numbers that have runs")

    crossed = (samples > threshold).sum(axis=1) / runs
    if round(min(crossed[0], crossed[-1]), 9) > 0.1 or max(crossed[0], crossed[-1]) < 0.9:
        raise ValueError(
            f"the grid must span the transition, but {crossed[0]:.0%} of the runs at "
            f"{control[0]:g} and {crossed[-1]:.0%} at {control[-1]:g} are above {threshold:g}: "
            "widen the grid, or move the threshold"
        )
    if crossed[0] > crossed[-1]:
        crossed = 1 - crossed
    widths = np.diff([control[0], *(control[:-1] + control[1:]) / 2, control[-1]])
    point = float(control[-1] - widths @ crossed)

    if runs.min() < 2:
        return Transition(point, np.nan, np.nan)
    if np.isin(crossed, (0, 1)).all():
        steps = np.flatnonzero(np.diff(crossed))
        return Transition(point, float(control[steps[0]]), float(control[steps[-1] + 1]))
    # Resampling yes-or-no outcomes is a binomial draw. Drawing one fewer unbiases the variance.
    areas = sum(
        width * rng.binomial(draws, share, resamples) / draws
        for width, draws, share in zip(widths, runs - 1, crossed, strict=True)
    )
    low, high = np.quantile(control[-1] - areas, [tail, 1 - tail])
    return Transition(point, float(low), float(high))
