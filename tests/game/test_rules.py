"""Games small enough to solve by hand, and the statistics of recorded ones."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minority_env as mg
from learners import call_compiled, scripted
from minority_agents import Classical, CoinFlip, QLearning
from minority_env._jit.native import call
from minority_env.game import columns


def test_the_minority_wins_and_the_winner_enters_the_lowest_bit():
    sim = mg.Simulation(scripted([0, 1, 1], [0, 0, 1], [0, 0, 0], [1, 1, 1]), seed=0)
    trace = sim.record(4)
    assert trace.attendance.tolist() == [2, 1, 0, 3]
    assert trace.winner.tolist() == [0, 1, 1, 0]
    assert trace.rewards.tolist() == [[1, -1, -1], [-1, -1, 1], [-1, -1, -1], [-1, -1, -1]]
    assert (trace.state[3], sim.state) == (0b011, 0b110)


def test_the_linear_payoff_is_minus_a_times_the_sum_over_n():
    trace = mg.Simulation(scripted([0, 1, 1, 1, 1], [0, 0, 0, 1, 1]), payoff="linear").record(2)
    assert trace.rewards.tolist() == [[0.6, -0.6, -0.6, -0.6, -0.6], [-0.2, -0.2, -0.2, 0.2, 0.2]]


def test_a_bar_is_worth_going_to_up_to_its_capacity():
    moves = scripted([1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1])
    assert mg.Simulation(moves, capacity=3).record(3).winner.tolist() == [1, 1, 0]
    linear = mg.Simulation(moves, capacity=3, payoff="linear").record(3)
    assert linear.payoff.tolist() == [0.75, 0.25, -0.25]


def test_a_lone_agent_always_loses():
    assert mg.Simulation(QLearning(1)).run(100).cohort_reward.tolist() == [-1]


def test_statistics_of_two_rounds():
    stats = mg.Simulation([scripted([1, 1], [0, 0]), scripted([0, 0, 0], [1, 1, 1])]).run(2)
    assert stats.mean_attendance == 2.5
    assert stats.volatility == (0**2 + 1**2) / 2 / 5
    assert stats.variance == 0.25 / 5
    assert stats.cohort_volatility.tolist() == [1 / 2, 2.25 / 3]
    assert stats.correlation.tolist() == [[1, -1], [-1, 1]]
    assert stats.cohort_reward.tolist() == [1, -1]


@given(
    sizes=st.lists(st.integers(1, 70), min_size=3, max_size=3),
    rounds=st.integers(40, 700),
    payoff=st.sampled_from(["sign", "linear"]),
    share=st.sampled_from([0.3, 0.5]),
)
def test_streaming_statistics_equal_those_of_the_trace(sizes, rounds, payoff, share):
    n, population = sum(sizes), [Classical(sizes[0]), QLearning(sizes[1]), CoinFlip(sizes[2])]
    settings = {"seed": 0, "memory": 2, "payoff": payoff, "capacity": int(share * n)}
    sim, twin = mg.Simulation(population, **settings), mg.Simulation(population, **settings)
    sim.run(77)
    twin.record(77)
    stats, trace = sim.run(rounds), twin.record(rounds)

    parts = np.array([trace.actions[:, seats].sum(axis=1) for seats in sim.seats])
    assert (trace.cohort_attendance == parts.T).all()
    visits = np.bincount(trace.state, minlength=4)

    def predictability(values):
        groups = [x for state in range(4) if len(x := values[trace.state == state]) > 1]
        squared_means = [x.mean() ** 2 - x.var(ddof=1) / len(x) for x in groups]
        return np.average(squared_means, weights=list(map(len, groups)))

    with np.errstate(invalid="ignore", divide="ignore"):
        expected = {
            "rounds": rounds,
            "mean_attendance": trace.attendance.mean(),
            "volatility": np.mean((trace.attendance - sim.game.capacity) ** 2) / n,
            "waste": np.mean((trace.attendance - sim.game.capacity - 0.5) ** 2) / n,
            "winner_predictability": predictability(2 * trace.winner - 1),
            "variance": trace.attendance.var() / n,
            "predictability": predictability(trace.attendance - sim.game.capacity - 0.5) / n,
            "cohort_attendance": parts.mean(axis=1),
            "cohort_volatility": parts.var(axis=1) / sizes,
            "cohort_reward": [trace.rewards[:, seats].mean() for seats in sim.seats],
            "correlation": np.corrcoef(parts),
            "state_probability": visits / rounds,
            "win_probability": np.bincount(trace.state, trace.winner, minlength=4) / visits,
        }
    assert expected.keys() == stats.as_dict().keys()
    for name, value in stats.as_dict().items():
        np.testing.assert_allclose(value, expected[name], rtol=1e-10, atol=1e-12, err_msg=name)


def test_what_has_nothing_to_average_is_nan():
    sim = mg.Simulation([Classical(0), CoinFlip(3)], seed=0)
    stats = sim.run(50)
    assert np.isnan(stats.cohort_volatility).tolist() == [True, False]
    assert np.isnan(stats.cohort_reward).tolist() == [True, False]
    assert np.isnan(stats.correlation).tolist() == [[True, True], [True, False]]
    nothing = sim.run(0).as_dict()
    assert nothing.pop("rounds") == 0
    assert all(np.isnan(value).all() for value in nothing.values())


@pytest.mark.slow
def test_statistics_stay_exact_past_two_to_the_31_rounds_of_a_million_strong_herd():
    def add_rounds(log, function, handle, n, rounds):
        """A million agents who all but one pick side 1, then all but two."""
        now = np.zeros(columns.COHORT_ATTENDANCES + 1, np.int64)
        now[columns.CAPACITY] = n // 2
        for played in range(rounds):
            now[columns.ATTENDANCE] = now[columns.COHORT_ATTENDANCES] = n - 1 - played % 2
            if log.add(now, now) or played == rounds - 1:
                call(function, handle, 0)

    # Start from the sums of two rounds times 2**30, then add enough to overflow a single word.
    n, added = 1_000_001, 40_000_000
    match, rounds = mg.Simulation(CoinFlip(n), payoff="linear").match, 2**31 + added
    tally, summing = match.tally, match.wiring.board.referee.sum_log
    call_compiled(add_rounds, tally.log, *summing, n, 2)
    for sums in tally.by_state, tally.by_cohort:
        sums[1], sums[0] = sums[0] // 4, sums[0] % 4 * 2**30
    call_compiled(add_rounds, tally.log, *summing, n, added)
    stats = match.statistics()
    assert (stats + stats + stats).variance == 0.25 / n
    assert stats.rounds == rounds
    assert stats.mean_attendance == n - 1.5
    assert stats.volatility == float(Fraction(500_000**2 + 499_999**2, 2 * n))
    assert stats.variance == 0.25 / n
    assert math.isclose(stats.cohort_volatility[0], 0.25 / n, rel_tol=1e-15)
    reward = -Fraction((n - 2) ** 2 + (n - 4) ** 2, 2 * n**2)
    assert math.isclose(stats.cohort_reward[0], reward, rel_tol=1e-15)


def test_a_million_agents_in_a_herd():
    n = 1_000_001
    stats = mg.Simulation(scripted(np.ones(n), np.zeros(n))).run(300)
    assert stats.variance == n / 4
    assert stats.cohort_volatility[0] == pytest.approx(n / 4, rel=1e-15)
    assert stats.cohort_reward[0] == -1


@pytest.mark.parametrize("rules", [{}, {"resources": 3}])
@pytest.mark.parametrize("actions", [[0.3, 0.5, 0.9], [0, 1, np.nan], [0, 1, 3], [-1, 0, 1]])
def test_an_outcome_refuses_an_array_with_an_action_that_the_game_lacks(rules, actions):
    sim = mg.Simulation(CoinFlip(3), seed=0, **rules)
    sim.run(1)
    outcome = sim.match.wiring.office.desk(0).outcome(sim.match.recent.now, 0, 0, False)
    assert outcome.reward(np.array([0, 1])).tolist() == list(outcome.rewards[:2])
    with pytest.raises(IndexError, match="does not have"):
        outcome.reward(np.array(actions))


@pytest.mark.parametrize(
    ("rules", "name"),
    [
        ({}, "two-sided"),
        ({"watch": mg.Graph.ring(5)}, "two-sided"),
        ({"abstain": True}, "resources"),
        ({"resources": 3}, "resources"),
        ({"graph": mg.Graph.ring(5), "resources": 3}, "graph"),
    ],
)
def test_a_game_has_one_kind(rules, name):
    assert mg.Game(5, **rules).kind.name == name
