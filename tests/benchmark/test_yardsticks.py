"""The floors and references that the suite states, against the code that measured them."""

import json
from itertools import product

import numpy as np
import pytest

import minority_env as mg
from minority_agents import Classical
from minority_env.benchmark import Expert, Script, blind_scripts, find_scenario, leaderboard, suite
from minority_env.benchmark.released.v1 import EXPERT_SETTINGS
from minority_env.testing import check_policy

STATED_RUNS, DEFAULT_RUNS, SEED = 1000, 50, 7


def scores(policy, scenario, runs):
    found = mg.evaluate(policy, scenario, runs, SEED, workers=1, replays=0, progress=False)
    return found["score"].to_numpy().ravel()


def floor_script(name):
    settings = leaderboard()["settings"].sel(learner="best blind script", scenario=name).item()
    return blind_scripts(name)[json.loads(settings)["script"]]


@pytest.mark.slow
@pytest.mark.parametrize("name", suite())
def test_the_floor_scores_0_and_the_expert_1_ten_standard_errors_apart(name):
    floor = scores(floor_script(name), name, 200)
    reference = scores(Expert(1, **EXPERT_SETTINGS.get(name, {})), name, DEFAULT_RUNS)
    rounding = 0.0005 / np.ptp(find_scenario(name).scale)
    for found, stated in (floor, 0), (reference, 1):
        error = found.std(ddof=1) * np.sqrt(1 / len(found) + 1 / STATED_RUNS)
        assert abs(found.mean() - stated) < 4 * error + rounding
    spread = np.hypot(floor.std(ddof=1), reference.std(ddof=1))
    assert 10 * spread / STATED_RUNS**0.5 < 1
    if name != "hubs-v1":  # The manual says that the default runs suffice for the others.
        assert 10 * spread / DEFAULT_RUNS**0.5 < 1


def other_scripts(scenario, rng):
    """Not of the family: random cycles of random splits, and its best with a few changes."""
    seats, actions = scenario.seats, scenario.game.actions
    for period in 1, 2, 3, 4, 6, 8, 12, 48, 1000:
        for columns in {1, min(3, seats), seats}:
            yield Script(seats, rng.integers(actions, size=(period, columns)))
    best = floor_script(scenario.name).actions.values
    best = np.tile(best, (2, seats // best.shape[1]))
    for shift in range(10):
        changed = np.where(rng.random(best.shape) < 0.15, (best + 1) % actions, best)
        yield Script(seats, np.roll(changed, shift % 4, axis=0))


@pytest.mark.slow
@pytest.mark.parametrize("name", suite())
def test_other_blind_scripts_stay_under_a_quarter(name):
    """Those that luck does not rule out after a few crowds meet many."""
    for script in other_scripts(find_scenario(name), np.random.default_rng(0)):
        few = scores(script, name, 10)
        if few.mean() + 2 * few.std(ddof=1) / 10**0.5 > 0.25:
            assert scores(script, name, 150).mean() < 0.25


def test_a_script_reads_its_seat_and_the_clock():
    trace = mg.Simulation(Script(5, [[0, 1], [2, 2], [1, 0]]), resources=3).record(4)
    assert trace.actions.tolist() == [[0, 1, 0, 1, 0], [2] * 5, [1, 0, 1, 0, 1], [0, 1, 0, 1, 0]]


def test_the_family_has_the_scripts_that_win_the_earlier_scenarios():
    def reward(scenario, script):
        policy = blind_scripts(scenario)[script]
        return mg.evaluate(policy, scenario, 1, progress=False)["reward"].item()

    bar = mg.Scenario("bar", 5, rounds=60, burn_in=1, capacity=mg.Schedule([1, 1, 3]))
    assert reward(bar, "capacity times 1") == pytest.approx(-1 / 15)
    assert reward(mg.Scenario("even", 4, resources=(2, 1, 1)), "fixed 0-0-1-2") == 1
    assert {"wave 0-0-1-1", "wave 0-1", "coin flipping"} < blind_scripts(bar).keys()


def stubborn(*actions):
    return Script(len(actions), [actions])


@pytest.mark.parametrize(
    ("crowd", "settings", "winners"),
    [
        (stubborn(0, 0, 0, 0, 1), {}, 3),  # of the 4 places on side 1, one is taken
        (stubborn(0, 0, 0, 0, 0), {}, 4),
        (stubborn(0, 0, 0, 0, 1), {"capacity": mg.Schedule([5, 0])}, 4),
        (stubborn(0, 0, 0, 1, 2), {"resources": (2, 2, 3)}, 3),
        (stubborn(0, 0, 0, 0, 0, 0, 0), {"delay": 2}, 4),
    ],
)
def test_the_expert_finds_the_optimum_among_agents_who_never_move(crowd, settings, winners):
    simulation = mg.Simulation([Expert(4), crowd], memory=1, seed=0, **settings)
    simulation.run(20)
    assert simulation.run(20).cohort_reward[0] == pytest.approx((2 * winners - 4) / 4)


@pytest.mark.parametrize("seed", range(4))
def test_on_a_graph_the_expert_finds_the_best_of_all_joint_actions(seed):
    graph, crowd = mg.Graph.random(12, 3, seed), np.random.default_rng(seed).integers(2, size=7)

    def expected_reward(seats):
        spins = 2 * np.r_[crowd, seats] - 1
        sums = np.array([spins[i] + spins[graph.neighbors(i)].sum() for i in range(12)])
        return -(spins * np.sign(sums))[7:].sum()

    simulation = mg.Simulation([stubborn(*crowd), Expert(5)], graph=graph, memory=1, seed=0)
    played = simulation.record(60).actions[-1, 7:]
    assert expected_reward(played) == max(map(expected_reward, product((0, 1), repeat=5)))


@pytest.mark.slow
@pytest.mark.parametrize("policy", [Script(5, [[0, 1], [1, 1]]), Expert(5, tally=True)])
def test_they_are_ordinary_policies(policy):
    check_policy(policy)


@pytest.mark.parametrize(
    ("play", "message"),
    [
        (lambda: Script(3, [0, 1]), "a row for each round"),
        (lambda: Script(3, [[0.5]]), "whole numbers"),
        (lambda: mg.Simulation(Script(3, [[2]])), "script's action"),
        (lambda: mg.Simulation([Expert(2), Classical(3)], payoff="linear"), "sign payoff"),
        (lambda: mg.Simulation(Expert(3), resources=3), "capacities"),
        (lambda: mg.Simulation(Expert(99), resources=[9] * 9), "joint actions"),
    ],
)
def test_bad_input_is_refused(play, message):
    with pytest.raises(ValueError, match=message):
        play()
