import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist

import minority_env as mg
from minority_agents import CoinFlip, mixed_population
from minority_env import analysis
from minority_env.analysis.synchrony import _points

pytestmark = pytest.mark.slow  # scikit-learn takes a while to load

action_arrays = arrays(
    np.int8, st.tuples(st.integers(1, 12), st.integers(1, 9)), elements=st.integers(0, 1)
)


def planted(sizes, rounds, seed=0):
    """Agents who keep to side 0, keep to side 1 and move together, each erring now and then."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([0, 1, 2], sizes))
    leaders = np.transpose([np.zeros(rounds), np.ones(rounds), rng.integers(2, size=rounds)])
    return leaders[:, labels].astype(int) ^ (rng.random((rounds, len(labels))) < 0.05), labels


def test_synchronization_by_hand():
    actions = [[0, 0, 1], [1, 1, 0], [1, 0, 0], [0, 0, 1]]
    expected = [[1, 0.75, 0], [0.75, 1, 0.25], [0, 0.25, 1]]
    for dtype in (int, bool, float, np.uint8):
        assert analysis.synchronization(np.array(actions, dtype)).tolist() == expected


@given(action_arrays, st.integers(0, 12))
def test_synchronization_is_one_less_the_hamming_distance(actions, place):
    expected = (actions[:, :, None] == actions[:, None, :]).mean(axis=0)
    np.testing.assert_allclose(analysis.synchronization(actions), expected)
    np.testing.assert_allclose(analysis.synchronization(iter(np.split(actions, [place]))), expected)


def test_synchronization_stays_exact_past_the_reach_of_float32():
    actions = np.zeros((2**24 + 3, 2), np.int8)
    actions[-1, 0] = 1
    assert analysis.synchronization(actions)[0, 1] == (len(actions) - 1) / len(actions)


@pytest.mark.parametrize("sizes", [(40, 25, 10), (5, 6, 60), (300, 280, 90)])
def test_planted_clusters_are_found_in_their_order(sizes):
    actions, labels = planted(sizes, rounds=200)
    np.testing.assert_array_equal(analysis.synergy_clusters(actions), labels)
    np.testing.assert_array_equal(
        analysis.synergy_clusters(1 - actions), np.choose(labels, [1, 0, 2])
    )


def test_even_without_structure_the_labels_follow_the_agents():
    rng = np.random.default_rng(0)
    actions, order = rng.integers(2, size=(50, 40)), rng.permutation(40)
    labels = analysis.synergy_clusters(actions)
    np.testing.assert_array_equal(analysis.synergy_clusters(actions[:, order]), labels[order])


@pytest.mark.parametrize("rounds", [6, 40])
def test_the_points_clustered_are_as_far_apart_as_the_matrix_rows(rounds):
    rng = np.random.default_rng(1)
    distinct, weights = rng.integers(2, size=(rounds, 15), dtype=np.int8), rng.integers(1, 4, 15)
    rows = analysis.synchronization(distinct.repeat(weights, axis=1))[weights.cumsum() - 1]
    np.testing.assert_allclose(pdist(_points(distinct, weights)), pdist(rows), atol=1e-7)


@given(action_arrays)
def test_any_actions_give_three_ordered_clusters_or_a_reason(actions):
    if len(np.unique(actions, axis=1).T) < 3:
        with pytest.raises(ValueError, match="three agents who act differently"):
            analysis.synergy_clusters(actions)
        return
    zero, one, external = analysis.cluster_means(
        actions.mean(0), analysis.synergy_clusters(actions)
    )
    assert zero <= one + 1e-12
    assert abs(external - 0.5) <= min(abs(zero - 0.5), abs(one - 0.5)) + 1e-12


def test_simulated_q_learners_cluster_as_the_authors_did():
    sizes = []
    for seed in range(8):
        simulation = mg.Simulation(mixed_population(301, 0.15), seed=seed)
        simulation.run(1_000_000)
        actions = simulation.record(200).actions[:, simulation.seats[1]]
        sizes.append(np.bincount(analysis.synergy_clusters(actions)))
    # Zhang et al. published one run, which is as uncertain as one of these.
    error = np.std(sizes, axis=0, ddof=1) * np.sqrt(1 + 1 / len(sizes))
    assert (abs(np.mean(sizes, axis=0) - [98, 98, 60]) < 3.5 * error).all()
    assert (error < 10).all()


def test_cluster_means_by_hand():
    means = analysis.cluster_means([[1, 2, 6], [0, np.nan, 1]], [0, 2, 0])
    np.testing.assert_array_equal(means, [[3.5, np.nan, 2], [0.5, np.nan, np.nan]])


@given(action_arrays, st.data())
def test_cluster_measures_match_their_definitions(actions, data):
    labels = data.draw(arrays(int, actions.shape[1], elements=st.integers(0, 2)))
    matrix, expected = analysis.synchronization(actions), np.full((3, 3), np.nan)
    for a, b in np.ndindex(3, 3):
        pairs = itertools.product(np.flatnonzero(labels == a), np.flatnonzero(labels == b))
        if values := [matrix[i, j] for i, j in pairs if i != j]:
            expected[a, b] = np.mean(values)
    found = analysis.cluster_synchronization(iter(np.array_split(actions, 3)), labels)
    np.testing.assert_allclose(found, expected, atol=1e-12)

    def volatility(members):
        return actions[:, members].sum(axis=1).var() / members.sum() if members.any() else np.nan

    terms = analysis.cluster_volatility(actions, labels)
    groups = labels >= 0, labels < 2, labels == 2
    np.testing.assert_allclose(terms[:3], [volatility(group) for group in groups], atol=1e-12)
    if terms.internal > 0 and terms.external > 0:  # Eq. 28
        inner = terms.internal_share * terms.internal
        outer = (1 - terms.internal_share) * terms.external
        cross = 2 * terms.correlation * np.sqrt(inner * outer)
        assert inner + outer + cross == pytest.approx(terms.total, abs=1e-12)


def test_equal_opposed_clusters_are_balanced():
    leader = np.array([0, 1, 1, 0, 1])
    actions = np.transpose([leader, leader, 1 - leader, 1 - leader, leader])
    assert analysis.cluster_balance(actions, [0, 0, 1, 1, 2]) == pytest.approx((0, 0, 0, 0.5))


@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 1, 1], [1, 1, 0, 0, 0, 0]])
def test_unequal_clusters_balance_when_partly_in_step(labels):
    # One of the larger cluster's four sides with the smaller: sigma = 1/4 and 2 = 4 (1 - 2 sigma).
    leader = np.array([0, 1, 1, 1])
    actions = np.transpose([leader] * 3 + [1 - leader] * 3)
    assert analysis.cluster_balance(actions, labels) == pytest.approx((0.25, 0, 0, 0.5))


def test_equation_33_is_exact_for_clusters_that_move_as_one():
    leader, labels = np.array([0, 1, 1, 0]), [0, 1, 1, 1]
    actions = np.transpose([leader] + [1 - leader] * 3)
    balance = analysis.cluster_balance(actions, labels)
    assert balance.imbalance == pytest.approx(-0.5)
    assert balance.predicted_volatility == pytest.approx(0.25)
    assert analysis.cluster_volatility(actions, labels).internal == pytest.approx(0.25)


@pytest.mark.parametrize("measure", [analysis.synchronization, analysis.synergy_clusters])
@pytest.mark.parametrize(
    ("actions", "error", "cause"),
    [
        ([0, 1, 1], ValueError, "shape"),
        ([[1, -1]], ValueError, "0 or 1, not -1"),
        ([[256, 0]], ValueError, "0 or 1, not 256"),
        ([[0.7, 0]], ValueError, "0 or 1, not 0.7"),
        ([[np.nan, 0]], ValueError, "0 or 1, not nan"),
        ([["0"]], TypeError, "array of 0 and 1"),
        (np.zeros((0, 5)), ValueError, "rounds"),
    ],
)
def test_bad_actions_are_refused(measure, actions, error, cause):
    with pytest.raises(error, match=cause):
        measure(actions)


def test_other_mistakes_are_refused():
    with pytest.raises(TypeError, match=r"trace\.actions"):
        analysis.synchronization(mg.Simulation(CoinFlip(3)).record(2))
    with pytest.raises(TypeError, match="window"):
        analysis.synergy_clusters(iter([[[0, 1]]]))
    with pytest.raises(ValueError, match="GB of memory"):
        analysis.synchronization(np.zeros((1, 3_000_000), np.int8))
    for labels in ([0, 3], [0.5, 1], [[0, 1]], 1):
        with pytest.raises(ValueError, match="0, 1 or 2"):
            analysis.cluster_volatility([[0, 1]], labels)
    for measure in analysis.cluster_means, analysis.cluster_balance:
        with pytest.raises(ValueError, match="3 labels"):
            measure([[0, 1]], [0, 1, 2])
