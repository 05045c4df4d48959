import copy
import math
import pickle
import signal
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minority_env as mg
from learners import Leaner, Plays, leaners
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning, mixed_population
from minority_env.engine import interrupts
from minority_env.engine.match import reseed

POPULATION = [Classical(70), QLearning(65), DiverseBias(9, draws=7), CoinFlip(3)]


def assert_same_future(sim, twin):
    for ours, theirs in zip(sim.record(300), twin.record(300), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@given(st.lists(st.tuples(st.sampled_from(["run", "record"]), st.integers(0, 3000)), max_size=4))
def test_split_runs_play_the_same_game(steps):
    split, whole = mg.Simulation(POPULATION, seed=5), mg.Simulation(POPULATION, seed=5)
    for method, rounds in steps:
        getattr(split, method)(rounds)
    whole.run(sum(rounds for _, rounds in steps))
    assert split.rounds == whole.rounds == sum(rounds for _, rounds in steps)
    np.testing.assert_array_equal(split.cohorts[1].q_values, whole.cohorts[1].q_values)
    assert_same_future(split, whole)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda sim: pickle.loads(pickle.dumps(sim))]
)
def test_a_copy_made_in_mid_run_plays_on_by_itself(duplicate):
    sim = mg.Simulation(POPULATION, history="random")
    sim.run(1001)
    assert_same_future(sim, duplicate(sim))


def test_a_copy_whose_arrays_arrive_read_only_plays_on():
    sim, buffers = mg.Simulation(POPULATION), []
    data = pickle.dumps(sim, protocol=5, buffer_callback=buffers.append)
    assert_same_future(sim, pickle.loads(data, buffers=[bytes(part.raw()) for part in buffers]))


@pytest.mark.parametrize("seed", [None, 2**100, np.int64(3), np.random.SeedSequence(1).spawn(2)[1]])
def test_the_seed_repeats_the_game(seed):
    sim = mg.Simulation(POPULATION, seed=seed)
    assert_same_future(sim, mg.Simulation(POPULATION, seed=sim.seed))


def test_other_seeds_and_other_cohorts_draw_differently():
    first, second, third = (
        mg.Simulation([CoinFlip(64), CoinFlip(64), CoinFlip(1)], seed=seed).record(1).actions[0]
        for seed in (0, 1, None)
    )
    halves = [
        half.tobytes() for game in (first, second, third) for half in game[:128].reshape(2, -1)
    ]
    assert len(set(halves)) == 6


def test_a_seed_gives_the_same_game_in_every_release():
    # Stored sweeps are resumed by replaying their runs, so a change here breaks users' stores.
    attendance = mg.Simulation(mixed_population(301, 0.85), seed=0).record(50_000).attendance
    assert attendance[-6:].tolist() == [189, 147, 155, 183, 131, 113]


@pytest.mark.slow
def test_threads_play_as_one_thread_does():
    def volatility(seed):
        return mg.Simulation(POPULATION, seed=seed).run(200_000).volatility

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(volatility, range(8))) == list(map(volatility, range(8)))


@pytest.mark.parametrize("meddle", [lambda sim: sim.run(1), copy.deepcopy])
def test_a_running_simulation_refuses_another_run_or_a_copy(meddle):
    class Reenters(Leaner):
        def learn(self, outcome, actions):
            meddle(sim)

    sim = mg.Simulation(leaners(3, Reenters))
    with pytest.raises(RuntimeError, match="running"):
        sim.run(1)


def test_cohorts_show_their_tables():
    sim = mg.Simulation([Classical(70, 3), QLearning(501)], memory=4, seed=0)
    classical, learners = sim.cohorts
    assert classical.strategies.shape == (70, 3, 16)
    assert abs(classical.strategies.mean() - 0.5) < 5 * 0.5 / math.sqrt(70 * 3 * 16)
    assert classical.scores.tolist() == [[0, 0, 0]] * 70
    values = learners.q_values
    assert values.shape == (501, 16, 2)
    assert np.abs(values).max() <= 0.005
    assert abs((values**2).mean() / 0.005**2 - 1 / 3) < 5 * math.sqrt(4 / 45 / values.size)


