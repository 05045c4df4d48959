"""Where a typical run makes its transition, at each size and as N grows without limit."""

import math
from collections.abc import Mapping

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from examples.dual_policy import plans
from examples.dual_policy.common import SHARE
from examples.harness import Claim, Estimate
from minority_env import analysis, plots

PAPERS_POINT = 0.73
THRESHOLDS = 0.025, 0.1  # of psi: the first is used, and the second shows how much that matters
EXPONENTS = 1, 0.5  # of 1 / N, likewise. A first-order transition usually shifts as 1 / N.
SIZE_COLORS = dict(zip(plans.SIZES, plots.COLORS, strict=False))
UNKNOWN = Estimate(math.nan, math.nan, math.nan)

Points = Mapping[float, Mapping[int, Estimate]]


def points(by_size: Mapping[int, xr.DataArray]) -> Points:
    """The transition point for each threshold and size."""
    return {level: {n: _point(psi, level) for n, psi in by_size.items()} for level in THRESHOLDS}


def _point(psi: xr.DataArray, threshold: float) -> Estimate:
    try:
        return Estimate(*analysis.transition_point(psi.f_c, psi, threshold))
    except ValueError as reason:  # short or few runs may not reach one phase at each end
        print(f"No transition point: {reason}")
        return UNKNOWN


def extrapolate(by_size: Mapping[int, Estimate], exponent: float) -> tuple[Estimate, float]:
    """The limit and slope of `limit + slope / N ** exponent`, by weighted least squares.

    The interval takes the sizes' errors as independent and normal, and the form as exact.
    """
    values, reaches = np.array([(x.value, (x.high - x.low) / 2) for x in by_size.values()]).T
    if not (reaches > 0).all():
        return UNKNOWN, math.nan
    x = np.array(list(by_size), float) ** -exponent
    (slope, limit), squares = np.polyfit(x, values, 1, w=1 / reaches, cov="unscaled")
    reach = math.sqrt(squares[1, 1])
    return Estimate(limit, limit - reach, limit + reach), slope


def draw_shares(axes: Axes, by_size: Mapping[int, xr.DataArray]) -> None:
    for n, psi in by_size.items():
        high = (psi > THRESHOLDS[0]).where(psi.notnull())
        plots.band(axes, high, color=SIZE_COLORS[n], label=f"N = {n}")
    axes.set(xlabel=SHARE, ylabel=rf"share of runs with $\psi$ > {THRESHOLDS[0]}")
    plots.legend(axes, loc="lower right")


def draw_points(axes: Axes, found: Points) -> None:
    for (threshold, by_size), marker, line in zip(found.items(), "ox", "-:", strict=True):
        limit, slope = extrapolate(by_size, 1)
        x = np.array([0, *(1 / n for n in by_size)])
        value, low, high = np.array(
            [(p.value, p.low, p.high) for p in (limit, *by_size.values())]
        ).T
        ends = np.array([0, x.max()])
        axes.plot(ends, limit.value + slope * ends, line, color=plots.BLACK, linewidth=0.8)
        axes.vlines(x, low, high, color=plots.BLACK, linewidth=1)
        axes.plot(x, value, marker, color=plots.BLACK, label=rf"$\psi$ passes {threshold}")
    plots.benchmark(axes, PAPERS_POINT, f"the paper's {PAPERS_POINT}")
    axes.set_xticks(x, [r"$\infty$", *map(str, by_size)])
    axes.set(xlabel="agents, $N$, on a scale of $1/N$", ylabel="transition point, 95% interval")
    plots.legend(axes, loc="upper left")


def claims(found: Points) -> list[Claim]:
    limits = {
        f"limit of psi passing {level}, shift as N^-{exponent}": extrapolate(by_size, exponent)[0]
        for level, by_size in found.items()
        for exponent in EXPONENTS
    }
    values, lows, highs = np.array([(x.value, x.low, x.high) for x in limits.values()]).T
    span = Estimate(values[0], lows.min(), highs.max())
    return [
        Claim(
            f"The typical run's transition is within 0.02 of f_c = {PAPERS_POINT}, at N = 301",
            found[THRESHOLDS[0]][plans.N].near(PAPERS_POINT, 0.02),
            {
                f"psi passes {level} at N = {n}": point
                for level, by_size in found.items()
                for n, point in by_size.items()
            },
        ),
        Claim(
            "The same at large N, whichever threshold and shift with N is assumed",
            span.near(PAPERS_POINT, 0.02),
            limits | {"limit over all four assumptions": span},
        ),
    ]
