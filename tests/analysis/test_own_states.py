"""Measures that read the game's state are refused where agents act on another."""

import numpy as np
import pytest

import minority_agents as ma
import minority_env as mg


@pytest.mark.parametrize(
    ("policy", "settings"),
    [
        (ma.WithMemory(ma.Classical(11), 8), {}),
        (ma.WithMemory(ma.Classical(11), 3), {"history": "random"}),
        (ma.WithState(ma.Classical(11), "attendance"), {}),
    ],
)
def test_they_are_refused_for_agents_who_see_more_than_the_game(policy, settings):
    sim = mg.Simulation([ma.Classical(10, 1), policy], seed=0, **settings)
    stats, trace = sim.run(2000), sim.record(2000)
    for name in "predictability", "winner_predictability":
        assert np.isnan(stats.as_dict()[name])
        with pytest.raises(ValueError, match="longest memory"):
            getattr(stats, name)
    with pytest.raises(ValueError, match="longest memory"):
        mg.analysis.frozen_fraction(trace)
    assert mg.analysis.frozen_fraction(trace, sim.seats[0]) == 1


def test_a_shorter_memory_is_measured_in_the_games_states():
    sim = mg.Simulation(ma.WithMemory(ma.Classical(11, 1), 2), memory=5, seed=0)
    assert sim.run(2000).winner_predictability == pytest.approx(1)
    assert mg.analysis.frozen_fraction(sim.record(2000)) == 1


@pytest.mark.parametrize(
    ("policy", "sees_more"),
    [
        (ma.WithMemory(ma.CoinFlip(11), 5), True),
        (ma.Forecasters(11), True),
        (ma.FromFunction(11, lambda rows: rows[:, 0] > 0, "history:8"), True),
        (ma.FromFunction(11, lambda rows: rows[:, 0] > 0, "attendance"), True),
        (ma.FromFunction(11, lambda rows: rows[:, 0] > 0, ("history:2", "agent_id")), False),
    ],
)
def test_a_game_is_tracked_whatever_its_agents_see(policy, sees_more):
    series = mg.Simulation(policy, seed=0).track(200, 100)
    assert series.waste.notnull().all()
    assert series.predictability.isnull().all() == sees_more


@pytest.mark.parametrize(
    ("settings", "sees_more"),
    [({}, False), ({"payoff": "linear"}, True), ({"market": mg.Market()}, True)],
)
def test_a_reward_tells_more_than_the_state_if_its_size_varies(settings, sees_more):
    policy = ma.FromFunction(11, lambda rows: rows[:, 0] > 0, "last_reward")
    stats = mg.Simulation(policy, seed=0, **settings).run(200)
    assert np.isnan(stats.as_dict()["predictability"]) == sees_more


def test_every_agent_must_revisit_its_own_states_to_be_called_frozen():
    edges = [(0, 1), *((i, (i + k) % 15) for i in range(1, 15) for k in range(1, 15))]
    sim = mg.Simulation(ma.CoinFlip(15), watch=mg.Graph.from_edges(edges, 15, True), seed=0)
    assert np.isnan(mg.analysis.frozen_fraction(sim.record(100)))
