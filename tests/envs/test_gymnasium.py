"""The vector env and `MinorityGame-v0`, with Gymnasium's checker and wrappers."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from numba.core import event
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import minority_env as mg
from envs.drivers import EVERYTHING, Parallel
from minority_agents import Classical, QLearning

BACKGROUND = Classical(9), QLearning(9)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n": 1},
        {"background": BACKGROUND, "observe": EVERYTHING, "keep_background": False},
        {"n": 100, "capacity": 60, "payoff": "linear", "history": "random", "observe": EVERYTHING},
        {"n": 9, "capacity": mg.Schedule([3, 5]), "delay": 2, "observe": ("capacity", "history:9")},
        {"n": 12, "resources": 3, "burn_in": 20, "observe": (*EVERYTHING, "attendance")},
        {"n": 5, "resources": [1, 2], "abstain": True, "payoff": lambda crowds: 1e6 - crowds},
    ],
)
def test_gymnasium_finds_no_fault(settings):
    check_env(gymnasium.make("minority_env:MinorityGame-v0", **settings).unwrapped)


def test_the_default_background_is_half_classical_and_half_q_learning():
    assert gymnasium.make("MinorityGame-v0").unwrapped.background == (
        Classical(150),
        QLearning(150),
    )
    assert gymnasium.make("MinorityGame-v0", background=iter(BACKGROUND)).unwrapped.game.n == 19


def test_a_single_seat_returns_plain_types():
    env = gymnasium.make("MinorityGame-v0", n=11, max_cycles=1)
    env.reset(seed=0)
    assert list(map(type, env.step(np.array(1)))) == [np.ndarray, float, bool, bool, dict]


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("background", [(), BACKGROUND])
@pytest.mark.parametrize(("seed", "seeds"), [(4, [4, 5, 6]), ([9, 2, 9], [9, 2, 9])])
def test_a_batch_equals_its_games_played_separately(seed, seeds, background, keep):
    settings = {"background": background, "keep_background": keep, "history": "random"}
    settings |= {"observe": EVERYTHING, "max_cycles": 10}
    batch, games = mg.vector_env(3, 21, **settings), [Parallel(21, **settings) for _ in seeds]
    batch.action_space.seed(0)
    observations, _ = batch.reset(seed=seed)
    for episode_seeds in seeds, [None] * 3, [None] * 3:
        assert_array_equal(observations, np.vstack(list(map(Parallel.reset, games, episode_seeds))))
        for _ in range(10):
            actions = batch.action_space.sample()
            observations, rewards, terminations, truncations, info = batch.step(actions)
            seen, earned, infos = zip(*map(Parallel.step, games, np.split(actions, 3)), strict=True)
            assert_array_equal(observations, np.vstack(seen))
            assert_array_equal(rewards, np.hstack(earned))
            assert (truncations == bool(infos[0])).all()
            assert not terminations.any()
        volatilities = [each["volatility"] for each in infos]
        assert_array_equal(info["volatility"], np.repeat(volatilities, batch.seats))
        assert [game.volatility for game in batch.statistics()] == volatilities
        observations, rewards, terminations, truncations, info = batch.step(actions)
        assert not np.any([rewards, terminations, truncations])
        assert info == {}


def native_and_sync(mode=AutoresetMode.NEXT_STEP, **settings):
    settings |= {"n": 21, "observe": EVERYTHING}
    native = gymnasium.make_vec("minority_env:MinorityGame-v0", 3, autoreset_mode=mode, **settings)
    sync = gymnasium.make_vec("MinorityGame-v0", 3, "sync", {"autoreset_mode": mode}, **settings)
    assert isinstance(native, mg.vector_env)
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    assert native.metadata["autoreset_mode"] is native.autoreset_mode is sync.autoreset_mode
    return native, sync


@pytest.mark.slow
@pytest.mark.parametrize("rules", [{}, {"resources": 3}, {"keep_background": False}], ids=str)
@pytest.mark.parametrize("mode", AutoresetMode)
def test_make_vec_equals_gymnasiums_own_batch_for_every_seed_and_autoreset(mode, rules):
    native, sync = native_and_sync(mode, max_cycles=3, render_mode="ansi", **rules)
    native.action_space.seed(0)
    for seed in 1, None, [7, None, 7], (None, None, None), [2**70, 0, 5]:
        assert_equal(native.reset(seed=seed), sync.reset(seed=seed))
        for _ in range(8):
            actions = native.action_space.sample()
            results = [env.step(actions) for env in (native, sync)]
            for *_, info in results:
                info["final_obs"] = list(info.get("final_obs", ()))
            assert_equal(*results)
            assert native.render() == sync.render()
            if mode is AutoresetMode.DISABLED and (ended := results[0][3]).any():
                with pytest.raises(RuntimeError, match="call reset"):
                    native.step(actions)
                assert_equal(*(env.reset(options={"reset_mask": ended}) for env in (native, sync)))


@pytest.mark.slow
@pytest.mark.parametrize("max_cycles", [None, 2, 9])
@pytest.mark.parametrize("max_episode_steps", [None, -1, 4])
def test_make_vec_ends_episodes_where_gymnasium_does(max_episode_steps, max_cycles):
    native, sync = native_and_sync(max_episode_steps=max_episode_steps, max_cycles=max_cycles)
    assert_equal(native.reset(seed=1), sync.reset(seed=1))
    for actions in np.random.default_rng(0).integers(2, size=(12, 3)):
        assert_equal(native.step(actions)[:4], sync.step(actions)[:4])


def test_a_vector_env_describes_itself():
    env = mg.vector_env(4, 21, background=BACKGROUND)
    assert (env.num_envs, env.games, env.seats) == (12, 4, 3)
    assert env.single_observation_space == Box(-1, 1, (3,), np.float32)
    assert env.single_action_space == Discrete(2)
    assert env.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    observations, info = env.reset(seed=5, options={"unknown": 1})
    assert observations in env.observation_space
    assert (info, env.np_random_seed) == ({}, 5)


def test_every_result_is_fresh_and_writable():
    env = mg.vector_env(2, 3, max_cycles=2)
    arrays, infos = map(list, zip(env.reset(seed=0), strict=True))
    for _ in range(4):
        *results, info = env.step(np.zeros(6, int))
        arrays += [*results, *info.values()]
        infos.append(info)
    assert len(set(map(id, infos))) == 5
    for index, array in enumerate(arrays):
        assert array.flags.writeable
        assert not any(np.shares_memory(array, other) for other in arrays[:index])


def test_no_form_of_array_compiles_anything():
    env, actions = mg.vector_env(2, 3), np.array([1, 0, 0, 1, 1, 0])
    env.reset(seed=0)
    env.step(actions)
    frozen = actions.copy()
    frozen.flags.writeable = False
    forms = [frozen, actions.repeat(2)[::2], actions[::-1].copy()[::-1], actions.tolist()]
    forms += [actions.astype(dtype) for dtype in ("i1", "u1", "i4", ">i8", "u8", "?", "f4")]
    with event.install_recorder("numba:compile") as compiles:
        for form in forms:
            assert env.step(form)[1].tolist() == [1, -1, -1, -1, -1, 1]
    assert not compiles.buffer


def test_gymnasiums_vector_wrappers_work_across_episodes():
    env = wrappers.RecordEpisodeStatistics(mg.vector_env(2, 3, max_cycles=4))
    env = wrappers.NormalizeReward(wrappers.NormalizeObservation(env))
    env = wrappers.DictInfoToList(env)
    env.reset(seed=0)
    finals = []
    for _ in range(14):
        observations, _, _, truncations, infos = env.step(np.array([1, 0, 0, 1, 1, 1]))
        assert np.isfinite(observations).all()
        if truncations.all():
            finals.append([[info["episode"][key] for key in "rl"] for info in infos])
            assert_allclose([info["volatility"] for info in infos], [0] * 3 + [4 / 3] * 3)
    assert finals == [[[4, 4]] + [[-4, 4]] * 5] * 3
