"""The stylized facts of a market: how fat the tails of its returns are, and how they cluster."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from minority_env import checks
from minority_env._support.arrays import Floats
from minority_env.analysis.pieces import Traces, each_trace, require_some_rounds

_POWERS = np.arange(1, 5)


class StylizedFacts(NamedTuple):
    """Measures of a market's returns. One is NaN if what it measures never varied."""

    deviation: float
    """The standard deviation of the returns."""
    kurtosis: float
    """The fourth moment about the mean, over the squared variance. A Gaussian has 3."""
    autocorrelation: Floats
    """(lags,): that of the returns. It is NaN at a lag as long as the rounds measured."""
    size_autocorrelation: Floats
    """(lags,): that of their absolute values. It stays above 0 if large moves come in clusters."""


def stylized_facts(traces: Traces, lags: Iterable[int] = (1, 10, 100)) -> StylizedFacts:
    """Measure the kurtosis of a market's returns, and the autocorrelation of them and their size.

    The autocorrelation at lag k is the sum of (x[t] - mean) (x[t + k] - mean), over the sum of
    (x[t] - mean) ** 2.

    Args:
        traces: From `Simulation.record` or `traces`. They need no actions.
        lags: The distances, in rounds, at which to measure the autocorrelations.
    """
    sums = ReturnSums(lags)
    for trace in each_trace(traces):
        if not trace.in_market:
            raise ValueError("only a market has returns: play the game with market=Market()")
        sums.add(trace.returns)
    return sums.facts()


class ReturnSums:
    """Takes returns a piece at a time, and keeps only as many as the longest lag spans."""

    def __init__(self, lags: Iterable[int]) -> None:
        if not isinstance(lags, Iterable):
            raise TypeError(f"lags must be a sequence, such as [1, 10], not {lags!r}")
        checked = [checks.whole("a lag", lag) for lag in lags]
        self._returns = _SeriesSums(checked)
        self._sizes = _SeriesSums(checked)

    def add(self, returns: Floats) -> None:
        """Take the returns of the next rounds."""
        if len(returns):
            self._returns.add(returns)
            self._sizes.add(abs(returns))

    def facts(self) -> StylizedFacts:
        """Return the measures of all the rounds so far."""
        require_some_rounds(self._returns.count)
        return StylizedFacts(
            deviation=self._returns.deviation(),
            kurtosis=self._returns.kurtosis(),
            autocorrelation=self._returns.autocorrelation(),
            size_autocorrelation=self._sizes.autocorrelation(),
        )


class _SeriesSums:
    """The sums of a series' powers, and of its products at some lags.

    Values are measured from the first, so that a steady trend does not drown their variance. The
    unit is the largest such offset so far, so that fourth powers neither overflow nor vanish.
    """

    def __init__(self, lags: list[int]) -> None:
        self.count = 0
        self._lags = lags
        self._longest_lag = max(lags, default=0)
        self._origin = 0.0
        self._unit = float(np.finfo(float).tiny)
        self._powers = np.zeros(len(_POWERS))
        self._products = np.zeros(len(lags))
        self._first_offsets = np.zeros(0)
        self._last_offsets = np.zeros(0)

    def add(self, values: Floats) -> None:
        if self.count == 0:
            self._origin = float(values[0])
        offsets = values - self._origin
        self._widen_unit(float(abs(offsets).max()))
        joined = np.concatenate([self._last_offsets, offsets])
        scaled = joined / self._unit
        new = scaled[-len(offsets) :]
        squares = new * new
        self._powers += [new.sum(), squares.sum(), (squares * new).sum(), (squares**2).sum()]
        for index, lag in enumerate(self._lags):
            pairs = min(len(new), len(scaled) - lag)
            if pairs > 0:
                self._products[index] += np.sum(new[-pairs:] * scaled[-pairs - lag :][:pairs])
        if self.count < self._longest_lag:  # Until then `joined` is the whole series.
            self._first_offsets = joined[: self._longest_lag].copy()
        self._last_offsets = joined[max(len(joined) - self._longest_lag, 0) :].copy()
        self.count += len(values)

    def _widen_unit(self, size: float) -> None:
        if size > self._unit:
            shrinkage = self._unit / size
            self._powers *= shrinkage**_POWERS
            self._products *= shrinkage**2
            self._unit = size

    def _variance(self) -> float:
        """Return the variance in the square of the unit."""
        mean, second = self._powers[:2] / self.count
        return max(float(second - mean**2), 0.0)

    def deviation(self) -> float:
        return self._unit * math.sqrt(self._variance())

    def kurtosis(self) -> float:
        if self._variance() == 0:
            return math.nan
        mean, second, third, fourth = self._powers / self.count
        about_mean = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4
        return float(about_mean / self._variance() ** 2)

    def autocorrelation(self) -> Floats:
        correlations = np.full(len(self._lags), np.nan)
        total = self._powers[0]
        mean = total / self.count
        for index, lag in enumerate(self._lags):
            pairs = self.count - lag
            if pairs > 0 and self._variance() > 0:
                # The first `lag` values end no pair, and the last `lag` start none.
                unpaired = self._first_offsets[:lag].sum() + self._last_offsets[::-1][:lag].sum()
                paired = 2 * total - unpaired / self._unit
                about_mean = self._products[index] - mean * paired + pairs * mean**2
                correlations[index] = about_mean / (self.count * self._variance())
        return correlations
