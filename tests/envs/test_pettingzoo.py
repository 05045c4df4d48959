"""PettingZoo's own tests, and what its wrappers assume beyond them."""

import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import Box
from numpy.testing import assert_array_equal
from pettingzoo import test as compliance
from pettingzoo.utils import aec_to_parallel

import minority_env as mg
from envs.drivers import EVERYTHING
from minority_agents import Classical, QLearning

CASES = [
    {"n": 1},
    {"n": 5},
    {"n": 21, "background": [Classical(9), QLearning(9)], "observe": EVERYTHING},
    {"n": 4, "capacity": 1, "payoff": "linear", "history": "random", "observe": EVERYTHING},
    {"n": 3, "capacity": mg.Schedule([0, 1]), "delay": 1, "observe": ("capacity", "one_hot_id")},
    {"n": 12, "resources": 3, "background": Classical(8), "burn_in": 9, "observe": EVERYTHING},
    {"n": 4, "resources": [1, 2], "abstain": True, "payoff": "share", "team_reward": True},
]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_pettingzoo_finds_no_fault(case):
    settings = case | {"max_cycles": 20}
    compliance.parallel_api_test(mg.parallel_env(**settings), num_cycles=30)
    compliance.api_test(mg.env(**settings), num_cycles=30)
    compliance.parallel_seed_test(lambda: mg.parallel_env(**settings))
    compliance.seed_test(lambda: mg.env(**settings))
    compliance.state_test(mg.env(**settings), mg.parallel_env(**settings))
    compliance.render_test(lambda **mode: mg.env(**settings, **mode))
    compliance.parallel_api_test(aec_to_parallel(mg.env(**settings)), num_cycles=30)


def test_max_cycles():
    compliance.max_cycles_test(mg)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
@pytest.mark.parametrize(("kind", "maker"), [("parallel", mg.parallel_env), ("aec", mg.env)])
def test_it_is_registered(kind, maker):
    env = pettingzoo.make(kind, "MinorityGame-v0", n=7, max_cycles=9)
    assert isinstance(env, maker)
    assert (env.max_num_agents, env.max_cycles) == (7, 9)


def test_types_are_the_plain_ones_that_wrappers_need():
    env = mg.parallel_env(3, max_cycles=2)
    _, infos = env.reset(seed=0, options={"unknown": 1})
    assert env.agents == env.possible_agents == ["agent_0", "agent_1", "agent_2"]
    assert env.observation_space("agent_0") == Box(-1, 1, (3,), np.float32)
    assert infos == {"agent_0": {}, "agent_1": {}, "agent_2": {}}
    for last in False, True:
        results = env.step(dict.fromkeys(env.agents, 0))
        for result, kind in zip(results, (np.ndarray, float, bool, bool, dict), strict=True):
            assert type(result) is dict
            assert list(result) == env.possible_agents
            assert {type(value) for value in result.values()} == {kind}
        assert results[0]["agent_0"].dtype == np.float32
        assert set(results[2].values()) == {False}
        assert set(results[3].values()) == {last}
    assert env.agents == []
    assert {type(value) for value in results[4]["agent_0"].values()} == {float, bool}


@pytest.mark.parametrize("max_cycles", [2, 9])
def test_writing_into_a_result_reaches_nothing_else(max_cycles):
    spoiled, clean = (mg.parallel_env(3, max_cycles=max_cycles) for _ in range(2))
    actions = {"agent_0": 0, "agent_1": 1, "agent_2": 1}
    for call in lambda env: env.reset(seed=0), *[lambda env: env.step(actions)] * 2:
        results, expected = call(spoiled), call(clean)
        np.testing.assert_equal(results, expected)
        results[0]["agent_0"][:] = 9
        results[-1]["agent_0"]["terminal_observation"] = 9
        assert_array_equal(results[0]["agent_1"], expected[0]["agent_1"])
        assert results[-1]["agent_1"] == expected[-1]["agent_1"]
        for result in results:
            result["__all__"] = result["agent_2"] = 9


def test_an_aec_observation_is_a_copy_that_hides_this_round():
    env = mg.env(3, observe=EVERYTHING)
    env.reset(seed=0)
    before, state = env.observe("agent_2").tolist(), env.state().tolist()
    env.observe("agent_2")[:] = 9
    env.step(1)
    env.step(1)
    assert (env.last()[0].tolist(), env.state().tolist()) == (before, state)


@pytest.mark.parametrize("maker", [mg.parallel_env, mg.env])
def test_spaces_persist_and_sample_independently(maker):
    env = maker(3)
    spaces = [env.action_space(agent) for agent in env.possible_agents]
    env.reset(seed=0)
    assert all(env.action_space(f"agent_{seat}") is spaces[seat] for seat in range(3))
    assert env.observation_space("agent_1") is env.observation_space("agent_1")
    samples = {tuple(space.sample() for _ in range(64)) for space in spaces}
    assert len(samples) == 3


@pytest.mark.parametrize(
    "form", [int, bool, float, np.bool_, np.int8, np.uint8, np.int64, np.float32, np.array]
)
def test_actions_come_in_any_form_and_order(form):
    env = mg.parallel_env(3)
    env.reset(seed=0)
    _, rewards, *_ = env.step({"agent_2": form(1), "agent_0": form(0), "agent_1": form(0)})
    assert list(rewards.items()) == [("agent_0", -1), ("agent_1", -1), ("agent_2", 1)]
