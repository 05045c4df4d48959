"""A function as a cohort. tests/envs/test_observations.py holds what it sees."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minority_agents as ma
import minority_env as mg
from minority_env.envs import RowCache, row_cache

OWN = "last_action", "last_reward"


def stay_if_paid(observations):
    """The chance of side 1 under win-stay, lose-shift, and a coin in the first round."""
    return (1 + observations[:, 0] * observations[:, 1]) / 2


def wavering(observations):
    return 0.5 + 0.4 * np.sin(observations @ np.arange(1, 1 + observations.shape[1]))


@pytest.mark.slow
@pytest.mark.parametrize("chances", [[0.8, 0.2], [0.1, 0.0, 0.6, 0.3]], ids=len)
def test_actions_are_drawn_independently_with_the_functions_probabilities(chances):
    policy = ma.FromFunction(101, lambda rows: np.tile(chances, (len(rows), 1)))
    statistics = mg.Simulation(policy, resources=len(chances), seed=0).run(1000)
    variances = np.multiply(chances, np.subtract(1, chances))
    error = abs(statistics.mean_attendance - np.multiply(101, chances))
    assert (error <= 4 * np.sqrt(101 * variances / 1000)).all()
    assert_allclose(statistics.variance, variances, rtol=4 * np.sqrt(2 / 1000))


def test_a_rule_written_on_observations_is_played():
    trace = mg.Simulation(ma.FromFunction(11, stay_if_paid, OWN), seed=0).record(2)
    assert 0 < trace.attendance[0] < 11
    assert (trace.actions[1] == trace.winner[0]).all()


@pytest.mark.parametrize("cache", [False, True])
def test_it_keeps_the_policy_contract(cache):
    policy = ma.FromFunction(5, wavering, ("history:5", "agent_id", *OWN), cache=cache)
    mg.testing.check_policy(policy, rounds=30, delay=1)


def test_a_cache_changes_no_game_and_asks_once_about_each_row():
    asked = []

    def counted(rows):
        asked.extend(map(tuple, rows))
        return wavering(rows)

    features = "history", "agent_id", *OWN
    plain, cached = (
        mg.Simulation(policy, seed=0).record(300).actions
        for policy in (
            ma.FromFunction(7, wavering, features),
            ma.FromFunction(7, counted, features, cache=True),
        )
    )
    assert_array_equal(cached, plain)
    assert len(set(asked)) == len(asked) <= 7 * (1 + 8 * 2)


def test_a_cache_stays_right_when_it_is_full_and_after_an_error(monkeypatch):
    monkeypatch.setattr(row_cache, "_MOST_BYTES", 4000)
    cache, rng = RowCache(3, 1), np.random.default_rng(0)

    def number(rows):
        return rows @ [[100.0], [10.0], [1.0]]

    for _ in range(200):
        rows = rng.integers(6, size=(rng.integers(1, 30), 3)).astype(np.float32)
        assert_array_equal(cache(number, rows), number(rows))
    assert len(pickle.dumps(cache)) < 5000
    with pytest.raises(ZeroDivisionError):
        cache(lambda rows: 1 / 0, rows + 0.5)
    assert_array_equal(cache(number, rows + 0.5), number(rows + 0.5))


def test_it_resizes_and_carries_on_with_what_its_agents_saw_last():
    seen = []

    def watched(rows):
        seen.append(rows)
        return wavering(rows)

    simulation = mg.Simulation(ma.FromFunction(3, watched, ("history:6", *OWN)).resized(5), seed=0)
    simulation.run(10)
    (policy,), state = simulation.population(), simulation.state
    simulation.run(1)
    for resized in policy, policy.resized(3).resized(7):
        mg.Simulation(resized, state=state).run(1)
    expected, same, grown = seen[-3:]
    assert_array_equal(same, expected)
    assert_array_equal(grown[:3], expected[:3])
    assert_array_equal(grown[3:], [[*expected[0, :6], 0, 0]] * 4)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (np.ones((3, 3)) / 3, r"shape \(3, 2\)"),
        (0.5, r"shape \(3, 2\)"),
        ([[2.0, -1.0]] * 3, "softmax"),
        ([[0.3, 0.3]] * 3, "sum to 1"),
        ([0.5, np.nan, 0.5], "nan"),
        ([0.5, 0.5, 1.5], "1.5"),
    ],
)
def test_what_is_no_probability_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        mg.Simulation(ma.FromFunction(3, lambda rows: given)).run(1)


def test_bad_settings_are_refused_at_once():
    with pytest.raises(TypeError, match="function must"):
        ma.FromFunction(3, 0.5)
    with pytest.raises(ValueError, match="'last_action'"):
        ma.FromFunction(3, wavering, observe="future")


@pytest.mark.slow
def test_a_pytorch_network_is_seated_in_one_line():
    torch = pytest.importorskip("torch")
    network = torch.nn.Sequential(torch.nn.Linear(2, 2, bias=False), torch.nn.Softmax(-1))
    network[0].weight.data = torch.tensor([[0.0, 0.0], [1.0, 2.0]])
    functions = (
        network,
        lambda rows: network(torch.as_tensor(rows)),
        lambda rows: 1 / (1 + np.exp(-rows @ [1, 2])),
    )
    module, closure, plain = (
        mg.Simulation(ma.FromFunction(11, function, OWN), seed=0).record(50).actions
        for function in functions
    )
    assert_array_equal(module, plain)
    assert_array_equal(closure, plain)
