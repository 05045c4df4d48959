"""The bundled policies with resources: against their two-sided selves, and carried on."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import minority_agents as ma
import minority_env as mg
from minority_env.testing import Interpreted, check_policy

RAMP = np.linspace(0.1, 0.9, 21)


def in_both_games(population, resources=2, **settings):
    """The same new agents in the two-sided game and in one with two resources."""
    capacity = None if resources == 2 else resources[1]
    first = mg.Simulation(population, capacity=capacity, state=0, seed=0, **settings)
    return first, mg.Simulation(first.population(), resources=resources, state=0, **settings)


def untied(n, strategies=2, **settings):
    scores = np.random.default_rng(0).normal(size=(n, strategies))
    return ma.Classical(n, strategies, scores=scores, **settings)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("population", "settings"),
    [
        ([ma.DiverseBias(70, draws=5), ma.QLearning(31, epsilon=0)], {}),
        ([ma.DiverseBias(70, draws=5), ma.QLearning(30, epsilon=0)], {"resources": [39, 60]}),
        ([untied(70), ma.QLearning(31, epsilon=0)], {"payoff": "linear"}),
        ([untied(70), ma.QLearning(31, epsilon=0)], {"payoff": "majority", "delay": 1}),
        ([untied(70), ma.QLearning(31, epsilon=0)], {"payoff": "share"}),
        ([untied(21, 3, impact=RAMP)], {"payoff": "linear"}),
        ([untied(21, 3, impact=RAMP)], {"payoff": "linear", "resources": [8, 12]}),
    ],
)
def test_two_resources_are_the_two_sided_game(population, settings):
    two_sided, general = in_both_games(population, **settings)
    first, second = two_sided.record(300), general.record(300)
    for field in "actions", "state", "winner", "rewards":
        assert np.array_equal(getattr(first, field), getattr(second, field)), field
    assert_allclose(general.cohorts[0].scores, two_sided.cohorts[0].scores, atol=1e-9)
    first, second = two_sided.run(300), general.run(300)
    for name, axes in second.DIMENSIONS.items():
        # Without capacities, volatility is about an equal share and not about n // 2.
        if name != "utilization" and (name != "volatility" or "resources" in settings):
            value = getattr(second, name)
            side_one = value[..., 1] if "resource" in axes else value
            assert_allclose(side_one, getattr(first, name), atol=1e-12, err_msg=name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "policy",
    [
        ma.Classical(21, 3),
        untied(21, inverse_temperature=2),
        ma.QLearning(21, epsilon=0.04),
        ma.QLearning(21, epsilon=RAMP),
        ma.QLearning(21, temperature=0.003),
    ],
)
def test_two_resources_are_chosen_as_often_as_two_sides(policy):
    rounds, game = 400, mg.Game(policy.n)
    agents = policy.carried_on(policy.spawn(game, np.random.default_rng(0)), game)
    frozen = Interpreted(ma.Frozen(agents))
    first, second = (
        mg.Simulation(frozen, resources=resources, history=mg.Schedule([0]), seed=seed)
        .record(rounds)
        .actions.sum(axis=0)
        for seed, resources in enumerate([None, 2])
    )
    share = (first + second) / (2 * rounds)
    varied = (share > 0) & (share < 1)
    chi_squared = ((first - second)[varied] ** 2 / (2 * rounds * share * (1 - share))[varied]).sum()
    assert varied.sum() > 5
    assert chi_squared < stats.chi2.isf(1e-4, varied.sum())


def test_market_impact_is_the_mean_cost_of_joining_another_resource():
    n, resources = 5, 3
    policy = Interpreted(ma.Classical(n, 1, impact=0.5))
    sim = mg.Simulation(policy, resources=resources, payoff="linear", seed=0)
    earned = sim.record(10).rewards.sum(axis=0)
    bonus = 0.5 * (2 / n) * (1 - 1 / resources)
    assert_allclose(sim.cohorts[0].scores[:, 0], earned + 10 * bonus)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "settings"),
    [
        (ma.Speculators(70, 0.05), {"abstain": True, "payoff": "linear"}),
        (ma.CrowdAvoiding(70), {"resources": 100, "memory": 1, "payoff": "share"}),
        (ma.Classical(70), {"resources": 200, "memory": 1}),
        (ma.QLearning(21, temperature=0.1, target="expected"), {"resources": 3, "delay": 2}),
        (ma.WithMemory(ma.Frozen(ma.QLearning(21, epsilon=0.3)), 4), {"resources": [9, 9, 9]}),
    ],
)
def test_the_contract(policy, settings):
    check_policy(policy, rounds=50, **settings)


LEARNED = [
    (ma.Classical(70), ("tables", "scores")),
    (ma.DiverseBias(70, draws=7), ("tables", "scores")),
    (ma.QLearning(70), ("q_values",)),
    (ma.Speculators(70, -0.5), ("tables", "scores")),
    (ma.CrowdAvoiding(70), ("places",)),
]


@pytest.mark.parametrize(("policy", "names"), LEARNED)
@pytest.mark.parametrize("n", [20, 70, 100, 200])
def test_agents_are_carried_into_a_game_of_any_size(policy, names, n):
    settings = {"resources": 3, "abstain": True, "payoff": "linear", "memory": 2}
    sim = mg.Simulation(policy, seed=0, **settings)
    sim.run(100)
    later = mg.Simulation(sim.population()[0].resized(n), seed=1, **settings)
    for name in names:
        carried, learned = getattr(later.cohorts[0], name), getattr(sim.cohorts[0], name)
        assert len(carried) == n
        assert_allclose(carried[:70], learned[:n], rtol=1e-14)
    assert later.record(5).actions.shape == (5, n)


@pytest.mark.parametrize("policy", [policy for policy, _ in LEARNED])
def test_agents_are_refused_in_a_game_with_fewer_resources(policy):
    sim = mg.Simulation(policy, resources=4, abstain=True, memory=1, seed=0)
    sim.run(10)
    with pytest.raises(ValueError, match=r"settings that they were made for|resources as they"):
        mg.Simulation(sim.population(), resources=2, abstain=True, memory=2)


@pytest.mark.parametrize(
    ("policy", "settings", "message"),
    [
        (ma.Speculators(3), {"resources": 3}, "set abstain=True"),
        (ma.CrowdAvoiding(3), {}, "set resources"),
        (ma.Classical(3, impact=1), {"resources": 3}, "payoff='linear'"),
        (
            ma.Classical(1, impact=1, tables=[[[2, 0]]]),
            {"abstain": True, "payoff": "linear", "memory": 1},
            "these abstain",
        ),
        (ma.Classical(1, tables=[[[3, 0, 0]]]), {"resources": 3, "memory": 1}, "actions up to 2"),
        (ma.QLearning(1, q_values=np.zeros((1, 3, 2))), {"resources": 3, "memory": 1}, "3 and 3"),
        (ma.WithState(ma.QLearning(3), "attendance"), {"resources": 3}, "an array, not a state"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(policy, settings, message):
    with pytest.raises(ValueError, match=message):
        mg.Simulation(policy, **settings)


def test_an_empty_cohort_plays_along():
    empty = [ma.Classical(0), ma.QLearning(0), ma.Speculators(0), ma.CrowdAvoiding(0)]
    sim = mg.Simulation([*empty, ma.CoinFlip(2)], resources=3, abstain=True, seed=0)
    assert not sim.run(5).cohort_attendance[:4].any()
    assert [policy.n for policy in sim.population()] == [0, 0, 0, 0, 2]


@pytest.mark.parametrize(
    "policy",
    [ma.Classical(2000, 3), ma.QLearning(130), ma.Speculators(2000), ma.CrowdAvoiding(10**5)],
)
@pytest.mark.parametrize(("resources", "memory"), [(3, 6), (130, 1)])
def test_the_footprint_is_what_spawning_takes(policy, resources, memory):
    game = mg.Game(policy.n, resources=resources, memory=memory, abstain=True)
    tracemalloc.start()
    policy.spawn(game, np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert policy.footprint(game) / 2 < peak < policy.footprint(game) + 20_000


@mg.compiled
def within_capacity(attendance, capacity):
    return (attendance <= capacity) * 1.0


def one_state(outcome):
    return 0


def overload_pattern(outcome):
    pattern = 0
    for resource in range(3):
        pattern += (outcome.attendance[resource] > outcome.rule.capacities[resource]) << resource
    return pattern


@pytest.mark.slow
@pytest.mark.parametrize("state", [one_state, overload_pattern])
def test_q_learners_fill_unequal_capacities_but_for_the_noise_of_exploring(state):
    n, capacities, epsilon = 101, [50, 30, 20], 0.02
    learners = ma.QLearning(n, gamma=0, epsilon=epsilon, q_values=np.zeros((n, 8, 3)))
    who = ma.WithState(learners, state, states=8)
    sim = mg.Simulation(who, resources=capacities, payoff=within_capacity, seed=0)
    sim.run(10_000)
    result = sim.run(5_000)
    assert abs(result.mean_attendance - capacities).max() < 1
    # Exploring alone gives each agent this variance, summed over the resources.
    noise = 1 - (1 - 2 * epsilon / 3) ** 2 - 2 * (epsilon / 3) ** 2
    assert noise < result.volatility.sum() < 2 * noise


@pytest.mark.parametrize(
    ("policy", "name"),
    [
        (ma.RothErev, "propensities"),
        (ma.Exp3, "scores"),
        (ma.Hedge, "scores"),
        (ma.RegretMatching, "regrets"),
    ],
)
def test_a_cohort_shows_a_read_only_copy_of_its_table(policy, name):
    sim = mg.Simulation(policy(11), resources=3, seed=0)
    kept = getattr(sim.cohorts[0], name)
    sim.run(100)
    assert not kept.flags.writeable
    assert (kept == kept.flat[0]).all()
    assert (getattr(sim.cohorts[0], name) != kept).any()
