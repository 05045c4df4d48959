"""The scripts on graphs, at a tiny size."""

import itertools

import pytest

from examples import harness
from examples.graphs import boolean_network, local_game, synergy
from examples.harness import Verdict


def report_of(script, out):
    report = harness.run(f"examples.graphs.{script}", "tiny", out, workers=1)[script]
    assert all(axes.has_data() for axes in report.figure.axes)
    return report


@pytest.mark.slow
@pytest.mark.parametrize("script", ["local_game", "moving_capacity"])
def test_every_claim_holds(script, tmp_path):
    assert {claim.verdict for claim in report_of(script, tmp_path).claims} == {Verdict.HOLDS}


@pytest.mark.slow
def test_selection_calms_a_boolean_network_and_makes_its_tables_homogeneous(tmp_path):
    values = report_of("boolean_network", tmp_path).measured
    for watched in 2, 3:
        assert values[f"fluctuation, watching {watched}"].high < 1
    assert values["homogeneity, watching 3"].low > boolean_network.random_homogeneity(3)


@pytest.mark.slow
def test_on_a_ring_q_learners_and_the_baseline_win_most_rounds_and_more_than_the_mix(tmp_path):
    values = report_of("synergy", tmp_path).measured
    for crowd in "Q-learners", synergy.BASELINE:
        assert values[f"wins, {crowd}, ring of 3"].low > 0.5
        assert values[f"wins, {crowd}, ring of 3"].low > values["wins, mix, ring of 3"].high


def test_the_two_cliques_share_one_agent():
    degrees = synergy.graph_of("cliques", synergy.CLIQUE, seed=0).degrees
    assert sorted(degrees) == [50] * 100 + [100]


@pytest.mark.parametrize("watched", [1, 2, 3])
def test_the_homogeneity_of_random_tables_by_counting(watched):
    entries = 2**watched
    tables = list(itertools.product([0, 1], repeat=entries))
    commoner = sum(max(table.count(0), table.count(1)) for table in tables)
    assert boolean_network.random_homogeneity(watched) == commoner / (entries * len(tables))


@pytest.mark.parametrize("kind", ["ring", "random"])
def test_the_largest_neighbourhood_holds_everyone(kind):
    assert set(synergy.graph_of(kind, synergy.N, seed=0).degrees) == {synergy.N - 1}


@pytest.mark.parametrize("neighbors", [2, 4])
def test_a_coins_win_rate_by_counting(neighbors):
    rounds = list(itertools.product([0, 1], repeat=neighbors + 1))
    won = sum(2 * actions.count(actions[0]) < len(actions) for actions in rounds)
    assert local_game.coin_win_rate(neighbors) == won / len(rounds)
