"""The runs that ship with the package, and what they show of the suite."""

import json
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import spearmanr

import minority_agents as ma
import minority_env as mg
from minority_env import benchmark

BOARD = benchmark.leaderboard()
YARDSTICKS = ["expert", "specialist scripts", "best blind script", "coin flipping"]
LEARNERS = BOARD.drop_sel(learner=YARDSTICKS)
COORDINATION = benchmark.leaderboard("coordination")
MEANS = LEARNERS["score"].mean(["training", "run"])


def test_it_has_the_suite_on_its_scale_and_five_trainings_of_each_network():
    assert BOARD["scenario"].values.tolist() == benchmark.suite()
    for name in benchmark.suite():
        (floor, reference), runs = benchmark.find_scenario(name).scale, BOARD.sel(scenario=name)
        expected = (runs["reward"] - floor) / (reference - floor)
        np.testing.assert_allclose(runs["score"], expected, atol=1e-5)
    trained = BOARD["score"][BOARD["learning"] == "frozen"]
    assert trained.shape == (3, len(benchmark.suite()), 5, 50)
    assert trained.notnull().all()


@pytest.mark.slow
@pytest.mark.parametrize("name", benchmark.suite())
def test_a_name_reproduces_a_listed_number(name):
    listed = BOARD.sel(learner="regret-matching", scenario=[name], training=0)
    settings = json.loads(listed["settings"].item())
    memory, policy = settings.pop("memory"), mg.policy_class("regret-matching")(1, **settings)
    scores = mg.evaluate(ma.WithMemory(policy, memory) if memory else policy, name, progress=False)
    for measure in scores:
        np.testing.assert_allclose(scores[measure], listed[measure], rtol=1e-6, atol=1e-6)
    assert benchmark.aggregate(scores, BOARD.sel(learner="regret-matching"))[:3] == pytest.approx(
        [0] * 3, abs=1e-6
    )


def test_the_suite_can_be_learned_and_is_not_solved():
    best = MEANS.max("learner")
    assert (best > 0.3).mean() >= 0.75
    assert (best < 0.9).sum() >= 3


def test_the_specialist_scripts_beat_every_learner_that_plays_the_suite():
    specialists = BOARD.sel(learner="specialist scripts")
    for name in MEANS.dropna("learner")["learner"].values:
        assert benchmark.aggregate(specialists, BOARD.sel(learner=name)).low > 0


def test_the_coordination_scores_are_the_wastes_on_their_scale():
    assert COORDINATION["scenario"].values.tolist() == benchmark.suite("coordination")
    for name in benchmark.suite("coordination"):
        floor, _ = benchmark.find_scenario(name).scale
        runs = COORDINATION.sel(scenario=name)
        expected = np.log(floor / runs["waste"]) / np.log(floor * 4 * 301)
        np.testing.assert_allclose(runs["score"], expected, atol=1e-5)


def test_every_online_learner_had_the_whole_warm_up():
    online = COORDINATION["warm_up"][COORDINATION["learning"] == "online"]
    assert online.min() == online.max() == 262_144


def test_among_strangers_no_learner_beats_seats_that_never_move():
    scores = COORDINATION["score"].sel(scenario="strangers-v1")
    lead, margin = benchmark.mean_and_margin(scores, scores.sel(learner="never moving", drop=True))
    assert not (lead > margin).any()


def test_the_papers_q_learners_repeat_their_listed_runs():
    scores = mg.evaluate(ma.QLearning(1), benchmark.suite("coordination"), 1, progress=False)
    listed = COORDINATION.sel(learner="the paper's q-learning", training=0, run=[0])
    for measure in scores:
        np.testing.assert_allclose(scores[measure], listed[measure], rtol=1e-6, atol=1e-6)


def test_no_two_scenarios_rank_the_learners_alike():
    for one, other in combinations(MEANS.transpose("scenario", ...), 2):
        assert spearmanr(one, other, nan_policy="omit").statistic < 0.9
