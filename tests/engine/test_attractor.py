import copy
import math
import threading
from concurrent.futures import CancelledError
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minority_env as mg
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning
from minority_env.engine import interrupts


def plain_attractor(sim, rounds):
    """(transient, attendances on the cycle) from the rules in NumPy, remembering every state."""
    game, state = sim.game, sim.state
    cohorts = [cohort for cohort in sim.cohorts if cohort.n]
    tables = np.concatenate([cohort.strategies for cohort in cohorts]).astype(int)
    scores = np.concatenate([np.rint(cohort.scores * game.points_per_reward) for cohort in cohorts])
    k, seen, attendances = [0] * game.states, {}, []
    while (*k, state) not in seen:
        if len(seen) == rounds:
            return None
        seen[*k, state] = len(seen)
        attendance = int(tables[np.arange(game.n), scores.argmax(axis=1), state].sum())
        winner = int(attendance <= game.capacity)
        points = 2 * (game.threshold - attendance) if game.payoff == "linear" else 2 * winner - 1
        scores += points * (2 * tables[..., state] - 1)
        k[state] += points
        state = (2 * state + winner) % game.states
        attendances.append(attendance)
    return seen[*k, state], attendances[seen[*k, state] :]


def assert_as_plain(sim, rounds=1500):
    expected = plain_attractor(sim, rounds)
    # A period may be noticed as much as ten periods late.
    attractor = mg.find_attractor(sim, max_rounds=12 * rounds)
    if expected is None:
        assert not attractor.found or attractor.transient + attractor.period > rounds
        return attractor
    transient, attendances = expected
    assert (attractor.transient, attractor.period) == (transient, len(attendances))
    assert attractor.cycle.attendance.tolist() == attendances
    assert attractor.variance == pytest.approx(np.var(attendances) / sim.game.n, abs=1e-14)
    return attractor


@pytest.mark.slow
@settings(max_examples=100)
@given(
    sizes=st.lists(st.sampled_from([0, 2, 6, 64, 130]), max_size=2),
    odd=st.sampled_from([1, 15, 63, 127, 301]),
    draws=st.sampled_from([1, 3, 127, 4095, 2**16 - 1]),
    memory=st.sampled_from([1, 1, 2, 3, 4, 7]),
    payoff=st.sampled_from(["sign", "linear"]),
    share=st.sampled_from([None, None, 0.55]),
    played=st.sampled_from([0, 0, 5]),
    seed=st.integers(0, 2**32),
)
def test_agrees_with_a_plain_search(sizes, odd, draws, memory, payoff, share, played, seed):
    population = [DiverseBias(n, draws=draws) for n in [*sizes, odd]]
    capacity = share and int(share * (sum(sizes) + odd))
    sim = mg.Simulation(population, memory=memory, payoff=payoff, capacity=capacity, seed=seed)
    sim.run(played)
    assert_as_plain(sim)


@pytest.mark.slow
@pytest.mark.parametrize(("memory", "payoff"), [(3, "sign"), (2, "linear")])
def test_finds_periods_far_longer_than_four(memory, payoff):
    population = DiverseBias(127, draws=1023)
    sims = [
        mg.Simulation(population, memory=memory, payoff=payoff, seed=seed) for seed in range(12)
    ]
    assert max(assert_as_plain(sim).period or 0 for sim in sims) > 4 * 2**memory


@dataclass(frozen=True)
class Chaser(mg.Policy):
    """Plain Python agents who choose side 1 in a state while its k is above a set level."""

    levels: tuple[int, ...] = ()

    def spawn(self, game, rng):
        return Chasers(self.n, -np.array(self.levels))

    def why_no_attractor(self, game):
        return None


@dataclass
class Chasers:
    n: int
    lead: np.ndarray

    def act(self, state, rng):
        return np.full(self.n, self.lead[state] > 0)

    def learn(self, outcome, actions):
        self.lead[outcome.state] += outcome.points


