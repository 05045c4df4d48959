"""Scores with their confidence intervals, over crowds and over training seeds."""

import math
from collections.abc import Sequence
from importlib.resources import as_file, files
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from minority_env._support.arrays import Floats
from minority_env._support.averages import mean_and_error
from minority_env._support.tables import table

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

Scores: TypeAlias = "Dataset | Sequence[Dataset]"
"""A result of `evaluate`, a list with one for each training seed, or a listed learner's."""

RESAMPLES = 10_000
_FORMATS = {"score": "+.2f", "reward": "+.3f", "waste": ".4f", "regret": "+.3f", "gini": ".3f"}


def leaderboard() -> "Dataset":
    """Every listed run: what `evaluate` returns, over (`learner`, `scenario`, `training`, `run`).

    Each learner has the coordinates `learning` ("online", "frozen" or "none") and `decentralized`,
    and its tuned `settings` in each scenario. Those who were not trained have only training 0. What
    was not played is NaN.
    """
    import xarray

    with as_file(files(__package__) / "leaderboard.nc") as path:
        return xarray.load_dataset(path, engine="h5netcdf")


def _trainings(scores: Scores) -> "Dataset":
    """One learner's results over (`scenario`, `training`, `run`), without what it did not play."""
    import xarray

    parts: list[Any] = list(scores) if isinstance(scores, list | tuple) else [scores]
    if not parts or not all(isinstance(each, xarray.Dataset) and "seed" in each for each in parts):
        raise TypeError(
            f"scores must be a result of evaluate or a list of them, not {scores!r:.80}"
        )
    if any({"learner", "scenario"} & set(each.dims) != {"scenario"} for each in parts):
        raise ValueError("take one learner and a list of scenarios: .sel(learner=a, scenario=[b])")
    if not all(np.array_equal(each["seed"], parts[0]["seed"]) for each in parts):
        raise ValueError(
            "a list holds a result for each training seed, all with the same scenarios, runs and "
            "seed: join those of different scenarios by xarray.concat(results, 'scenario')"
        )
    data: Dataset = xarray.concat(parts, "training", "all", coords="minimal", compat="override")
    for axis in "training", "scenario":
        data = data.dropna(axis, how="all", subset=["reward"])
    return data.transpose("scenario", "training", "run")


def _paired(scores: "Dataset", baseline: Scores) -> "Dataset":
    """The baseline in the scenarios and runs of `scores`."""
    matched = _trainings(baseline).reindex(scenario=scores["scenario"], run=scores["run"])
    if not np.array_equal(matched["seed"], scores["seed"]):
        raise ValueError(
            "the baseline did not meet the same crowds: evaluate it with the same scenarios, "
            "runs and seed"
        )
    return matched


class Aggregate(NamedTuple):
    """An interquartile mean, the ends of its 95% interval, and how many scenarios it covers."""

    iqm: float
    low: float
    high: float
    scenarios: int

    def __str__(self) -> str:
        interval = "" if math.isnan(self.low) else f" ({self.low:+.2f} to {self.high:+.2f})"
        return f"{self.iqm:+.2f}{interval}"


def aggregate(scores: Scores, baseline: "Scores | None" = None) -> Aggregate:
    """The interquartile mean of `score`, with a stratified bootstrap interval.

    As in Agarwal et al. (2021), each training counts once in each scenario, with its mean over the
    runs. Within each scenario the bootstrap draws both the trainings and the crowds again.

    Args:
        baseline: If given, the result is the lead over it, in the same scenarios and crowds.
    """
    players = [_trainings(scores)]
    players += [] if baseline is None else [_paired(players[0], baseline)]
    if any("score" not in each or each["score"].isnull().any() for each in players):
        raise ValueError("only finished runs in scenarios with a scale have a score: use the suite")
    rng, (scenarios, _, runs) = np.random.default_rng(0), players[0]["score"].shape
    draws = max(runs - 1, 1)  # drawing as many as there are would understate the variance
    crowds = rng.multinomial(draws, np.full(runs, 1 / runs), (scenarios, RESAMPLES)) / draws
    center, resampled = 0.0, np.zeros(RESAMPLES)
    for sign, player in zip((1, -1), players, strict=False):
        values = player["score"].to_numpy()
        means = crowds @ values.transpose(0, 2, 1)  # (scenarios, resamples, trainings)
        picks = rng.integers(means.shape[2], size=means.shape)[..., : max(means.shape[2] - 1, 1)]
        drawn = np.take_along_axis(means, picks, axis=2)
        center += sign * _interquartile_mean(values.mean(axis=2).ravel()).item()
        resampled += sign * _interquartile_mean(np.hstack(list(drawn)))
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist() if runs > 1 else [math.nan] * 2
    return Aggregate(center, low, high, scenarios)


