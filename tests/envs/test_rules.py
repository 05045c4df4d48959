"""Every environment plays the game that the equations describe, and that the fused loop plays."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import minority_env as mg
from envs.drivers import EVERY, EVERYTHING, MANY_SEATS, Parallel, Single
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning


def test_a_round_solved_by_hand():
    env = mg.parallel_env(3, memory=2, observe=EVERYTHING)
    env.reset(seed=0)
    env.step({"agent_0": 1, "agent_1": 1, "agent_2": 0})
    observations, rewards, *_ = env.step({"agent_0": 1, "agent_1": 0, "agent_2": 0})
    assert rewards == {"agent_0": 1.0, "agent_1": -1.0, "agent_2": -1.0}
    assert [row.tolist() for row in observations.values()] == [
        [-1, 1, 1, 1, -1],
        [-1, 1, -1, -1, 0],
        [-1, 1, -1, -1, 1],
    ]
    assert env.state().tolist() == [-1, 1, 1, -1, -1]
    assert env.statistics().volatility == pytest.approx((1**2 + 0**2) / 2 / 3)


@st.composite
def games(draw):
    """Settings with n and a capacity that fit together."""
    n = draw(st.integers(1, 70))
    capacity = st.integers(0, n - 1)
    return n, {
        "memory": draw(st.integers(1, 9)),
        "capacity": draw(st.none() | capacity if n % 2 else capacity),
        "payoff": draw(st.sampled_from(["sign", "linear"])),
    }


def plain_round(actions, capacity, payoff):
    """The winner and each agent's reward."""
    n, attendance = len(actions), sum(actions)
    capacity = n // 2 if capacity is None else capacity
    winner = int(attendance <= capacity)
    threshold = capacity + 0.5
    stake = 1 if payoff == "sign" else 2 * abs(attendance - threshold) / n
    return winner, [stake if action == winner else -stake for action in actions]


@pytest.mark.slow
@pytest.mark.parametrize("kind", MANY_SEATS)
@given(game=games(), features=st.lists(st.sampled_from(EVERYTHING), unique=True), data=st.data())
def test_any_sequence_of_calls_follows_the_equations(kind, game, features, data):
    n, settings = game
    features = data.draw(st.permutations(sorted({"history", *features})))
    max_cycles, memory = data.draw(st.integers(1, 5)), settings["memory"]
    driver = kind(n, observe=features, max_cycles=max_cycles, **settings)
    space = mg.parallel_env(n, observe=features, **settings).observation_space("agent_0")

    def expect(observations, history, actions, rewards):
        for seat, row in enumerate(observations):
            parts = {
                "history": history,
                "last_action": [actions[seat]],
                "last_reward": [rewards[seat]],
                "agent_id": [-1 + 2 * seat / (n - 1) if n > 1 else 0],
            }
            expected = [value for feature in features for value in parts[feature]]
            assert row.tolist() == pytest.approx(expected, abs=1e-6)
        assert all(row in space for row in observations[[0, -1]])

    played = max_cycles
    for call in data.draw(st.lists(st.sampled_from(["step"] * 4 + ["bad", "reset"]), max_size=12)):
        if call == "reset" or played == max_cycles:
            observations = driver.reset(data.draw(st.none() | st.integers(0, 2**70)))
            first = features.index("history")
            history, played = observations[0, first : first + memory].tolist(), 0
            assert set(history) <= {-1, 1}
            expect(observations, history, [0] * n, [0] * n)
        herds = st.sampled_from([0, 2**n - 1])
        bits = data.draw(st.integers(0, 2**n - 1) | herds)
        actions = [bits >> seat & 1 for seat in range(n)]
        if call == "bad":
            with pytest.raises(ValueError, match="must be 0 or 1"):
                driver.step([data.draw(st.sampled_from([-1, 2, 256, 0.7])), *actions[1:]])
        observations, rewards, info = driver.step(actions)
        winner, expected = plain_round(actions, settings["capacity"], settings["payoff"])
        history, played = [*history[1:], 2 * winner - 1], played + 1
        assert_allclose(rewards, expected, rtol=1e-6)
        expect(observations, history, [2 * action - 1 for action in actions], expected)
        assert bool(info) == (played == max_cycles)


