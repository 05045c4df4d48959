"""Who acts with whom."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._support.arrays import Floats
from minority_env.analysis.pieces import Actions, action_pieces, as_actions

CLUSTERS = 3
_RESTARTS = 30
_ROUNDS_AT_ONCE = 2048


def synchronization(actions: Actions) -> Floats:
    """(agents, agents): the share of rounds in which two agents chose the same side (Eq. 15).

    Args:
        actions: (rounds, agents), or a generator of such arrays.
    """
    agreement, rounds = np.zeros(()), 0
    for piece in action_pieces(actions, _ROUNDS_AT_ONCE):
        agents = piece.shape[1]
        with checks.allocating(
            (4 if rounds else 12) * agents**2,
            f"the synchronization of {agents:,} agents",
            "pass some of the columns, or use cluster_synchronization",
        ):
            if not rounds:
                agreement = np.zeros((agents, agents))
            spins = (2 * piece - 1).astype(np.float32)  # sums of so few are exact
            agreement += spins.T @ spins
        rounds += len(piece)
    agreement += rounds
    agreement /= 2 * rounds
    return agreement


def synergy_clusters(actions: ArrayLike) -> NDArray[np.int64]:
    """(agents,): each agent's cluster, by K-means on the rows of `synchronization` (Section IV.2).

    Cluster 2, the external one, has the mean action nearest 1/2. Of the two internal ones, 0 leans
    more to side 0 and 1 more to side 1. The result is the same on every call, and reordering the
    agents only reorders it. K-means always finds three: `cluster_synchronization` tells whether
    they mean anything.

    Args:
        actions: (rounds, agents). The paper's authors take the Q-learners' last 200 rounds.
    """
    from sklearn.cluster import KMeans

    if isinstance(actions, Iterator):
        raise TypeError("clusters come from one window of rounds: pass an array, not a generator")
    actions = as_actions(actions)
    # Agents who always agree become one weighted point, in an order that ignores their seats.
    _, examples, kinds, weights = np.unique(
        np.packbits(actions, axis=0).T,
        axis=0,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    if len(examples) < CLUSTERS:
        raise ValueError(
            f"three clusters need three agents who act differently, and there are {len(examples)}: "
            "pass more rounds or more agents"
        )
    distinct = actions[:, examples]
    means = KMeans(CLUSTERS, n_init=_RESTARTS, random_state=0)
    found = means.fit_predict(_points(distinct, weights), sample_weight=weights)

    mean_action = np.bincount(found, weights * distinct.mean(0)) / np.bincount(found, weights)
    external, *internal = np.argsort(abs(mean_action - 0.5), kind="stable")
    order = [*sorted(internal, key=mean_action.__getitem__), external]
    return np.asarray(np.argsort(order)[found[kinds.ravel()]], np.int64)


def _points(distinct: NDArray[np.int8], weights: NDArray[np.intp]) -> Floats:
    """A point for each kind of agent, as far apart as their rows of the whole matrix are."""
    rounds, kinds = distinct.shape
    if rounds >= kinds:
        return synchronization(distinct) * np.sqrt(weights)
    # The rows span no more dimensions than there are rounds, so the matrix need not be formed.
    with checks.allocating(32 * distinct.size, "clustering", "pass fewer rounds or agents"):
        spins = 2.0 * distinct - 1
        variances, directions = np.linalg.eigh((spins * weights) @ spins.T)
        points: Floats = spins.T @ (directions * np.sqrt(variances.clip(0)) / (2 * rounds))
    return points
