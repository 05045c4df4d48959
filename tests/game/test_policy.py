"""The protocol that users' policies keep."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import minority_env as mg
from learners import Plays
from minority_agents import Classical
from minority_env.testing import Interpreted, check_policy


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