@dataclass(frozen=True)
class Stubborn(mg.Policy):
    """In plain Python: keeps a side that won, and flips a coin otherwise."""

    def spawn(self, game, rng):
        return StubbornCohort(np.full(self.n, -1))


@dataclass
class StubbornCohort:
    kept: np.ndarray

    def act(self, state, rng):
        return np.where(self.kept < 0, rng.integers(2, size=len(self.kept)), self.kept)

    def learn(self, outcome, actions):
        self.kept = np.where(actions == outcome.winner, actions, -1)


BACKGROUND = Classical(70), QLearning(0), Stubborn(4), DiverseBias(9, draws=15), QLearning(65)
VARIANTS = (
    {},
    {"payoff": "linear", "memory": 5},
    {"history": "random"},
    {"capacity": 90, "payoff": "linear", "history": "random", "memory": 1},
)


@pytest.mark.slow
@pytest.mark.parametrize("settings", VARIANTS, ids=str)
@pytest.mark.parametrize("kind", EVERY)
def test_an_env_plays_exactly_the_fused_loop_of_its_seed(kind, settings):
    seats, rounds = 1 if kind is Single else 5, 200
    population = [CoinFlip(seats), *BACKGROUND]
    simulation = mg.Simulation(population, seed=7, **settings)
    trace = simulation.record(rounds)
    driver = kind(simulation.game.n, background=BACKGROUND, **settings)
    observations = driver.reset(seed=7)
    for state, actions, expected in zip(trace.state, trace.actions, trace.rewards, strict=True):
        assert int("".join("01"[int(bit > 0)] for bit in observations[-1]), 2) == state
        observations, rewards, _ = driver.step(actions[:seats])
        assert_array_equal(rewards, expected[:seats].astype(rewards.dtype))
    assert_array_equal(driver.cohorts()[0].scores, simulation.cohorts[1].scores)
    assert_array_equal(driver.cohorts()[-1].q_values, simulation.cohorts[-1].q_values)
    statistics = mg.Simulation(population, seed=7, **settings).run(rounds)
    assert_equal(driver.statistics().as_dict(), statistics.as_dict())


@pytest.mark.parametrize("kind", EVERY)
def test_episodes_with_a_kept_background_are_one_run_split(kind):
    background = Classical(20), QLearning(20)
    recorded, measured = (mg.Simulation([CoinFlip(1), *background], seed=3) for _ in range(2))
    driver = kind(41, background=background, max_cycles=30)
    for seed in 3, None, None:
        driver.reset(seed)
        *_, (_, _, info) = (driver.step(row[:1]) for row in recorded.record(30).actions)
        statistics = measured.run(30)
        for name in "waste", "volatility", "variance", "mean_attendance":
            assert info[name] == getattr(statistics, name)
    assert_array_equal(driver.cohorts()[1].q_values, recorded.cohorts[2].q_values)


def test_the_state_holds_every_seat_and_forgets_them_at_a_reset():
    trace = mg.Simulation([CoinFlip(3), *BACKGROUND], seed=1).record(2)
    driver = Parallel(151, background=BACKGROUND)
    driver.reset(seed=1)
    observations, *_ = driver.step(trace.actions[0, :3])
    assert_array_equal(driver.env.state(), [*observations[0], *(2 * trace.actions[0] - 1)])
    assert driver.env.state() in driver.env.state_space
    driver.reset()
    assert_array_equal(driver.env.state(), [*observations[0], *[0] * 151])


@pytest.mark.parametrize("kind", MANY_SEATS[2:])
def test_a_herd_of_many_agents_is_counted_exactly(kind):
    n = 100_001
    driver = kind(n, payoff="linear", observe="last_reward")
    driver.reset(seed=0)
    observations, rewards, _ = driver.step(np.ones(n, np.int8))
    assert (observations == -1).all()
    assert (rewards == -1).all()
    assert driver.statistics().volatility == 50_001**2 / n
