"""A 95% interval is an estimate plus or minus a margin, which has two sources.

Other crowds would have given another estimate, and so would other trainings. Each source has a
standard error, which Student's t turns into a margin that is wider for fewer samples. The margins
then add as squares. The sum errs on the safe side whichever source is the larger.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from minority_env._support.arrays import Floats
from minority_env._support.averages import mean_and_error

if TYPE_CHECKING:
    from xarray import DataArray


def student_factor(samples: ArrayLike) -> Floats:
    """Return the number of standard errors in a 95% margin. It is NaN for a single sample."""
    from scipy.special import stdtrit

    degrees_of_freedom = np.asarray(samples, np.float64) - 1
    return np.asarray(stdtrit(degrees_of_freedom, 0.975), np.float64)


def mean_and_margin(
    values: "DataArray", baseline: "DataArray | None" = None
) -> tuple["DataArray", "DataArray"]:
    """Return the mean over `run` and any `training`, and half the width of its 95% interval.

    The interval covers both the crowds and the trainings. Given a `baseline` that met the same
    crowds, the mean is the lead over that baseline.
    """
    by_crowd = _mean_of_trainings(values)
    squares_of_trainings = _margin_of_trainings(values) ** 2
    if baseline is not None:
        by_crowd = by_crowd - _mean_of_trainings(baseline)
        squares_of_trainings = squares_of_trainings + _margin_of_trainings(baseline) ** 2
    mean, margin_of_crowds = _over_runs(by_crowd)
    return mean, (margin_of_crowds**2 + squares_of_trainings) ** 0.5


def _mean_of_trainings(values: "DataArray") -> "DataArray":
    if "training" in values.dims:
        return values.mean("training")
    return values


def _margin_of_trainings(values: "DataArray") -> "DataArray | float":
    """Return the margin that is due to the trainings, which is 0 without at least two."""
    if "training" not in values.dims:
        return 0.0
    _, margin = _over_runs(values.mean("run").rename(training="run"))
    return margin.fillna(0)


def _over_runs(values: "DataArray") -> tuple["DataArray", "DataArray"]:
    mean, error = mean_and_error(values)
    return mean, error * student_factor(values.count("run"))
