import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import minority_env as mg
from minority_agents import mixed_population
from minority_env import analysis

# A steady leader, two changes of lead, and two equal tables.
SCORES = [
    [[1, 0], [1, 0], [0, 0]],
    [[11, -10], [1, 20], [4, 4]],
    [[21, -20], [31, 30], [2, 2]],
]


def test_growth_rates_by_hand():
    expected = [[[1, -1], [0, 2], [0.4, 0.4]], [[1, -1], [3, 1], [-0.2, -0.2]]]
    assert analysis.growth_rates(SCORES, 10).tolist() == expected


def test_switches_and_the_frozen_ratio_by_hand():
    assert analysis.switch_counts(SCORES).tolist() == [0, 2, 0]
    assert analysis.frozen_ratio(SCORES) == 2 / 3
    assert np.isnan(analysis.frozen_ratio(np.zeros((2, 0, 2))))


@given(
    arrays(
        int,
        st.tuples(st.integers(2, 6), st.integers(1, 5), st.integers(1, 4)),
        elements=st.integers(-2, 2),
    )
)
def test_equations_19_and_20_agent_by_agent(scores):
    best = [[row.index(max(row)) for row in agent] for agent in scores.swapaxes(0, 1).tolist()]
    switches = [sum(a != b for a, b in itertools.pairwise(agent)) for agent in best]
    assert analysis.switch_counts(scores).tolist() == switches
    assert analysis.frozen_ratio(scores) == np.mean([len(set(agent)) == 1 for agent in best])


def test_growth_rates_are_what_each_table_would_have_earned():
    sampled, recorded = (mg.Simulation(mixed_population(21, 0.5), seed=0) for _ in range(2))
    rates = analysis.growth_rates(analysis.score_history(sampled, 4, 50), 50)
    trace = recorded.record(200)
    earned = np.where(recorded.cohorts[0].strategies[..., trace.state] == trace.winner, 1, -1)
    np.testing.assert_allclose(rates, earned.reshape(10, 2, 4, 50).mean(-1).transpose(2, 0, 1))
    assert sampled.rounds == 200


def test_bad_arguments_are_refused_before_any_round_is_played():
    simulation = mg.Simulation(mixed_population(21, 0.5), seed=0)
    with pytest.raises(TypeError, match="keeps no scores"):
        analysis.score_history(simulation, 2, 10, cohort=1)
    for arguments, cause in [((2, 0), "interval"), ((2, 1, 2), "cohort"), ((10**13, 1), "GB")]:
        with pytest.raises(ValueError, match=cause):
            analysis.score_history(simulation, *arguments)
    assert simulation.rounds == 0
    for scores in SCORES[0], SCORES[:1], np.full((2, 1, 2), np.nan):
        with pytest.raises(ValueError, match="scores must"):
            analysis.switch_counts(scores)
