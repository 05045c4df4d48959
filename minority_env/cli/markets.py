"""This module makes a market from flat settings, and follows its returns and its wealth."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minority_env._support.arrays import Floats
from minority_env.analysis.returns import ReturnSums
from minority_env.cli import population
from minority_env.cli.population import CohortPlan
from minority_env.cli.values import Settings, ValueType
from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace
from minority_env.game.kinds.market.settings import Market

SETTINGS = {"depth": ValueType.OTHER, "impact": ValueType.OTHER, "outside": ValueType.SERIES}
"""These follow --market. They have flat names such as `market_depth`."""

_MOMENTS_DRAWN = 1000


def make_market(settings: Settings) -> Market:
    """Return the market that the settings describe. `Market` checks them."""
    keywords: dict[str, Any] = {
        name: settings[f"market_{name}"] for name in SETTINGS if f"market_{name}" in settings
    }
    return Market(**keywords)


def refuse_stakes(cohorts: Sequence[CohortPlan]) -> None:
    """Refuse stakes or wealth, for a game that is no market."""
    for cohort in cohorts:
        if cohort.has_wealth or "stakes" in cohort.wrappers:
            raise ValueError(
                f"--cohort {cohort.policy_name}: stakes and wealth count only in a market: "
                "add --market"
            )


def _mean_wealths(sim: Simulation, cohorts: Sequence[CohortPlan]) -> Floats:
    """Return the mean wealth in each cohort now, or NaN for a cohort that has none."""
    means = np.full(len(cohorts), np.nan)
    for index, cohort in enumerate(cohorts):
        if cohort.has_wealth and cohort.policy.n > 0:
            means[index] = sim.cohorts[index].wealth.mean()
    return means


class MarketMeasures(NamedTuple):
    """A market has these measures beside its `Statistics`. The autocorrelations are at lag 1."""

    return_deviation: float
    kurtosis: float
    return_autocorrelation: float
    size_autocorrelation: float
    cohort_wealth: Floats
    """The mean wealth in each cohort after the measured rounds."""


class MarketMeter:
    """This `Observer` finds the `MarketMeasures`."""

    longest_piece = math.inf

    def __init__(self, sim: Simulation, settings: Settings) -> None:
        self._sim = sim
        self._cohorts = population.plan_cohorts(settings)
        self._sums = ReturnSums(lags=[1])

    def see(self, trace: Trace) -> None:
        self._sums.add(trace.returns)

    def measures(self) -> MarketMeasures:
        """Return the measures of the rounds seen, which must be the last that were played."""
        facts = self._sums.facts()
        return MarketMeasures(
            return_deviation=facts.deviation,
            kurtosis=facts.kurtosis,
            return_autocorrelation=facts.autocorrelation.item(),
            size_autocorrelation=facts.size_autocorrelation.item(),
            cohort_wealth=_mean_wealths(self._sim, self._cohorts),
        )


class Moment(NamedTuple):
    """A moment holds the market as it is after a round, and its extremes since the last moment."""

    round: int
    log_price: float
    lowest_return: float
    highest_return: float
    cohort_wealth: Floats


class MarketHistory:
    """This `Observer` keeps about a thousand moments of the measured rounds, to draw them."""

    def __init__(self, sim: Simulation, settings: Settings, rounds: int) -> None:
        self.longest_piece: float = math.ceil(rounds / _MOMENTS_DRAWN)
        self.cohorts = population.plan_cohorts(settings)
        self.moments: list[Moment] = []
        self._sim = sim

    def see(self, trace: Trace) -> None:
        moment = Moment(
            round=self._sim.rounds - 1,
            log_price=trace.log_price[-1],
            lowest_return=trace.returns.min(),
            highest_return=trace.returns.max(),
            cohort_wealth=_mean_wealths(self._sim, self.cohorts),
        )
        self.moments.append(moment)
