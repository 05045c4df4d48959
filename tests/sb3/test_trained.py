"""A trained model as a cohort."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytest.importorskip("stable_baselines3")

import gymnasium
import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env import VecEnvWrapper, VecFrameStack, VecNormalize

import minority_env as mg
from envs.drivers import EVERYTHING, assert_one_call_serves_all_games, odd_pytorch_settings
from minority_agents import Classical, CoinFlip
from minority_env.sb3 import Trained, make_vec_env

pytestmark = pytest.mark.slow

OBSERVE = EVERYTHING[::-1]
BACKGROUND = Classical(7), CoinFlip(7)
LOCAL = {"graph": mg.Graph.random(25, 3, 0), "watch": mg.Graph.ring(25)}


def opinionated(algorithm, env, network="MlpPolicy", **settings):
    """A briefly trained model, given large weights so that every feature sways it."""
    model = algorithm(network, env, seed=0, **settings).learn(64)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.5 if weights.ndim > 1 else 0.01)
    return model


@pytest.fixture(scope="module")
def ppo():
    return opinionated(PPO, make_vec_env(1, 5, observe=OBSERVE), n_steps=8, batch_size=40)


@pytest.mark.parametrize(
    "game",
    [{}, {"payoff": "linear", "history": "random", "delay": 1}, {"resources": 3}, LOCAL],
    ids=lambda game: "-".join(game),
)
@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_a_cohort_plays_as_the_model_does_in_an_env(algorithm, normalize, game):
    observe = OBSERVE + ("neighbors",) * (game is LOCAL)
    env = make_vec_env(1, 25, background=BACKGROUND, observe=observe, **game)
    env = VecNormalize(env, clip_obs=1.2) if normalize else env
    model = opinionated(algorithm, env, **{"buffer_size": 100} if algorithm is DQN else {})
    population = [Trained(11, model, deterministic=True), *BACKGROUND]
    trace = mg.Simulation(population, seed=2, **game).record(60)
    assert len(np.unique(trace.actions[:, :11], axis=0)) > 2
    env.training = False
    env.seed(2)
    observations = env.reset()
    for expected in trace.actions[:, :11]:
        actions, _ = model.predict(observations, deterministic=True)
        assert_array_equal(actions, expected)
        observations, *_ = env.step(actions)


def test_actions_are_sampled_independently_with_the_models_probability():
    model = PPO("MlpPolicy", make_vec_env(1, 3), n_steps=64)
    with torch.no_grad():
        model.policy.action_net.weight.zero_()
        model.policy.action_net.bias[:] = torch.log(torch.tensor([0.8, 0.2]))
    statistics = mg.Simulation(Trained(101, model), seed=0).run(2000)
    assert statistics.mean_attendance == pytest.approx(20.2, abs=4 * np.sqrt(101 * 0.16 / 2000))
    assert statistics.variance == pytest.approx(0.16, rel=4 * np.sqrt(2 / 2000))


def test_dqn_explores_at_its_last_rate():
    model = DQN("MlpPolicy", make_vec_env(1, 3), buffer_size=10)
    model.exploration_rate = 0.4
    actions = mg.Simulation(Trained(1001, model), seed=0).record(20).actions
    dissent = np.minimum(actions.mean(axis=1), 1 - actions.mean(axis=1)).mean()
    assert dissent == pytest.approx(0.2, abs=4 * np.sqrt(0.16 / actions.size))


def test_maskable_ppo_is_sampled():
    contrib = pytest.importorskip("sb3_contrib")
    untrained = contrib.MaskablePPO("MlpPolicy", make_vec_env(1, 3), n_steps=64, seed=0)
    waste = mg.Simulation(Trained(101, untrained), seed=0).run(1000).waste
    assert waste == pytest.approx(0.25, rel=4 * np.sqrt(2 / 1000))


@pytest.mark.parametrize("layers", [1, 2])
def test_a_recurrent_model_plays_as_it_does_in_an_env(layers):
    contrib = pytest.importorskip("sb3_contrib")
    env = make_vec_env(1, 25, background=BACKGROUND, observe=OBSERVE)
    sizes = {"lstm_hidden_size": 8, "n_lstm_layers": layers, "net_arch": []}
    model = opinionated(contrib.RecurrentPPO, env, "MlpLstmPolicy", n_steps=4, policy_kwargs=sizes)
    policy = Trained(11, model, deterministic=True)
    trace = mg.Simulation([policy, *BACKGROUND], seed=2).record(60)
    env.seed(2)
    observations, memory, needed_memory = env.reset(), None, False
    for expected in trace.actions[:, :11]:
        actions, memory = model.predict(observations, memory, deterministic=True)
        assert_array_equal(actions, expected)
        needed_memory |= (model.predict(observations, deterministic=True)[0] != actions).any()
        observations, *_ = env.step(actions)
    assert needed_memory
    mg.testing.check_policy(Trained(3, model), rounds=6)
    assert_one_call_serves_all_games(Trained(11, model), 15)


def test_one_call_serves_all_the_games_of_an_env(ppo):
    assert_one_call_serves_all_games(Trained(11, ppo), 15)


def test_threads_that_share_it_play_as_they_do_alone():
    env = make_vec_env(1, 31, observe=("history:24", "agent_id"))
    policy = Trained(31, opinionated(A2C, env))

    def play(seed):
        return mg.Simulation(policy, seed=seed).record(300).actions

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(play, range(4))), list(map(play, range(4))))


@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_it_ignores_the_callers_pytorch_settings(algorithm):
    env = make_vec_env(1, 5, observe=OBSERVE)
    model = opinionated(algorithm, env, **{"buffer_size": 100} if algorithm is DQN else {})
    expected = mg.Simulation(Trained(1001, model), seed=0).record(10).actions
    with odd_pytorch_settings():
        assert_array_equal(mg.Simulation(Trained(1001, model), seed=0).record(10).actions, expected)


def test_it_keeps_the_policy_contract(ppo):
    mg.testing.check_policy(Trained(11, ppo))


def test_it_is_a_snapshot_that_leaves_pytorchs_generator_alone():
    model = opinionated(A2C, make_vec_env(1, 5, observe=OBSERVE))
    policy, generator = Trained(11, model), torch.get_rng_state()
    before = mg.Simulation(policy, seed=0).record(50).actions
    assert torch.equal(torch.get_rng_state(), generator)
    torch.nn.init.zeros_(model.policy.action_net.weight)
    copied = pickle.loads(pickle.dumps(policy))
    assert copied == policy
    assert_array_equal(mg.Simulation(copied, seed=0).record(50).actions, before)
    assert (mg.Simulation(Trained(11, model), seed=0).record(50).actions != before).any()


def test_a_saved_model_remembers_what_it_observed_and_serves_as_a_background(ppo, tmp_path):
    ppo.save(tmp_path / "model")
    loaded = PPO.load(tmp_path / "model")
    with pytest.raises(ValueError, match=r"has no env.*VecNormalize.*pass observe=\('"):
        Trained(10, loaded)  # Nothing in the file tells whether it had a VecNormalize.
    background = Trained(10, loaded, observe=OBSERVE)
    assert Trained(10, PPO.load(tmp_path / "model", env=ppo.env)).observe == OBSERVE
    trace = mg.Simulation([Classical(1), Trained(10, ppo)], seed=0).record(30)
    env = gymnasium.make("MinorityGame-v0", background=background)
    env.reset(seed=0)
    assert [env.step(action)[1] for action in trace.actions[:, 0]] == trace.rewards[:, 0].tolist()


class Passing(VecEnvWrapper):
    reset = step_wait = None


class OwnMonitor(vec_env.VecMonitor):
    pass


class Elsewhere(vec_env.DummyVecEnv):
    """It stands for any vector env that is not known, such as one with processes."""


def one_seat():
    return gymnasium.make("MinorityGame-v0", background=CoinFlip(2), max_episode_steps=9)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gymnasium.Wrapper(one_seat()), "what a Wrapper does"),
        (lambda: vec_env.DummyVecEnv([one_seat, lambda: gymnasium.Wrapper(one_seat())]), "Wrapper"),
        (lambda: Elsewhere([one_seat]), "look into a Elsewhere"),
        (lambda: OwnMonitor(make_vec_env(1, 3)), "wrapped in a OwnMonitor"),
        (lambda: VecNormalize(VecNormalize(make_vec_env(1, 3))), "wrapped in a VecNormalize"),
    ],
)
def test_any_wrapper_that_is_not_known_needs_a_declaration(make, cause):
    model = A2C("MlpPolicy", make())
    with pytest.raises(ValueError, match=f"{cause}.*pass observe="):
        Trained(3, model)
    assert Trained(3, model, observe="history").observe == ("history",)


def test_wrappers_that_change_nothing_need_no_declaration():
    vector = vec_env.VecCheckNan(VecNormalize(vec_env.VecMonitor(make_vec_env(1, 3))))
    for env in vector, gymnasium.wrappers.RecordEpisodeStatistics(one_seat()):
        assert Trained(3, A2C("MlpPolicy", env)).observe == ("history",)


def test_a_model_that_does_not_fit_is_refused(ppo):
    with pytest.raises(TypeError, match="Stable-Baselines3 model"):
        Trained(3, "model.zip")
    with pytest.raises(ValueError, match="Trained's n"):
        Trained(-1, ppo)
    with pytest.raises(ValueError, match="Discrete"):
        Trained(3, A2C("MlpPolicy", "Pendulum-v1"))
    with pytest.raises(ValueError, match="pass observe"):
        Trained(3, A2C("MlpPolicy", "CartPole-v1"))
    seat = gymnasium.make("MinorityGame-v0", n=3)
    flipped = gymnasium.wrappers.TransformObservation(seat, np.negative, None)
    for env in flipped, Passing(make_vec_env(1, 3)):
        with pytest.raises(ValueError, match="pass observe"):
            Trained(3, A2C("MlpPolicy", env))
    with pytest.raises(ValueError, match="stacked frames"):
        Trained(3, A2C("MlpPolicy", VecFrameStack(make_vec_env(1, 3), 2)), observe="history")
    with pytest.raises(ValueError, match="2 actions and this game 3"):
        mg.Simulation(Trained(3, ppo), resources=3)
    with pytest.raises(ValueError, match="leave observe out"):
        Trained(3, ppo, observe=EVERYTHING)
    with pytest.raises(ValueError, match="memory it was trained with"):
        mg.Simulation(Trained(3, ppo), memory=4)
