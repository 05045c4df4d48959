"""Picks out of an ensemble what the figures and claims need."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from examples.harness import Estimate
from minority_env import analysis

Data = TypeVar("Data", xr.DataArray, xr.Dataset)

SHARE = "share of classical agents, $f_c$"
STATES = [f"{state:03b}" for state in range(8)]


def at(data: Data, f_c: float) -> Data:
    """The runs at the population that stands for `f_c`."""
    return data.sel(f_c=f_c, method="nearest", tolerance=0.004)


def means(name: str, values: xr.DataArray, shares: Iterable[float]) -> dict[str, Estimate]:
    """The mean over runs at each share, by a name to print."""
    return {f"{name} at {f_c}": Estimate.mean(at(values, f_c)) for f_c in shares}


def change(values: xr.DataArray, start: float, end: float) -> Estimate:
    """How much the mean over runs grows from one share to another."""
    return Estimate.mean(at(values, end)) - Estimate.mean(at(values, start))


def mark_authors(axes: Axes, values: dict[float, float], label: str = "Zhang et al.") -> None:
    """Mark values that the authors published (github.com/Jiqiang-Zhang/Minority_Game)."""
    style = {"marker": "D", "markersize": 5, "fillstyle": "none", "color": "black", "zorder": 5}
    axes.plot(list(values), list(values.values()), linestyle="", label=label, **style)


def first_run(data: xr.Dataset, f_c: float) -> tuple[np.ndarray, np.ndarray]:
    """The classical agents' and the Q-learners' (rounds, agents) actions in the first run."""
    run = at(data, f_c).isel(run=0)
    classical, learners = np.hsplit(run.actions.to_numpy(), [int(run.classical)])
    return classical, learners


def by_cluster(actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The actions with the agents sorted by cluster, and the clusters' sizes."""
    labels = analysis.synergy_clusters(actions)
    return actions[:, labels.argsort(kind="stable")], np.bincount(labels)


def internal(data: xr.Dataset, name: str) -> xr.DataArray:
    """The mean of a per-cluster result over the agents of both internal clusters."""
    both = data.sel(cluster=[0, 1])
    return both[name].weighted(both.cluster_size).mean("cluster")


def external(data: xr.Dataset, name: str) -> xr.DataArray:
    return data[name].sel(cluster=2, drop=True)
