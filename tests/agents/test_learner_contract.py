"""The library's learners as policies: checked, wrapped, carried on, and run for a long time."""

import dataclasses

import numpy as np
import pytest

import minority_agents as ma
import minority_env as mg
from library import ANY_ACTIONS, LEARNERS, TWO_SIDES, learned
from minority_env.testing import Interpreted, check_policy

RESOURCES = {"resources": 3, "abstain": True}
GAMES = [(learner, {}) for learner in LEARNERS] + [(each, RESOURCES) for each in ANY_ACTIONS]


def stateful(learner, n):
    return learner(n, per_state=True) if learner in ANY_ACTIONS else learner(n)


def actions(policy, **settings):
    return mg.Simulation(policy, seed=0, **settings).record(30).actions


@pytest.mark.slow
@pytest.mark.parametrize(("learner", "settings"), GAMES)
def test_the_contract(learner, settings):
    check_policy(stateful(learner, 70), rounds=12, delay=2, **settings)


@pytest.mark.parametrize("learner", LEARNERS)
def test_it_is_registered_and_may_have_no_agents(learner):
    assert mg.policy_class(learner.__module__.split(".")[-1].replace("_", "-")) is learner
    assert mg.Simulation([learner(0), ma.CoinFlip(1)]).run(3).rounds == 3


@pytest.mark.parametrize(("learner", "settings"), GAMES)
def test_carrying_on_continues_the_same_agents(learner, settings):
    sim = mg.Simulation(stateful(learner, 71), seed=0, delay=1, **settings)
    sim.run(201)
    (who,), before = sim.population(), learned(sim.cohorts[0], 71)
    sim.run(50)  # which must leave the copies alone
    for n, other in (
        (71, {"delay": 1}),
        (71, {"payoff": "linear"}),
        (31, {}),
        (101, {}),
        (201, {"delay": 3}),
    ):
        game = {"seed": 1, **settings, **other}
        later, fresh = (mg.Simulation(p, **game) for p in (who.resized(n), stateful(learner, n)))
        carried, new = (learned(each.cohorts[0], n) for each in (later, fresh))
        np.testing.assert_array_equal(carried[:71], before[:n])
        np.testing.assert_array_equal(carried[71:], new[71:])
        assert (carried[:71] != new[:71]).any()
        later.run(50)
        assert (learned(later.cohorts[0], n) != carried).any()


@pytest.mark.parametrize("learner", ANY_ACTIONS)
def test_agents_of_two_sides_are_not_carried_to_resources(learner):
    sim = mg.Simulation(learner(71), seed=0)
    sim.run(20)
    with pytest.raises(ValueError, match="resources as they were"):
        mg.Simulation(sim.population(), resources=2)


def test_forecasters_carry_on_with_the_very_same_game_or_with_another_capacity():
    sim = mg.Simulation(ma.Forecasters(100), capacity=mg.Schedule([60, 40]), seed=0)
    sim.run(100)
    who = sim.population()
    np.testing.assert_array_equal(
        actions(who, capacity=mg.Schedule([60, 40])), sim.record(30).actions
    )
    assert actions(who, capacity=5)[0].sum() < actions(who, capacity=95)[0].sum()


@pytest.mark.parametrize("learner", LEARNERS)
class TestWrapped:
    def test_with_memory(self, learner):
        policy = stateful(learner, 21)
        inner = policy if learner is ma.Exp3 else Interpreted(policy)  # compiling each is slow
        wrapped = actions(ma.WithMemory(inner, 2, start=3), memory=1, state=1, delay=1)
        np.testing.assert_array_equal(wrapped, actions(policy, memory=2, state=3, delay=1))

    def test_with_state(self, learner):
        policy = stateful(learner, 21)
        wrapped = ma.WithState(Interpreted(policy), lambda outcome: outcome.winner, 2)
        np.testing.assert_array_equal(actions(wrapped), actions(policy, memory=1, state=0))

    def test_with_payoff(self, learner):
        wrapped = ma.WithPayoff(learner(21), "linear")
        np.testing.assert_array_equal(actions(wrapped), actions(learner(21), payoff="linear"))

    def test_frozen(self, learner):
        sim = mg.Simulation(learner(21), seed=0)
        sim.run(20)
        frozen = mg.Simulation(ma.Frozen(Interpreted(sim.population()[0])), seed=0)
        frozen.run(30)
        np.testing.assert_array_equal(
            learned(frozen.cohorts[0].inner.inner, 21), learned(sim.cohorts[0], 21)
        )


def test_settings_for_each_agent_resize():
    assert ma.Hedge(2, rate=[1, 2]).resized(3) == ma.Hedge(3, rate=[1, 2, 1])
    assert ma.Forecasters(2, intercept=[1, 2]).resized(1) == ma.Forecasters(1, intercept=[1])


@pytest.mark.parametrize("resources", [None, 2])
@pytest.mark.parametrize(
    "policy",
    [
        ma.RothErev(5, initial=1e100, forgetting=0.999),
        ma.Exp3(5, 0.5),
        ma.Exp3(5, 1e-12),
        ma.Hedge(5, rate=1e100),
        ma.RegretMatching(5),
        ma.ExperienceWeighted(5, sensitivity=1e100, decay=1, experience_decay=0),
    ],
    ids=repr,
)
def test_a_side_that_always_pays_more_overflows_nothing(policy, resources):
    settings = {"payoff": "majority", "resources": resources}
    sim = mg.Simulation(policy, seed=0, **settings)
    sim.run(100_000)
    tables = learned(sim.cohorts[0], 5)
    assert np.isfinite(tables).all()
    assert (abs(tables[tables != 0]) > np.finfo(float).tiny).all()
    # Interpreted, NumPy would raise at an overflow, a division by 0 or a NaN.
    with np.errstate(over="raise", divide="raise", invalid="raise"):
        mg.Simulation(Interpreted(sim.population()[0]), seed=0, **settings).run(5)


def test_a_steady_losers_propensities_keep_their_ratio():
    sim = mg.Simulation(ma.RothErev(5, forgetting=0.5), seed=0)
    sim.run(3)
    unpaid = mg.Simulation(sim.population(), payoff=lambda attendance: (0, 0), seed=0)
    unpaid.run(10_000)
    before, after = (each.cohorts[0].propensities for each in (sim, unpaid))
    assert after.max() < 1e-99
    np.testing.assert_allclose(after[..., 1] / after[..., 0], before[..., 1] / before[..., 0])


@pytest.mark.parametrize("learner", TWO_SIDES)
def test_a_rule_for_two_sides_is_refused_resources(learner):
    with pytest.raises(ValueError, match="only two sides"):
        mg.Simulation(learner(9), resources=3)


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (ma.RothErev, "no known bounds"),
        (ma.Exp3, "no known bounds"),
        (ma.RegretMatching, "impact=0"),
        (ma.ExperienceWeighted, "impact=0"),
    ],
)
def test_a_payoff_function_for_resources_is_refused_where_it_says_too_little(learner, reason):
    with pytest.raises(ValueError, match=reason):
        mg.Simulation(learner(9), resources=3, payoff=lambda attendance: -1.0 * attendance)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_bad_setting_is_named(learner):
    for field in dataclasses.fields(learner):
        for value in np.nan, "1", [0.5, 0.5], 1 if field.name == "threshold" else -1:
            if (learner, field.name, value) == (ma.ExperienceWeighted, "initial", -1):
                continue  # An attraction may be negative.
            with pytest.raises((TypeError, ValueError), match=field.name):
                learner(**{"n": 3, field.name: value})