def _interquartile_mean(values: Floats) -> Any:
    """Along the last axis. Each value is taken four times, so that a quarter is a whole number."""
    count = values.shape[-1]
    return np.sort(values).repeat(4, axis=-1)[..., count : 3 * count].mean(axis=-1)


def mean_and_margin(
    values: "DataArray", baseline: "DataArray | None" = None
) -> tuple["DataArray", "DataArray"]:
    """The mean over `run` and any `training`, and half the width of its 95% interval.

    The margins of Student's t over the crowds and over the trainings add as squares. Given a
    `baseline` that met the same crowds, the mean is the lead over it.
    """
    players = [
        each if "training" in each.dims else each.expand_dims("training")
        for each in (values, baseline)
        if each is not None
    ]
    own, *other = (each.mean("training") for each in players)
    mean, margin = _student(own - sum(other))
    for each in players:
        _, over_trainings = _student(each.mean("run").rename(training="run"))
        margin = (margin**2 + over_trainings.fillna(0) ** 2) ** 0.5
    return mean, margin


def _student(values: "DataArray") -> tuple["DataArray", "DataArray"]:
    from scipy.special import stdtrit

    mean, error = mean_and_error(values)
    return mean, error * stdtrit(values.count("run").to_numpy() - 1, 0.975)


def summary(scores: Scores, baseline: "Scores | None" = None, label: str = "coin flipping") -> str:
    """A table of a policy's means and 95% intervals, and below it the `aggregate` of its score.

    Args:
        baseline: From `evaluate` with the same `seed`, for at least those scenarios and runs. The
            table then has its means too, and the paired difference.
        label: The baseline's name.
    """
    own = _trainings(scores)
    players: dict[str, tuple[Dataset, ...]] = {"this policy": (own,)}
    if baseline is not None:
        other = _paired(own, baseline)
        players |= {label: (other,), "difference": (own, other)}
    names = [name for name in _FORMATS if all(name in each[0] for each in players.values())]
    found = {
        player: [mean_and_margin(*(each[name] for each in data)) for name in names]
        for player, data in players.items()
    }
    rows = [["scenario", "", *names]]
    for row, scenario in enumerate(own["scenario"].to_numpy().tolist()):
        for place, (player, estimates) in enumerate(found.items()):
            cells = [
                _as_text(name, mean[row].item(), margin[row].item())
                for name, (mean, margin) in zip(names, estimates, strict=True)
            ]
            rows.append(["" if place else scenario, player, *cells])
    text = table(rows, "<<" + ">" * len(names))
    if "score" not in names or own["score"].isnull().any():
        return text
    rows = [[player, str(aggregate(*data))] for player, data in players.items()]
    title = f"Interquartile mean of the score in {own.sizes['scenario']} scenario(s)"
    return f"{text}\n\n{title}\n{table(rows, '<>')}"


def _as_text(measure: str, mean: float, margin: float) -> str:
    """A measure with its margin, unless too few runs leave that unknown."""
    style = _FORMATS[measure]
    if math.isnan(mean):
        return ""
    return f"{mean:{style}}" + ("" if math.isnan(margin) else f" +- {margin:{style.lstrip('+')}}")
