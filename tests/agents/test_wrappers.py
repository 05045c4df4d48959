"""Wrappers round any policy. `engine/test_reference.py` replays their rules."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import minority_env as mg
from learners import CompiledLeaner, Leaner, leaners
from minority_agents import (
    Classical,
    CoinFlip,
    DiverseBias,
    Frozen,
    QLearning,
    WithMemory,
    WithPayoff,
    WithState,
)
from minority_env._jit import specializing
from minority_env.testing import Interpreted, check_policy


def parity(outcome):
    return outcome.attendance % 2


def in_all_wrappers(policy):
    return WithPayoff(WithMemory(WithState(policy, parity, 2), 4), "majority")


@pytest.mark.slow
@pytest.mark.parametrize(
    "policy",
    [
        WithMemory(QLearning(9), 5),
        WithState(QLearning(9), "attendance"),
        Frozen(QLearning(9)),
        in_all_wrappers(leaners(9, CompiledLeaner)),
        Frozen(in_all_wrappers(leaners(9, Leaner))),
    ],
    ids=["memory", "attendance", "frozen", "a compiled plug-in", "a plain one"],
)
def test_the_contract(policy):
    check_policy(policy, rounds=60, delay=2)


@pytest.mark.slow
def test_the_games_own_memory_and_payoff_change_nothing():
    plain, wrapped = (
        mg.Simulation([policy, Classical(12)], seed=0).record(300).actions
        for policy in (QLearning(9), WithPayoff(WithMemory(QLearning(9), 3), "sign"))
    )
    assert np.array_equal(plain, wrapped)


@pytest.mark.slow
def test_a_wrapper_keeps_a_compiled_cohort_compiled():
    assert not mg.Simulation(WithMemory(QLearning(9), 5)).match.wiring.calls_python
    assert mg.Simulation(WithMemory(leaners(9, Leaner), 5)).match.wiring.calls_python


def test_a_state_out_of_range_is_an_error_that_names_it():
    sim = mg.Simulation(WithState(leaners(9, Leaner), lambda outcome: 9, 3))
    with pytest.raises(ValueError, match="gave 9, but a state is a whole number from 0 to 2"):
        sim.run(1)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Frozen([CoinFlip(3)]), TypeError, "Frozen wraps one policy"),
        (lambda: WithMemory(CoinFlip(3), 0), ValueError, "memory must be from 1 to 20"),
        (lambda: WithState(CoinFlip(3), "winner"), ValueError, "'attendance'"),
        (lambda: WithState(CoinFlip(3), "attendance", 4), ValueError, "leave states out"),
        (lambda: WithPayoff(CoinFlip(3), "minority"), ValueError, "'majority'"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(make, error, message):
    with pytest.raises(error, match=message):
        make()


DIVERSE = DiverseBias(31, draws=101)


@pytest.mark.slow
def test_a_wrapper_that_changes_nothing_keeps_the_attractor():
    plain, *wrapped = (
        mg.find_attractor(mg.Simulation(policy, memory=1, seed=0))
        for policy in (DIVERSE, Interpreted(DIVERSE), WithPayoff(DIVERSE, "sign"))
    )
    assert [(x.period, x.transient) for x in wrapped] == [(plain.period, plain.transient)] * 2


@pytest.mark.parametrize(
    ("policy", "settings", "reason"),
    [
        (DIVERSE, {"delay": 1}, "delay"),
        (DIVERSE, {"capacity": mg.Schedule([10, 20])}, "capacity"),
        (DIVERSE, {"history": mg.Schedule([0, 1])}, "states from outside"),
        (Frozen(DIVERSE), {}, "frozen"),
        (WithMemory(DIVERSE, 5), {}, "cohort's own"),
        (WithPayoff(DIVERSE, "majority"), {}, "cohort's own"),
    ],
)
def test_an_attractor_that_cannot_be_found_is_refused_with_the_reason(policy, settings, reason):
    with pytest.raises(ValueError, match=reason):
        mg.find_attractor(mg.Simulation(policy, **settings))


@pytest.mark.parametrize("n", [63, 64, 65, 128])
def test_a_cohort_that_fills_its_last_word_is_counted_as_when_compiled(n):
    compiled, interpreted = (
        mg.Simulation(policy, capacity=30, seed=0).record(5)
        for policy in (CoinFlip(n), Interpreted(CoinFlip(n)))
    )
    assert np.array_equal(compiled.attendance, compiled.actions.sum(axis=1))
    assert np.array_equal(interpreted.attendance, compiled.attendance)


@pytest.mark.slow
def test_each_value_that_a_state_function_captures_plays_without_compiling_again():
    def above(threshold, margin):
        return lambda outcome, margin=margin: int(outcome.attendance > threshold + margin)

    built = []
    for threshold in 3, 4, 5:
        sim = mg.Simulation(WithState(QLearning(11), above(threshold, 1), 2), seed=0)
        for _ in range(30):
            attendance = sim.record(1).attendance[0]
            assert sim.cohorts[0].state_ago(0) == (attendance > threshold + 1)
        built.append(len(specializing._built))
    assert built[0] == built[-1]


@mg.compiled
@mg.cohorts.wrapping
class Silent(NamedTuple):
    """A wrapper with no `after_round` of its own."""

    inner: object

    def act(self, state, rng):
        return self.inner.act(state, rng)

    def learn(self, outcome, actions, rng):
        mg.cohorts.learn(self.inner, outcome, actions, rng)


@dataclass(frozen=True)
class Silenced(mg.Wrapper):
    def spawn(self, game, rng):
        return Silent(self.policy.spawn(game, rng))


def test_a_compiled_wrapper_passes_on_a_call_that_it_has_no_method_for():
    policy = WithMemory(QLearning(9), 5)  # Its states move on only in `after_round`.
    wrapped, bare = (mg.Simulation(each, seed=0).record(300) for each in (Silenced(policy), policy))
    assert (wrapped.actions == bare.actions).all()
