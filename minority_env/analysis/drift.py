"""Plays a run in windows, to tell whether it had settled by the time that it was measured."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from minority_env import checks
from minority_env.engine.simulation import Simulation
from minority_env.game.statistics import Statistics

WINDOWS = 32
SHORTEST_WINDOW = 100

# A drift is a change by this many standard errors, and by this share of the waste.
_ERRORS, _SHARE = 6, 0.05


class Drift(NamedTuple):
    """The measured rounds, and the waste in the equal windows that the run ended with."""

    stats: Statistics
    waste: NDArray[np.float64]
    """Empty if the run was too short to judge."""
    recent: int
    """How many of the last windows hold the measured rounds and the run's last third."""

    @property
    def ends(self) -> tuple[float, float]:
        """The mean waste in the first and in the last quarter of the windows."""
        return _ends(self.waste)

    @property
    def drifting(self) -> float:
        """1 if the waste has a trend that has not yet ended, 0 if not, and NaN if not judged."""
        if not len(self.waste):
            return math.nan
        if self.stats.game.kind.has_stakes:
            # Stakes have any scale, and wealth grows by factors, so only ratios have a meaning.
            levels = np.log(np.maximum(self.waste, np.finfo(float).tiny))
            least = _SHARE
            least_trend = _SHARE
        else:
            levels = self.waste
            least = 1 / self.stats.game.n  # what being one agent further off in each round adds
            least_trend = max(_SHARE * max(self.ends), least)
        early, late = _ends(levels)
        # Steps between late windows show the noise, without the trend or an early transient.
        steps = np.diff(levels[WINDOWS // 2 :])
        error = math.sqrt(np.mean(steps**2) / (WINDOWS // 4))
        trend = abs(late - early) > max(_ERRORS * error, least_trend)
        before, after = _ends(levels[-self.recent :])
        return float(trend and abs(after - before) > least)

    @property
    def frozen(self) -> float:
        """1 if the state alone fixed the attendance, 0 if not, and NaN if too few rounds tell.

        In a market the demand takes the place of the attendance.
        """
        stats = self.stats
        if not np.any(stats.variance) and stats.rounds >= SHORTEST_WINDOW:
            return 1.0
        if math.isnan(predictability := stats.as_dict().get("predictability", math.nan)):
            return math.nan
        return float(math.isclose(predictability, stats.waste))

    def as_dict(self) -> dict[str, Any]:
        """The measures with both verdicts, so that a sweep's experiment can return this."""
        return self.stats.as_dict() | {"drifting": self.drifting, "frozen": self.frozen}


def _ends(values: NDArray[np.float64]) -> tuple[float, float]:
    """The means of the first and of the last quarter."""
    quarter = len(values) // 4
    return float(values[:quarter].mean()), float(values[-quarter:].mean())


def measure_drift(
    sim: Simulation,
    burn_in: int,
    rounds: int,
    progress: bool = False,
    *,
    play_measured: Callable[[int], Statistics] | None = None,
) -> Drift:
    """Play a burn-in and the measured rounds, as two calls of `run` do, and tell if it settled.

    The last two thirds of the run, or all its measured rounds if those are more, are cut into 32
    windows, each of at least 100 rounds and one for each state. The waste has a trend if the first
    and last quarters of the windows differ by over 6 standard errors, 5% and 1 / n. The trend has
    ended if, over the last third and the measured rounds, the change is under 1 / n. In a market
    the logarithm of the waste is judged, and 0.05 takes the place of both 5% and 1 / n.

    Args:
        play_measured: Plays each stretch of the measured rounds in place of `sim.run`, for a caller
            who also records those rounds.
    """
    total = checks.whole("burn_in", burn_in) + checks.whole("rounds", rounds, 1)
    sim.match.require_rounds(total)
    window = max(rounds, 2 * total // 3) // WINDOWS
    if window < max(SHORTEST_WINDOW, sim.game.tallied_states):
        if burn_in:
            sim.run(burn_in, progress=progress)
        measured = play_measured(rounds) if play_measured else sim.run(rounds, progress=progress)
        return Drift(measured, np.empty(0), 0)
    start = total - WINDOWS * window
    cuts = sorted({0, burn_in, *range(total, 0, -window)})
    waste, stats = np.zeros(WINDOWS), None
    with tqdm(total=total, unit=" rounds", unit_scale=True, disable=not progress) as bar:
        for first, last in itertools.pairwise(cuts):
            play = play_measured if play_measured and first >= burn_in else sim.run
            piece = play(last - first)
            if first >= start:
                waste[(first - start) // window] += piece.waste * piece.rounds / window
            if first >= burn_in:
                stats = piece if stats is None else stats + piece
            bar.update(last - first)
    assert stats is not None
    return Drift(stats, waste, min(WINDOWS, max(rounds, total // 3) // window))
