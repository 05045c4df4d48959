"""The protocol that users' policies keep."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import minority_env as mg
from learners import Plays
from minority_agents import Classical
from minority_env.testing import Interpreted, PolicyError, check_policy


def test_a_subclass_that_would_play_its_parents_settings_is_refused():
    class Forgetful(Classical):
        strategies: int = 5

    @dataclass(frozen=True)
    class Unannotated(Classical):
        strategies = 5

    @dataclass(frozen=True)
    class Careful(Classical):
        strategies: int = 5

    for cls in Forgetful, Unannotated:
        with pytest.raises(TypeError, match=r"sets strategies.*@dataclass"):
            cls(3)
    assert mg.Simulation(Careful(3)).cohorts[0].scores.shape == (3, 5)


@mg.compiled
class Sulkers(NamedTuple):
    """A loser tosses a coin for its next side."""

    sides: np.ndarray

    def act(self, state, rng):
        return self.sides

    def learn(self, outcome, actions, rng):
        for agent in range(len(actions)):
            if outcome.reward(actions[agent]) < 0:
                self.sides[agent] = rng.random() < 0.5


@pytest.mark.slow
def test_learn_may_draw_random_numbers():
    policy = Plays(11, lambda n, game: Sulkers(np.zeros(n, np.int8)))
    check_policy(policy)
    trace = mg.Simulation(Interpreted(policy), seed=0).record(1000)
    switched, lost = np.diff(trace.actions, axis=0) != 0, trace.rewards[:-1] < 0
    assert not switched[~lost].any()
    assert abs(switched[lost].mean() - 0.5) < 5 * 0.5 / np.sqrt(lost.sum())


@dataclass(frozen=True, eq=False)
class FineTuning(mg.Policy):
    weights: object
    copies: bool = False

    plays_graphs = plays_as_given = True

    def spawn(self, game, rng):
        return FineTuners(self.n, self.weights.copy() if self.copies else self.weights)


class FineTuners(NamedTuple):
    """They learn too slowly for any action to change in a short game."""

    n: int
    weights: object

    def act(self, state, rng):
        return np.full(self.n, self.weights[0] > 0)

    def learn(self, outcome, actions):
        self.weights[0] += 1e-9


@pytest.mark.parametrize("make", [lambda: np.ones(1), lambda: {0: 1.0}], ids=["array", "dict"])
def test_check_policy_finds_shared_weights_that_have_yet_to_change_an_action(make):
    check_policy(FineTuning(3, make(), copies=True), rounds=4)
    weights = make()
    for policy in FineTuning(3, make()), Plays(3, lambda n, game: FineTuners(n, weights)):
        with pytest.raises(PolicyError, match="share no state"):
            check_policy(policy, rounds=4)


@pytest.mark.parametrize("n", [4, 9])
@pytest.mark.parametrize("setting", ["graph", "watch"])
def test_check_policy_fills_the_rest_of_a_graph_with_rivals(setting, n):
    check_policy(FineTuning(n, [1.0], copies=True), rounds=4, **{setting: mg.Graph.ring(9)})


@pytest.mark.parametrize("settings", [{"capacity": 60}, {"graph": mg.Graph.ring(3)}, {"rivals": 1}])
def test_check_policy_explains_the_size_of_a_game_that_it_cannot_make(settings):
    with pytest.raises(ValueError, match=r"policy's 5 agents with \d others, which rivals="):
        check_policy(Classical(5), **settings)
