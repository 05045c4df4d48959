"""Measures of the three synergy clusters: 0 and 1 internal, 2 external (Appendix B).

`actions` is (rounds, agents) or a generator of such arrays, and `labels` is (agents,).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env._support.arrays import Floats, ratio
from minority_env.analysis.arrays import numbers
from minority_env.analysis.pieces import Actions, action_pieces
from minority_env.analysis.synchrony import CLUSTERS

_INTERNAL_AND_EXTERNAL = np.array([[1, 1, 0], [0, 0, 1]])


class ClusterVolatility(NamedTuple):
    """The terms of Eq. 28. One that has nothing to average is NaN."""

    total: float
    """psi_q: the variance of all these agents' attendance, over their number."""
    internal: float
    """psi_qq: the same for clusters 0 and 1 together (Eq. 29d)."""
    external: float
    """psi_qc: the same for cluster 2 (Eq. 29e)."""
    correlation: float
    """r', between the internal and the external attendance (Eq. 30)."""
    internal_share: float
    """f_qq (Eq. 29a)."""


class ClusterBalance(NamedTuple):
    """How nearly the internal clusters cancel out. The paper's cluster I is the smaller here."""

    synchronization: float
    """sigma: the mean between an agent of one and an agent of the other."""
    imbalance: float
    """(|I| - |II| (1 - 2 sigma)) / (|I| + |II|), which is 0 where Eq. 34b holds."""
    predicted_volatility: float
    """psi_qq if each cluster moved as one (Eq. 33, its misprint corrected to 2 sigma - 1)."""
    attendance_share: float
    """The mean share of both on side 1, which is 1/2 where the paper's condition (ii) holds."""


class _Attendance(NamedTuple):
    sizes: NDArray[np.int64]
    mean: Floats
    covariance: Floats

    def synchronization(self) -> Floats:
        excess = 2 * self.mean - self.sizes
        agreement = 4 * self.covariance + np.outer(excess, excess)
        return (1 + ratio(agreement, np.outer(self.sizes, self.sizes))) / 2


def _members(labels: ArrayLike) -> NDArray[np.bool_]:
    """(agents, clusters): who belongs where."""
    values = numbers("labels", labels)
    members: NDArray[np.bool_] = values[..., None] == np.arange(CLUSTERS)
    if values.ndim != 1 or not members.any(axis=1).all():
        raise ValueError("labels must hold 0, 1 or 2 for each agent, as from synergy_clusters")
    return members


def _require_labels(members: NDArray[np.bool_], shape: tuple[int, ...]) -> None:
    if shape[-1:] != members.shape[:1]:
        raise ValueError(
            f"there are {len(members)} labels for an array of shape {shape}: "
            "its last axis must hold the agents that were clustered"
        )


def _attendance(actions: Actions, labels: ArrayLike) -> _Attendance:
    members = _members(labels)
    rounds, origin = 0, np.zeros(CLUSTERS)
    sums, products = np.zeros(CLUSTERS), np.zeros((CLUSTERS, CLUSTERS))
    for piece in action_pieces(actions):
        _require_labels(members, piece.shape)
        attendance = np.stack([(piece & each).sum(1, np.int32) for each in members.T], axis=1)
        if not rounds:  # measured from here, the variance of a steady crowd is not lost to rounding
            origin = attendance[0].astype(float)
        offsets = attendance - origin
        rounds += len(piece)
        sums += offsets.sum(axis=0)
        products += offsets.T @ offsets
    covariance = (products * rounds - np.outer(sums, sums)) / rounds**2
    return _Attendance(members.sum(axis=0), origin + sums / rounds, covariance)


def cluster_means(values: ArrayLike, labels: ArrayLike) -> Floats:
    """(..., 3): each cluster's mean of (..., agents) values, such as `agent_rewards`."""
    values, members = numbers("values", values), _members(labels)
    _require_labels(members, values.shape)
    sums = np.stack([values[..., each].sum(axis=-1) for each in members.T], axis=-1)
    return ratio(sums, members.sum(axis=0))


def cluster_synchronization(actions: Actions, labels: ArrayLike) -> Floats:
    """(3, 3): the mean of Eq. 15 over two different agents, one from each of two clusters."""
    attendance = _attendance(actions, labels)
    means, sizes = attendance.synchronization(), attendance.sizes
    np.fill_diagonal(means, ratio(means.diagonal() * sizes - 1, sizes - 1))
    return means


def cluster_volatility(actions: Actions, labels: ArrayLike) -> ClusterVolatility:
    """The agents' volatility, split between the internal clusters and the external (Eq. 28)."""
    attendance = _attendance(actions, labels)
    sizes = _INTERNAL_AND_EXTERNAL @ attendance.sizes
    covariance = _INTERNAL_AND_EXTERNAL @ attendance.covariance @ _INTERNAL_AND_EXTERNAL.T
    variances = covariance.diagonal().clip(0)
    internal, external = ratio(variances, sizes)
    return ClusterVolatility(
        total=float(ratio(covariance.sum().clip(0), sizes.sum())),
        internal=float(internal),
        external=float(external),
        correlation=float(ratio(covariance[0, 1], np.sqrt(variances.prod())).clip(-1, 1)),
        internal_share=float(ratio(sizes[0], sizes.sum())),
    )


def cluster_balance(actions: Actions, labels: ArrayLike) -> ClusterBalance:
    """The conditions under which the internal clusters add no volatility (Eqs. 31 to 34)."""
    attendance = _attendance(actions, labels)
    smaller = attendance.sizes[:2].argmin()
    first, second = np.sort(attendance.sizes[:2])
    sigma = attendance.synchronization()[0, 1]
    uncancelled = first + second * (2 * sigma - 1)
    variance = ratio(uncancelled, first) ** 2 * attendance.covariance[smaller, smaller]
    return ClusterBalance(
        synchronization=float(sigma),
        imbalance=float(ratio(uncancelled, first + second)),
        predicted_volatility=float(ratio(variance, first + second)),
        attendance_share=float(ratio(attendance.mean[:2].sum(), first + second)),
    )
