"""Importing, and stepping in other threads and processes."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from operator import methodcaller

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_equal

import minority_env as mg
from envs.drivers import Vector, play
from minority_agents import Classical, QLearning

pytestmark = pytest.mark.slow

BACKGROUND = Classical(10), QLearning(10)


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_gymnasium_imports_the_package_and_a_missing_extra_is_named():
    code = """
import sys, gymnasium
sys.modules["stable_baselines3"] = sys.modules["torchrl"] = None
gymnasium.make("minority_env:MinorityGame-v0", n=3).reset()
for extra in "sb3", "torchrl":
    try:
        __import__(f"minority_env.{extra}")
    except ImportError as error:
        print(error)
"""
    sb3, torchrl = python(code).splitlines()
    assert "minority-env[sb3]" in sb3
    assert "minority-env[torchrl]" in torchrl


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_stepping_on_threads_forking_and_stepping_again():
    env = mg.vector_env(4, 23, background=BACKGROUND, threads=2)
    env.reset(seed=0)

    def steps():
        return [env.step(np.arange(12) % 2)[1].tolist() for _ in range(20)]

    steps()
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe()
    child = context.Process(target=lambda: sender.send(steps()), daemon=True)
    child.start()
    child.join(300)
    assert child.exitcode == 0
    assert receiver.recv() == steps()


def test_an_env_in_mid_episode_plays_on_in_a_spawned_process():
    env = mg.vector_env(8, 23, background=BACKGROUND)
    env.reset(seed=0)
    step = methodcaller("step", np.arange(24) % 2)
    step(env)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_equal(pool.submit(step, env).result(), step(env))


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_gymnasiums_worker_processes_play_the_same_games():
    workers = gymnasium.make_vec("MinorityGame-v0", 2, "async", n=21, max_cycles=5)
    native = gymnasium.make_vec("MinorityGame-v0", 2, n=21, max_cycles=5)
    assert_equal(workers.reset(seed=0), native.reset(seed=0))
    for _ in range(12):
        assert_equal(workers.step([0, 1]), native.step([0, 1]))
    workers.close()


def test_envs_on_separate_threads_do_not_meet():
    def episode(seed):
        driver = Vector(23, background=BACKGROUND)
        driver.reset(seed)
        return play(driver, 300)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(episode, range(4))) == list(map(episode, range(4)))
