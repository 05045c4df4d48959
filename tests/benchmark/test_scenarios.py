"""A released scenario never changes. Add to `pinned_scenarios.json`, and never change a digest."""

import dataclasses
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import minority_env as mg
from minority_agents import Classical, CoinFlip, QLearning
from minority_env.benchmark import find_scenario, scenario_names
from minority_env.benchmark.env_settings import scenario_settings
from minority_env.benchmark.released import RELEASED
from minority_env.benchmark.runs import crowd_seed
from minority_env.game.rules import GameSettings

PINNED = json.loads(Path(__file__).with_name("pinned_scenarios.json").read_text())


def fingerprint(name):
    """Every action of the first run that `evaluate` plays, and its scores."""
    scores = mg.evaluate(CoinFlip(1), name, runs=1, progress=False)
    scenario = find_scenario(name)
    seed = crowd_seed(scenario, scores["seed"].item())
    simulation = scenario.simulation(CoinFlip(1), seed)
    simulation.run(scenario.warm_up)
    trace = simulation.record(scenario.rounds)
    actions = hashlib.sha256(trace.actions.astype("<i2").tobytes()).hexdigest()[:16]
    return {"actions": actions} | {key: round(scores[key].item(), 9) for key in scores.data_vars}


def test_every_scenario_is_pinned_and_none_is_withdrawn():
    assert scenario_names() == list(PINNED)


@pytest.mark.slow
@pytest.mark.parametrize("name", PINNED)
def test_a_released_scenario_keeps_its_game_and_its_scores(name):
    assert fingerprint(name) == pytest.approx(PINNED[name], abs=2e-9)


@pytest.mark.parametrize("name", PINNED)
def test_a_released_scenario_leans_on_no_default(name):
    assert RELEASED[name].rules.keys() == GameSettings.__annotations__.keys()
    for policy, _, given in RELEASED[name].crowd:
        fields = dataclasses.fields(mg.policy_class(policy))
        assert given.keys() >= {field.name for field in fields if field.default is not None} - {"n"}


@pytest.mark.slow
@pytest.mark.parametrize("name", PINNED)
def test_an_environment_plays_the_game_that_evaluate_scores(name):
    scenario = find_scenario(name)
    simulation = scenario.simulation(QLearning(1), 5)
    trace = simulation.record(120)
    env = mg.vector_env(scenario=name)
    env.reset(seed=5)
    rewards = [env.step(actions)[1] for actions in trace.actions[:, : scenario.seats]]
    np.testing.assert_array_equal(rewards, trace.rewards[:, : scenario.seats])
    attendance = trace.cohort_attendance.sum(1).mean(0)
    np.testing.assert_array_equal(env.statistics()[0].mean_attendance, attendance)


def test_a_held_out_scenario_has_a_new_crowd_in_each_episode():
    env = mg.vector_env(scenario="hidden-bias-v1")
    crowds = []
    for seed in 0, None:
        env.reset(seed=seed)
        crowds.append(env.cohorts[0][0].tables)
    assert not np.array_equal(*crowds)
    assert env.max_cycles == env.scenario.rounds


def test_an_environment_shows_what_its_scenario_allows_and_no_more():
    assert mg.parallel_env(scenario="herd-v1").observe == find_scenario("herd-v1").observe
    assert mg.vector_env(scenario="herd-v1", observe="history:20").observe == ("history:20",)
    with pytest.raises(ValueError, match="herd-v1 may not observe one_hot_id"):
        mg.vector_env(scenario="herd-v1", observe=("history", "one_hot_id"))


def test_a_wrong_name_lists_the_right_ones():
    with pytest.raises(ValueError, match="no scenario 'all-seats'") as refusal:
        find_scenario("all-seats")
    assert all(name in str(refusal.value) for name in scenario_names())


def test_a_removed_scenario_points_to_the_changelog():
    with pytest.raises(ValueError, match=r"v0 scenarios were removed.*CHANGELOG\.md"):
        mg.parallel_env(scenario="all-seats-v0")


def test_a_suite_and_a_scenario_are_not_taken_for_each_other():
    with pytest.raises(ValueError, match=r"pass benchmark\.suite\('coordination'\)"):
        mg.evaluate(CoinFlip(1), "coordination")
    for function in mg.benchmark.suite, mg.benchmark.leaderboard:
        with pytest.raises(ValueError, match="suite must be 'v1' or 'coordination'"):
            function("herd-v1")


ONE_SEAT = mg.Scenario("one-seat", 1, Classical(14), burn_in=30_000, capacity=7)


def test_settings_may_repeat_the_scenarios():
    given = {"n": 15, "memory": 3, "background": Classical(14), "capacity": None, "max_cycles": 9}
    settings = scenario_settings(ONE_SEAT, given)
    assert (settings["max_cycles"], settings["burn_in"], settings["capacity"]) == (9, 30_000, 7)
    listed = scenario_settings("resources-v1", {"resources": np.array([19, 19, 19])})
    assert listed["resources"] == (19, 19, 19)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n", 31),
        ("memory", 4),
        ("burn_in", 0),
        ("background", None),
        ("background", QLearning(14)),
        ("capacity", mg.Schedule([6, 7])),
        ("resources", 3),
        ("payoff", "linear"),
    ],
)
def test_a_setting_that_contradicts_the_scenario_is_refused(name, value):
    with pytest.raises(ValueError, match=f"one-seat has {name}=.*leave {name} out"):
        scenario_settings(ONE_SEAT, {name: value})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seats": 0}, "seats"),
        ({"seats": 2}, "odd number"),
        ({"seats": 3, "scale": (1, 0)}, "a floor and a higher reference"),
        ({"seats": 3, "scale": 1}, "a floor and a higher reference"),
        ({"seats": 3, "scored_by": "gini"}, "'reward' or 'waste'"),
        ({"seats": 3, "scored_by": "waste", "scale": (0.1, 0.25)}, "a lower reference"),
        ({"seats": 3, "scored_by": "waste", "scale": (0.25, 0)}, "above 0"),
        ({"seats": 3, "scored_by": "waste", "resources": 3}, "the waste can be 0"),
        ({"seats": 3, "burn_in": -1}, "burn_in"),
        ({"seats": 3, "warm_up": -1}, "warm_up"),
        ({"seats": 3, "rounds": 2, "delay": 2}, "rounds must be at least 3"),
    ],
)
def test_a_scenario_is_checked(settings, message):
    with pytest.raises(ValueError, match=message):
        mg.Scenario("mine", **settings)
