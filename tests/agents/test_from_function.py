"""A function as a cohort. tests/envs/test_observations.py holds what it sees."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minority_agents as ma
import minority_env as mg
from minority_env.envs import row_cache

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


@pytest.mark.parametrize("room", [2**25, 4000])
def test_a_cache_changes_no_game_and_is_bounded(room, monkeypatch):
    monkeypatch.setattr(row_cache, "_MOST_BYTES", room)
    asked = []

    def counted(rows):
        asked.extend(rows)
        return wavering(rows)

    features, different_rows = ("history", "agent_id", *OWN), 7 * (1 + 8 * 2)
    plain, cached = (
        mg.Simulation(policy, seed=0).record(300).actions
        for policy in (
            ma.FromFunction(7, wavering, features),
            ma.FromFunction(7, counted, features, cache=True),
        )
    )
    assert_array_equal(cached, plain)
    assert (len(asked) <= 2 * different_rows + 7 * 7) == (room > 4000)  # checks repeat calls


def test_a_cache_tells_apart_rows_that_differ_in_any_bit_and_asks_about_each_once():
    rng = np.random.default_rng(0)
    values = np.array([0.0, -0.0, 1.0, -1.0, 1 + 2**-23], np.float32)
    cache, asked = row_cache.RowCache(width=5, action_count=6), []

    def ask(rows):
        asked.extend(map(bytes, rows))
        return rows.view(np.uint32).astype(float)

    for count in 1, 1, 2, 700, 3, 9000, 1:
        rows = rng.choice(values, (count, 5))
        assert_array_equal(cache.recall(rows, ask), rows.view(np.uint32))
    assert len(set(asked)) == len(asked) > 5**5 / 2


def every_third(rows, clock):
    clock += 1
    return clock % 3 == 0, clock


def test_each_cohort_has_its_own_hidden_state_and_carries_it_on():
    start = np.arange(3)
    policy = ma.FromFunction(3, every_third, hidden=lambda n: start)
    expected = (start + np.arange(1, 21)[:, None]) % 3 == 0
    simulation = mg.Simulation([policy, policy, policy], seed=0)
    assert_array_equal(simulation.record(10).actions, np.tile(expected[:10], 3))
    carried = simulation.population()[0]
    for _ in range(2):
        assert_array_equal(mg.Simulation(carried).record(10).actions, expected[10:])
    with pytest.raises(ValueError, match="own size"):
        carried.resized(5)
    mg.testing.check_policy(policy, rounds=10)


class Counting:
    calls = 0

    def __call__(self, rows):
        self.calls += 1
        return np.full(len(rows), self.calls // 7 % 2)


def averaging():
    mean = np.zeros(3)

    def function(rows):
        mean[:] = 0.9 * mean + 0.1 * rows[:, 1]
        return (1 + mean) / 2

    return function


def drawing():
    rng = np.random.default_rng(0)
    return lambda rows: rng.random(len(rows))


@pytest.mark.parametrize("make", [Counting, averaging, drawing])
def test_a_function_with_a_state_of_its_own_is_refused(make):
    with pytest.raises(ValueError, match="hidden="):
        mg.Simulation(ma.FromFunction(3, make(), OWN), seed=0).run(8)


@pytest.mark.parametrize("wrap", [np.asarray, lambda memory: {"layers": [(memory,)]}])
def test_a_memory_that_no_seed_decides_is_refused(wrap):
    noise = np.random.default_rng(0)

    def forgetting(rows, memory):
        return np.full(len(rows), 0.5), wrap(noise.random(len(rows)))

    with pytest.raises(ValueError, match="two first memories"):
        mg.Simulation(ma.FromFunction(3, every_third, hidden=lambda n: wrap(noise.random(n))))
    with pytest.raises(ValueError, match="no noise in the memory"):
        mg.Simulation(ma.FromFunction(3, forgetting, hidden=np.zeros)).run(1)


def test_a_memory_may_hold_a_generator_if_that_is_seeded():
    def drawing_from(rows, generator):
        return generator.random(len(rows)), generator

    seeded = ma.FromFunction(3, drawing_from, hidden=lambda n: np.random.default_rng(0))
    mg.testing.check_policy(seeded, rounds=10)
    with pytest.raises(ValueError, match="two first memories"):
        mg.Simulation(ma.FromFunction(3, drawing_from, hidden=lambda n: np.random.default_rng()))


def test_it_resizes_and_carries_on_with_what_its_agents_saw_last():
    seen = []

    def watched(rows):
        seen.append(rows)
        return wavering(rows)

    def next_rows(simulation):
        simulation.run(1)
        return seen[-1]

    simulation = mg.Simulation(ma.FromFunction(3, watched, ("history:6", *OWN)).resized(5), seed=0)
    simulation.run(10)
    (policy,), state = simulation.population(), simulation.state
    expected = next_rows(simulation)
    assert_array_equal(next_rows(mg.Simulation(policy, state=state)), expected)
    grown = next_rows(mg.Simulation(policy.resized(3).resized(7), state=state))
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
    with pytest.raises(TypeError, match="hidden must"):
        ma.FromFunction(3, every_third, hidden=np.zeros(3))
    with pytest.raises(ValueError, match="leave cache out"):
        ma.FromFunction(3, every_third, hidden=np.zeros, cache=True)
    with pytest.raises(TypeError, match=r"\(probabilities, hidden\)"):
        mg.Simulation(ma.FromFunction(3, lambda rows, clock: clock, hidden=np.zeros)).run(1)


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


@pytest.mark.slow
def test_a_module_runs_in_evaluation_mode_and_full_precision_and_is_left_as_it_was():
    torch = pytest.importorskip("torch")
    nn = torch.nn
    torch.manual_seed(0)
    network = nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 2), nn.Dropout(0.5), nn.Softmax(-1))
    policy = ma.FromFunction(1001, network)
    with torch.autocast("cpu"):
        played = mg.Simulation(policy, seed=0).record(30).actions
    assert all(module.training for module in network.modules())
    assert network[0].num_batches_tracked == 0
    network.eval()
    assert_array_equal(mg.Simulation(policy, seed=0).record(30).actions, played)


@pytest.mark.slow
def test_a_recurrent_module_gets_its_hidden_state_as_a_tensor():
    torch = pytest.importorskip("torch")

    class Clock(torch.nn.Module):
        def forward(self, rows, clock):
            return every_third(rows, clock.clone())

    trace = mg.Simulation(ma.FromFunction(1, Clock(), hidden=np.zeros)).record(6)
    assert trace.actions.ravel().tolist() == [0, 0, 1] * 2


@pytest.mark.slow
@pytest.mark.parametrize("spread", ["repeat", "expand"])
def test_a_first_memory_may_be_learned(spread):
    torch = pytest.importorskip("torch")
    learned = torch.nn.Parameter(torch.ones(1))

    def alternating(rows, side):
        return side, 1 - side

    policy = ma.FromFunction(3, alternating, hidden=lambda n: getattr(learned, spread)(n))
    assert mg.Simulation(policy).record(4).actions[:, 0].tolist() == [1, 0, 1, 0]
