"""Measured values with their uncertainty, and what they say about a claim."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

CONFIDENCE = 0.95
_RESAMPLES = 2000
_FEWEST_TO_RESAMPLE = 5


class Verdict(Enum):
    HOLDS = "holds"
    FAILS = "does not hold"
    UNDECIDED = "too small a scale to judge"

    def given(self, large_enough: bool) -> "Verdict":
        """No verdict if the scale has a bias, such as a short burn-in, that no error bar shows."""
        return self if large_enough else Verdict.UNDECIDED


def all_of(*verdicts: Verdict) -> Verdict:
    """The verdict on a claim that has several parts."""
    if Verdict.FAILS in verdicts:
        return Verdict.FAILS
    return Verdict.HOLDS if set(verdicts) == {Verdict.HOLDS} else Verdict.UNDECIDED


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% confidence interval, which is NaN if the data cannot give one."""

    value: float
    low: float
    high: float

    @classmethod
    def normal(cls, value: float, error: float, freedom: float = math.inf) -> Self:
        """From a standard error that has so many degrees of freedom."""
        reach = error * stats.t.ppf((1 + CONFIDENCE) / 2, freedom)
        return cls(float(value), float(value - reach), float(value + reach))

    @classmethod
    def mean(cls, samples: ArrayLike) -> Self:
        """The mean of independent samples, with Student's interval. NaNs are left out."""
        values = np.asarray(samples, float).ravel()
        values = values[~np.isnan(values)]
        if (count := len(values)) < 2:
            return cls(float(values[0]) if count else math.nan, math.nan, math.nan)
        return cls.normal(values.mean(), values.std(ddof=1) / math.sqrt(count), count - 1)

    @classmethod
    def share(cls, outcomes: ArrayLike) -> Self:
        """The share of true outcomes, with Wilson's interval, which has width even at 0 and 1."""
        test = stats.binomtest(int(np.count_nonzero(outcomes)), np.size(outcomes))
        return cls(test.statistic, *map(float, test.proportion_ci(CONFIDENCE, "wilson")))

    @classmethod
    def bootstrap(cls, statistic: Callable[[NDArray], ArrayLike], samples: ArrayLike) -> Self:
        """A statistic of (points, runs) samples, with each point's runs resampled on their own.

        `statistic` reduces the last two axes, and is given many resamples along a leading one.
        """
        values = np.asarray(samples, float)
        value, runs = float(statistic(values)), values.shape[1]
        if runs < _FEWEST_TO_RESAMPLE:
            return cls(value, math.nan, math.nan)
        picks = np.random.default_rng(0).integers(runs, size=(_RESAMPLES, *values.shape))
        resampled = statistic(np.take_along_axis(values[None], picks, axis=-1))
        tail = (1 - CONFIDENCE) / 2
        return cls(value, *np.quantile(resampled, [tail, 1 - tail]).tolist())

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate: the margins add in quadrature."""
        value = self.value - other.value
        down = math.hypot(self.value - self.low, other.high - other.value)
        up = math.hypot(self.high - self.value, other.value - other.low)
        return Estimate(value, value - down, value + up)

    def between(self, low: float, high: float) -> Verdict:
        """Holds if the interval lies inside these bounds, and fails if it lies outside them."""
        if low < self.low and self.high < high:
            return Verdict.HOLDS
        return Verdict.FAILS if self.high <= low or high <= self.low else Verdict.UNDECIDED

    def above(self, bound: float) -> Verdict:
        return self.between(bound, math.inf)

    def below(self, bound: float) -> Verdict:
        return self.between(-math.inf, bound)

    def near(self, target: float, tolerance: float) -> Verdict:
        return self.between(target - tolerance, target + tolerance)

    def __str__(self) -> str:
        width = self.high - self.low
        if not math.isfinite(width):
            return f"{self.value:.3g} (no interval)"
        if width == 0:
            return f"{self.value:.4g} (no spread)"
        places = max(0, 1 - math.floor(math.log10(width / 2)))
        if math.isclose(self.high - self.value, width / 2, rel_tol=1e-6):
            return f"{self.value:.{places}f} +- {width / 2:.{places}f}"
        return f"{self.value:.{places}f} ({self.low:.{places}f} to {self.high:.{places}f})"


class Claim(NamedTuple):
    """What a paper says, the verdict, and the named values behind the verdict."""

    statement: str
    verdict: Verdict
    measured: Mapping[str, Estimate | float]

    @classmethod
    def each(
        cls,
        statement: str,
        measured: Mapping[str, Estimate],
        *,
        low: float = -math.inf,
        high: float = math.inf,
        settled: bool = True,
    ) -> "Claim":
        """The claim that every value lies between the bounds. See `Verdict.given` for `settled`."""
        verdict = all_of(*(value.between(low, high) for value in measured.values()))
        return cls(statement, verdict.given(settled), measured)

    def __str__(self) -> str:
        lines = [f"{self.statement}: {self.verdict.value.upper()}"]
        for name, value in self.measured.items():
            shown = str(value) if isinstance(value, Estimate) else f"{value:g}"
            lines.append(f"    {name} = {shown}")
        return "\n".join(lines)
