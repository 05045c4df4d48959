"""The coordination suite's floors and references, against play whose waste is known."""

import math

import gymnasium
import numpy as np
import pytest

import minority_env as mg
from minority_agents import CoinFlip, FromFunction
from minority_env.benchmark import Script, can_play, find_scenario, suite

NAMES = suite("coordination")
STATED_RUNS = 1000


def evaluate(policy, scenario, runs, **options):
    return mg.evaluate(policy, scenario, runs, seed=7, replays=0, progress=False, **options)


def assert_scores_0(scores, stated_runs=math.inf):
    found = scores["score"].to_numpy().ravel()
    assert abs(found.mean()) < 4 * found.std(ddof=1) * math.sqrt(1 / len(found) + 1 / stated_runs)


def test_every_game_has_301_agents_and_shows_no_id():
    seats = {name: find_scenario(name).seats for name in NAMES}
    assert seats == {
        "everyone-v1": 301,
        "tide-v1": 301,
        "paper-mix-v1": 91,
        "past-transition-v1": 45,
        "strangers-v1": 100,
    }
    for name in NAMES:
        scenario = find_scenario(name)
        assert (scenario.n, scenario.warm_up, scenario.rounds) == (301, 262_144, 2000)
        for feature in "agent_id", "one_hot_id":
            assert not can_play(FromFunction(1, np.ones_like, feature), name)


def test_the_tide_is_a_sine_of_200_rounds():
    capacities = find_scenario("tide-v1").game.capacities
    assert len(capacities) == 200
    assert capacities[::25].tolist() == [150, 171, 180, 171, 150, 128, 120, 128]


def test_a_fixed_split_scores_1_and_its_gini_shows_that_the_same_agents_always_lose():
    scores = evaluate(Script(1, [[0, 1]]), "everyone-v1", 1, max_warm_up=0)
    assert scores["score"].item() == pytest.approx(1)
    assert scores["gini"].item() == pytest.approx(151 / 301)


@pytest.mark.parametrize("name", ["everyone-v1", "tide-v1"])
def test_without_a_crowd_coins_that_are_biased_to_the_capacity_score_0(name):
    coins = FromFunction(1, lambda rows: (1 + rows[:, 0]) / 2, "capacity")
    assert_scores_0(evaluate(coins, name, 12, max_warm_up=0))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES[2:])
def test_among_a_crowd_coin_flipping_scores_0(name):
    assert_scores_0(evaluate(CoinFlip(1), name, 30), STATED_RUNS)


@pytest.mark.parametrize("name", NAMES)
def test_pettingzoo_gives_every_seat_and_one_seat_is_refused(name):
    for env in mg.parallel_env(scenario=name), mg.env(scenario=name):
        env.reset(seed=0)
        assert len(env.agents) == find_scenario(name).seats
    with pytest.raises(ValueError, match="seats to control"):
        gymnasium.make("MinorityGame-v0", scenario=name)


@pytest.mark.slow
def test_torchrl_and_stable_baselines_give_every_seat():
    torchrl = pytest.importorskip("minority_env.torchrl")
    sb3 = pytest.importorskip("minority_env.sb3")
    for name in NAMES:
        seats = find_scenario(name).seats
        rollout = torchrl.make_env(2, scenario=name).rollout(3)
        assert rollout["agents", "observation"].shape == (2, 3, seats, 12)
        assert sb3.make_vec_env(2, scenario=name).reset().shape == (2 * seats, 12)
