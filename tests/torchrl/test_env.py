"""The native TorchRL env, and trained actors as cohorts."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytest.importorskip("torchrl")

import torch
from tensordict.nn import TensorDictModule, TensorDictSequential

import minority_agents as ma
import minority_env as mg
from envs.drivers import EVERYTHING
from minority_env.torchrl import Trained, make_env
from torchrl import collectors, envs, modules

pytestmark = pytest.mark.slow

OBSERVATION, ACTION = ("agents", "observation"), ("agents", "action")
CASES = [
    {"n": 1},
    {"n": 23, "background": ma.mixed_population(20, 0.5), "burn_in": 50, "observe": EVERYTHING},
    {"n": 4, "capacity": mg.Schedule([1, 2]), "delay": 1, "observe": ("capacity", "one_hot_id")},
    {"n": 6, "resources": 3, "abstain": True, "payoff": "linear", "observe": EVERYTHING},
]


@pytest.mark.parametrize("games", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_torchrl_finds_no_fault(case, games):
    env = make_env(games, **case)
    assert env.batch_size == (games,)
    envs.check_env_specs(env)


@pytest.mark.parametrize("case", CASES)
def test_a_rollout_across_episodes_is_the_vector_envs(case):
    rollout = make_env(2, max_cycles=4, seed=5, **case).rollout(10, break_when_any_done=False)
    vector = mg.vector_env(2, max_cycles=4, autoreset_mode="Disabled", **case)
    observations, _ = vector.reset(seed=5)
    for step in rollout.unbind(1):
        assert_array_equal(step[OBSERVATION].flatten(0, 1), observations)
        assert_array_equal(step["state"], vector.state())
        observations, rewards, _, truncations, info = vector.step(step[ACTION].flatten().numpy())
        after = step["next"]
        assert_array_equal(after[OBSERVATION].flatten(0, 1), observations)
        assert_array_equal(after["state"], vector.state())
        assert_allclose(after["agents", "reward"].flatten(), rewards, rtol=1e-6)
        assert after["truncated"].tolist() == after["done"].tolist() == [[truncations[0]]] * 2
        if truncations[0]:
            assert_allclose(after["waste"].flatten(), info["waste"][:: vector.seats], rtol=1e-6)
            observations, _ = vector.reset()
    assert not rollout["next", "terminated"].any()


def test_a_collector_sums_each_episodes_rewards():
    summing = envs.RewardSum([("agents", "reward")], [("agents", "sum")], reset_keys=["_reset"])
    env = envs.TransformedEnv(make_env(2, 5, max_cycles=3), summing)
    (batch,) = collectors.Collector(env, None, frames_per_batch=12, total_frames=12)
    after = batch["next", "agents"]
    assert torch.equal(after["sum"][:, 2::3], after["reward"].reshape(2, 2, 3, 5, 1).sum(2))


def test_a_seed_serves_the_next_reset_and_a_copy_plays_on():
    env = make_env(2, 3, history="random", memory=12)
    env.set_seed(1)
    first = env.reset()[OBSERVATION]
    assert not torch.equal(env.reset()[OBSERVATION], first)
    start = env.rand_action(env.reset(seed=1))
    assert torch.equal(start[OBSERVATION], first)
    twin = pickle.loads(pickle.dumps(env))
    assert (twin.step(start.clone()) == env.step(start)).all()


def test_bad_input_is_refused_and_changes_nothing():
    env = make_env(2, 3, render_mode="ansi")
    start = env.rand_action(env.reset())
    for key, value, cause in [
        (ACTION, torch.full((2, 3), 2), "0 or 1"),
        (ACTION, torch.zeros(2, 3, 2), r"shape \(2, 3\)"),
        ("_step", torch.tensor([True, False]), "together"),
    ]:
        with pytest.raises(ValueError, match=cause):
            env.step(start.clone().set(key, value))
    with pytest.raises(ValueError, match="together"):
        env.reset(start.set("_reset", torch.tensor([[True], [False]])))
    with pytest.raises(AttributeError, match="capacity is fixed"):
        env.capacity = 0
    assert env.render().startswith("round 0:")


def network(env, key, shared=True):
    torch.manual_seed(0)
    width = env.observation_spec[OBSERVATION].shape[-1]
    layers = modules.MultiAgentMLP(
        width, env.game.actions, env.seats, centralized=False, share_params=shared, depth=1
    )
    return TensorDictModule(layers, [OBSERVATION], [("agents", key)])


@pytest.mark.parametrize("rules", [{}, {"resources": 3}], ids=str)
def test_a_greedy_actor_plays_as_it_does_in_the_env(rules):
    env = make_env(1, 5, observe=EVERYTHING, seed=2, **rules)
    value = "agents", "value"
    choice = modules.QValueModule("categorical", value, out_keys=[ACTION, value, "chosen"])
    actor = TensorDictSequential(network(env, "value", shared=False), choice)
    played = mg.Simulation(Trained(5, actor, env), seed=2, **rules).record(20).actions
    assert len(np.unique(played, axis=0)) > 1
    assert_array_equal(played, env.rollout(20, actor)[ACTION][0])


def test_a_probabilistic_actor_is_sampled_at_any_size():
    env = make_env(1, 5, observe=("history", "last_action"))
    logits = network(env, "logits")
    actor = modules.ProbabilisticActor(
        logits, logits.out_keys, [ACTION], distribution_class=torch.distributions.Categorical
    )

    def alone(rows):
        return logits.module(torch.as_tensor(rows)[:, None].expand(-1, 5, -1))[:, 0].softmax(-1)

    policy = Trained(5, actor, envs.TransformedEnv(env, envs.StepCounter()), cache=True).resized(13)
    ours, plain = (
        mg.Simulation(each, seed=0).record(30).actions
        for each in (policy, ma.FromFunction(13, alone, env.observe))
    )
    assert_array_equal(ours, plain)
    mg.testing.check_policy(policy, rounds=6)
    with pytest.raises(ValueError, match="memory it was trained with"):
        mg.Simulation(policy, memory=4)
    with pytest.raises(TypeError, match="TensorDict module"):
        Trained(5, logits.module, env)
    scaling = envs.ObservationNorm(0.5, 2.0, in_keys=[OBSERVATION])
    with pytest.raises(ValueError, match="changed the observations"):
        Trained(5, actor, envs.TransformedEnv(env, scaling))


def test_the_gym_wrapper_takes_a_vector_env():
    vector = mg.vector_env(2, 3, max_cycles=3, autoreset_mode="SameStep")
    env = envs.GymWrapper(vector, categorical_action_encoding=True)
    after = env.rollout(7, break_when_any_done=False)["next"]
    assert after["truncated"].squeeze().tolist() == [[False, False, True] * 2 + [False]] * 6


def test_the_info_reader_takes_a_single_seat():
    env = envs.GymEnv("minority_env:MinorityGame-v0", n=5, max_cycles=4)
    env.set_info_dict_reader(envs.default_info_dict_reader(["waste"]))
    assert env.rollout(8, break_when_any_done=False)["next", "waste"][3::4].min() >= 1 / 20
