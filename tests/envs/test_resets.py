"""Seeds, what a reset keeps, and copies."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from envs.drivers import AEC, EVERY, EVERYTHING, MANY_SEATS, Parallel, play
from minority_agents import Classical, QLearning

BACKGROUND = Classical(10), QLearning(10)
COPIERS = copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("kind", EVERY)
def test_a_seed_repeats_all_later_episodes_whatever_came_before(kind, keep):
    driver = kind(21, background=BACKGROUND, keep_background=keep, max_cycles=20)

    def episodes(seed):
        return [(driver.reset(each).tolist(), play(driver, 20)) for each in (seed, None, None)]

    first = episodes(5)
    assert episodes(6) != first
    assert episodes(np.int64(5)) == first
    assert first[1] != first[2]


@pytest.mark.parametrize("kind", EVERY)
def test_users_choose_whether_the_background_is_kept(kind):
    driver = kind(21, background=BACKGROUND)
    driver.reset(seed=0)
    play(driver, 25)
    tables, scores = driver.cohorts()[0].strategies, driver.cohorts()[0].scores
    assert scores.any()
    driver.reset()
    assert_array_equal(driver.cohorts()[0].scores, scores)
    assert driver.statistics().rounds == 0
    driver.env.keep_background = False
    driver.reset()
    assert not driver.cohorts()[0].scores.any()
    assert (driver.cohorts()[0].strategies != tables).any()


@pytest.mark.parametrize("kind", MANY_SEATS)
def test_with_no_background_each_reset_draws_a_uniform_history(kind):
    driver = kind(3, memory=2)
    driver.reset(seed=0)
    _, counts = np.unique([driver.reset()[0] for _ in range(400)], axis=0, return_counts=True)
    assert len(counts) == 4
    assert np.abs(counts - 100).max() < 4 * np.sqrt(400 * 0.25 * 0.75)


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("kind", EVERY)
def test_copies_made_before_a_reset_play_different_games(kind, copier):
    original = kind(21, background=BACKGROUND, history="random", max_cycles=77)
    plays = []
    for driver in copier(original), copier(original):
        assert driver.env.max_cycles == 77
        driver.reset()
        plays.append(play(driver, 30))
    assert plays[0] != plays[1]


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("kind", EVERY)
def test_a_copy_in_mid_episode_plays_on_alone_and_alike(kind, copier):
    driver = kind(21, background=BACKGROUND, observe=EVERYTHING, render_mode="ansi", max_cycles=40)
    driver.reset(seed=0)
    play(driver, 10)
    twin = copier(driver)
    expected = play(driver, 30), driver.reset().tolist(), play(driver, 5), driver.render()
    del driver  # the twin must not reach into its memory
    assert (play(twin, 30), twin.reset().tolist(), play(twin, 5), twin.render()) == expected


def test_a_copy_in_mid_round_keeps_the_choices_made():
    env = AEC(3).env
    env.reset(seed=0)
    env.step(1)
    twin = copy.deepcopy(env)
    twin.step(0)
    twin.step(0)
    assert twin.rewards == {"agent_0": 1, "agent_1": -1, "agent_2": -1}
    assert env.agent_selection == "agent_1"


@pytest.mark.parametrize("kind", EVERY)
def test_max_cycles_can_be_changed_or_lifted(kind):
    driver = kind(21, background=BACKGROUND, max_cycles=2)
    driver.env.max_cycles = None
    driver.reset(seed=0)
    assert not any(driver.step([0])[2] for _ in range(5))
    driver.env.max_cycles = 3
    assert driver.step([0])[2]


def test_a_seed_sequence_is_a_seed():
    driver, sequence = Parallel(21, background=BACKGROUND), np.random.SeedSequence(4)
    driver.reset(sequence)
    first = play(driver, 20)
    driver.reset(4)
    assert play(driver, 20) == first