def test_a_game_solved_by_hand():
    # In state 1 the agent stays away 51 times, and side 1 wins each. The attendance and the history
    # repeat all that while, but k does not. The cycle begins with the last of those rounds.
    sims = (mg.Simulation(Chaser(1, levels=(-1, 50)), memory=1, seed=seed) for seed in range(99))
    attractor = mg.find_attractor(next(sim for sim in sims if sim.state == 1))
    assert (attractor.transient, attractor.period, attractor.variance) == (50, 4, 0.25)
    assert attractor.cycle.state.tolist() == [1, 1, 0, 0]
    assert attractor.cycle.actions.tolist() == [[0], [1], [1], [0]]
    assert attractor.as_dict() == {"variance": 0.25, "period": 4, "transient": 50, "found": True}


@pytest.mark.parametrize("seed", range(5))
def test_leaves_the_simulation_at_the_start_of_the_cycle_without_overshooting(seed):
    sim = mg.Simulation(DiverseBias(127, draws=2**27 - 1), memory=1, seed=seed)
    replay = copy.copy(sim)
    attractor = mg.find_attractor(sim)
    assert sim.rounds <= 1.125 * attractor.transient + 12 * attractor.period
    replay.run(attractor.transient)
    np.testing.assert_array_equal(sim.cohorts[0].scores, replay.cohorts[0].scores)
    np.testing.assert_array_equal(sim.record(attractor.period).actions, attractor.cycle.actions)
    again = mg.find_attractor(sim, actions=False)
    assert (again.transient, again.variance) == (0, attractor.variance)
    assert again.cycle.actions.shape == (attractor.period, 0)


def test_the_default_cap_suffices_at_the_largest_draw_count():
    sims = [mg.Simulation(DiverseBias(127, draws=2**40 - 1), memory=1, seed=s) for s in range(8)]
    transients = [mg.find_attractor(sim).transient for sim in sims]
    assert np.mean(transients) > math.sqrt(2**40 / 127)


def test_endless_drift_is_not_found():
    # A lone agent with one table always loses, so k only grows.
    sim = mg.Simulation(Classical(1, strategies=1), memory=1, seed=0)
    attractor = mg.find_attractor(sim, max_rounds=1000)
    assert (attractor.found, sim.rounds) == (False, 1000)
    assert math.isnan(attractor.variance)
    assert attractor.period is attractor.transient is attractor.cycle is None
    assert np.isnan([attractor.as_dict()[name] for name in ("period", "transient")]).all()


@pytest.mark.slow
def test_small_populations_drift_in_the_same_games_as_in_a_plain_search():
    sims = [mg.Simulation(DiverseBias(3, draws=1023), memory=1, seed=seed) for seed in range(20)]
    assert {assert_as_plain(sim, rounds=500).found for sim in sims} == {True, False}


@pytest.mark.parametrize(
    ("population", "game", "reason"),
    [
        ([DiverseBias(10, draws=3), QLearning(1)], {}, "QLearning"),
        (CoinFlip(11), {}, "CoinFlip"),
        (Classical(11), {}, "ties"),
        (DiverseBias(11, draws=4), {}, "even draw count"),
        (DiverseBias(11, 3, draws=3), {}, "strategies=2"),
        (DiverseBias(11, draws=3), {"history": "random"}, "random history"),
    ],
)
def test_refuses_a_game_that_is_not_deterministic(population, game, reason):
    sim = mg.Simulation(population, **game)
    with pytest.raises(ValueError, match=reason):
        mg.find_attractor(sim)
    assert sim.rounds == 0


def test_an_empty_cohort_of_learners_does_not_count():
    sim = mg.Simulation([DiverseBias(127, draws=127), QLearning(0)], memory=1, seed=0)
    assert mg.find_attractor(sim).found


@pytest.mark.parametrize(
    ("max_rounds", "error"), [(-1, ValueError), (1e6, TypeError), (True, TypeError)]
)
def test_refuses_a_bad_cap(max_rounds, error):
    with pytest.raises(error, match="max_rounds"):
        mg.find_attractor(mg.Simulation(DiverseBias(11, draws=3)), max_rounds=max_rounds)


def test_refuses_a_policy_in_place_of_a_simulation():
    with pytest.raises(TypeError, match="takes a Simulation"):
        mg.find_attractor(DiverseBias(11, draws=3))


def test_a_long_search_can_be_stopped():
    sim, stop = mg.Simulation(Classical(1, strategies=1)), threading.Event()
    threading.Timer(0.05, stop.set).start()
    with interrupts.stop_when(stop), pytest.raises(CancelledError):
        mg.find_attractor(sim, max_rounds=10**9)