def test_progress_is_shown_only_on_request(capsys):
    sim = mg.Simulation(POPULATION)
    sim.run(1000)
    assert capsys.readouterr() == ("", "")
    sim.run(1000, progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_trace_without_actions_has_no_rewards():
    trace = mg.Simulation(POPULATION).record(5, actions=False)
    assert (trace.actions.shape, trace.cohort_attendance.shape) == ((5, 0), (5, 4))


@pytest.mark.slow
@pytest.mark.parametrize("extra", [CoinFlip(2), leaners(2, Leaner)], ids=["compiled", "python"])
def test_ctrl_c_leaves_a_simulation_that_plays_on(extra):
    sim, twin = (mg.Simulation([*POPULATION, extra], seed=0) for _ in range(2))
    sim.run(1)
    main = threading.main_thread().ident
    threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        sim.run(10**15)
    twin.run(sim.rounds)
    assert_same_future(sim, twin)


def test_ctrl_c_in_the_middle_of_a_python_round_waits_for_its_end():
    class Interrupts(Leaner):
        def learn(self, outcome, actions):
            signal.raise_signal(signal.SIGINT)

    sim = mg.Simulation([Plays(2, leaners(2, Interrupts).make), QLearning(3)], seed=0)
    before = sim.cohorts[1].q_values
    with pytest.raises(KeyboardInterrupt):
        sim.run(100)
    assert sim.rounds == 1
    assert (sim.cohorts[1].q_values != before).sum() == 3


def test_an_event_stops_a_run():
    event, sim = threading.Event(), mg.Simulation(POPULATION)
    threading.Timer(0.1, event.set).start()
    with interrupts.stop_when(event), pytest.raises(CancelledError):
        sim.run(10**15)
    assert sim.run(10).rounds == 10


def test_track_gives_the_statistics_of_each_window():
    sim, twin = (mg.Simulation(POPULATION, seed=0) for _ in range(2))
    sim.run(7)
    twin.run(7)
    tracked = sim.track(250, every=100)
    assert tracked["round"].values.tolist() == [107, 207, 257]
    assert tracked.correlation.dims == ("round", "cohort", "other_cohort")
    for window, rounds in enumerate([100, 100, 50]):
        for name, value in twin.run(rounds).as_dict().items():
            np.testing.assert_array_equal(tracked[name][window], value, name)


def test_two_stretches_add_up_to_the_whole():
    sim, twin = (mg.Simulation(POPULATION, seed=0) for _ in range(2))
    np.testing.assert_equal((sim.run(70) + sim.run(230)).as_dict(), twin.run(300).as_dict())


def test_a_copy_keeps_the_pay_that_is_due_and_its_place_in_a_schedule():
    sim = mg.Simulation(POPULATION, seed=0, delay=5, capacity=mg.Schedule([3, 9, 20]))
    sim.run(13)
    twin = pickle.loads(pickle.dumps(sim))
    assert np.array_equal(twin.record(20).rewards, sim.record(20).rewards)


def test_progress_survives_a_missing_standard_error(monkeypatch):
    monkeypatch.setattr("sys.stderr", None)
    assert mg.Simulation(POPULATION).run(10, progress=True).rounds == 10


@pytest.mark.parametrize("extra", [CoinFlip(2), leaners(2, Leaner)], ids=["compiled", "python"])
def test_a_reseeded_match_is_the_one_that_its_seed_makes(extra):
    settings = {"history": "random", "delay": 2}
    sim = mg.Simulation([Classical(0), *POPULATION, extra], seed=0, **settings)
    sim.run(77)
    former, values = sim.cohorts[2], sim.cohorts[2].q_values
    reseed([sim.match], [1])
    assert_same_future(sim, mg.Simulation(sim.policies, seed=1, **settings))
    assert np.array_equal(former.q_values, values)


@pytest.mark.parametrize("name", ["capacity", "payoff", "memory", "delay", "state", "n", "graph"])
def test_a_setting_cannot_be_assigned(name):
    with pytest.raises(AttributeError, match=f"{name} is fixed"):
        setattr(mg.Simulation(QLearning(9)), name, 3)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"delay": 2, "payoff": "linear"}])
def test_a_long_run_in_a_loop_of_its_own_plays_the_same_game(settings):
    sim = mg.Simulation(mixed_population(51, 0.5), seed=0, **settings)
    sim.run(1_000_000)
    by_address = copy.deepcopy(sim)
    trace, stats = by_address.record(500), sim.run(500)
    assert sim.match.wiring.inlined is not None
    assert by_address.match.wiring.inlined is None
    assert stats.cohort_attendance.tolist() == trace.cohort_attendance.mean(axis=0).tolist()
    assert (sim.cohorts[1].q_values == by_address.cohorts[1].q_values).all()
    assert (sim.record(50).actions == by_address.record(50).actions).all()
