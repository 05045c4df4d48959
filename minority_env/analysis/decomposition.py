"""How the cohorts' fluctuations add up to the whole population's (Appendix A).

The arguments are those of `Statistics`. Any leading axes, such as a sweep's, are broadcast. With
resources, pass each array transposed, so that their axis leads: `stats.cohort_volatility.T`. Where
two axes of a plain array could be the cohorts', `axis` says which is.

All of these count heads. A market's `Statistics.variance` counts stakes, and is no term here.
"""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from minority_env._support.arrays import Floats, ratio
from minority_env.analysis.arrays import numbers


def _per_cohort(sizes: ArrayLike, name: str, values: ArrayLike) -> tuple[Floats, Floats]:
    ends_in_resources = getattr(values, "dims", ())[-1:] == ("resource",)
    sizes, values = numbers("sizes", sizes, 0), numbers(name, values, 0)
    if ends_in_resources or sizes.ndim == 0 or sizes.shape[-1:] != values.shape[-1:]:
        raise ValueError(
            f"sizes and {name} must both have the cohorts on their last axis, "
            f"not the shapes {sizes.shape} and {values.shape}. Put an axis of resources first"
        )
    return sizes, values


def _cohorts_last(name: str, values: Any, axis: int | None) -> ArrayLike:
    if axis is not None:
        return np.moveaxis(numbers(name, values), axis, -1)
    if (
        np.ndim(values) > 1
        and np.shape(values)[-1] == np.shape(values)[-2]
        and not hasattr(values, "dims")
    ):
        raise ValueError(
            f"either of the last two axes of {name} could be the cohorts': pass axis=0 for an "
            "array of Statistics as it is, or axis=-1 if they are last"
        )
    return cast(ArrayLike, values)


def _spreads(sizes: ArrayLike, cohort_volatility: ArrayLike) -> Floats:
    """sqrt(f psi) for each cohort. An empty one has no volatility, and adds nothing."""
    sizes, volatility = _per_cohort(sizes, "cohort_volatility", cohort_volatility)
    shares = ratio(sizes, sizes.sum(axis=-1, keepdims=True))
    return np.sqrt(np.where(shares == 0, 0, shares * volatility))


def combined_variance(
    sizes: ArrayLike, cohort_volatility: ArrayLike, correlation: ArrayLike
) -> Floats:
    """The population's variance over n, from its cohorts' (Eq. 14, for any number of them).

    This is `Statistics.variance`, about the mean. The `volatility` of Eq. 8 is about the capacity,
    and so larger by (mean attendance - capacity) ** 2 / n. In a market the result is the variance
    of the number of buyers, and not that of the demand.

    Args:
        sizes: (..., cohorts), as numbers of agents or as shares.
        cohort_volatility: (..., cohorts).
        correlation: (..., cohorts, cohorts).
    """
    spreads, correlation = _spreads(sizes, cohort_volatility), numbers("correlation", correlation)
    products = spreads[..., :, None] * spreads[..., None, :]
    if correlation.shape[-2:] != products.shape[-2:]:
        raise ValueError(
            f"correlation must end in the shape {products.shape[-2:]}, not {correlation.shape}: "
            "for two cohorts pass [[1, r], [r, 1]]"
        )
    if (abs(np.diagonal(correlation, axis1=-2, axis2=-1) - 1) > 1e-6).any():
        raise ValueError(
            "correlation must be 1 between a cohort and itself, on its last two axes. Put an axis "
            "of resources first"
        )
    variance: Floats = np.where(products == 0, 0, products * correlation).sum(axis=(-2, -1))
    return variance


def implied_correlation(
    sizes: ArrayLike, cohort_volatility: ArrayLike, variance: ArrayLike, *, axis: int | None = None
) -> Floats:
    """Pearson's r between two cohorts (Eq. 13), by solving Eq. 14. NaN if one of them is steady.

    Args:
        sizes: (..., 2), as numbers of agents or as shares.
        cohort_volatility: (..., 2).
        variance: (...): `Statistics.variance`. The `volatility` would bias r upwards. A market's
            variance counts stakes and implies nothing: read `Statistics.correlation` there.
    """
    spreads = _spreads(sizes, _cohorts_last("cohort_volatility", cohort_volatility, axis))
    if spreads.shape[-1] != 2:
        raise ValueError(f"only two cohorts imply a correlation, not {spreads.shape[-1]}")
    cross_term = numbers("variance", variance, 0) - (spreads**2).sum(axis=-1)
    return ratio(cross_term, 2 * spreads.prod(axis=-1))


def weighted_deviations(
    sizes: ArrayLike, cohort_attendance: ArrayLike, *, axis: int | None = None
) -> Floats:
    """(..., cohorts): each cohort's share times its mean lean from 1/2: the terms of Eq. 12.

    They cancel in a population that splits evenly on average.

    Args:
        sizes: (..., cohorts), as numbers of agents.
        cohort_attendance: (..., cohorts): the mean number of each on side 1.
    """
    given = _cohorts_last("cohort_attendance", cohort_attendance, axis)
    sizes, attendance = _per_cohort(sizes, "cohort_attendance", given)
    if (attendance > sizes).any():
        raise ValueError("an attendance exceeds its cohort's size: give sizes as numbers of agents")
    return ratio(attendance - sizes / 2, sizes.sum(axis=-1, keepdims=True))
