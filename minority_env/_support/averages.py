"""Means over the runs of a sweep, which both plots and text reports show."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xarray import DataArray


def mean_and_error(values: "DataArray") -> tuple["DataArray", "DataArray"]:
    """The mean over `run` and its standard error, leaving out NaN. One run has no error: NaN."""
    count = values.count("run")
    mean = values.sum("run") / count.where(count > 0)
    squares = ((values - mean) ** 2).sum("run")
    return mean, (squares / (count * (count - 1)).where(count > 1)) ** 0.5
