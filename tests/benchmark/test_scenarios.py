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
    trace = scenario.simulation(CoinFlip(1), seed).record(scenario.rounds)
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


def test_the_mixed_crowds_lie_on_both_sides_of_the_transition():
    for seats in "one", "few":
        names = [f"{seats}-in-{kind}-mix-v0" for kind in ("calm", "herding")]
        calm, herding = (PINNED[name]["waste"] for name in names)
        assert 10 * calm < 0.25 < herding / 2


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


def test_settings_may_repeat_the_scenarios():
    given = {"n": 15, "memory": 3, "background": Classical(14), "capacity": None, "max_cycles": 9}
    settings = scenario_settings("one-in-classical-v0", given)
    assert (settings["max_cycles"], settings["burn_in"], settings["capacity"]) == (9, 30_000, 7)
    listed = scenario_settings("uneven-resources-v0", {"resources": np.array([50, 30, 20])})
    assert listed["resources"] == (50, 30, 20)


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
    with pytest.raises(ValueError, match=f"one-in-classical-v0 has {name}=.*leave {name} out"):
        scenario_settings("one-in-classical-v0", {name: value})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seats": 0}, "seats"),
        ({"seats": 2}, "odd number"),
        ({"seats": 3, "scale": (1, 0)}, "a floor and a higher reference"),
        ({"seats": 3, "scale": 1}, "a floor and a higher reference"),
        ({"seats": 3, "burn_in": -1}, "burn_in"),
        ({"seats": 3, "rounds": 2, "delay": 2}, "rounds must be at least 3"),
    ],
)
def test_a_scenario_is_checked(settings, message):
    with pytest.raises(ValueError, match=message):
        mg.Scenario("mine", **settings)
