import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minority_env as mg
from minority_agents import Classical, CoinFlip, DiverseBias, QLearning, mixed_population

NAN = float("nan")
THREE = Classical(3)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: mg.Simulation(Classical(300)), ValueError, "odd number of agents, or set a capac"),
        (lambda: mg.Simulation([]), ValueError, "number of agents"),
        (lambda: mg.Simulation(Classical), TypeError, "list of policies"),
        (lambda: mg.Simulation(301), TypeError, "list of policies"),
        (lambda: mg.Simulation(THREE, memory=0), ValueError, "memory must be from 1 to 20"),
        (lambda: mg.Simulation(THREE, memory=2.5), TypeError, "memory must be an integer"),
        (lambda: mg.Simulation(THREE, capacity=3), ValueError, "capacity must be from 0 to 2"),
        (lambda: mg.Simulation(THREE, payoff="square"), ValueError, "'sign' or 'linear'"),
        (lambda: mg.Simulation(THREE, history=None), ValueError, "'real' or 'random'"),
        (lambda: mg.Simulation(THREE, seed=-1), ValueError, "seed must be at least 0"),
        (lambda: mg.Simulation(THREE, seed=0.5), TypeError, "seed must be an integer"),
        (lambda: mg.Simulation(THREE, memroy=3), TypeError, "memroy"),
        (lambda: mg.Simulation(Classical(3, impact=1)), ValueError, "payoff='linear'"),
        (lambda: mg.Simulation(QLearning(10**6 + 1), memory=20), ValueError, "GB of memory"),
        (lambda: mg.Simulation(Classical(10**6 + 1, 10**6)), ValueError, "GB of memory"),
        (lambda: Classical(-1), ValueError, "Classical's n must be from 0"),
        (lambda: Classical(10**9), ValueError, "to 100,000,000"),
        (lambda: CoinFlip(True), TypeError, "must be an integer"),
        (lambda: Classical(3, strategies=0), ValueError, "strategies must be from 1"),
        (lambda: Classical(3, inverse_temperature=-1), ValueError, "inverse_temperature"),
        (lambda: QLearning(3, alpha=0), ValueError, r"alpha must be in \(0, 1\]"),
        (lambda: QLearning(3, gamma=1), ValueError, r"gamma must be in \[0, 1\)"),
        (lambda: QLearning(3, epsilon=NAN), ValueError, "epsilon must be in .* not nan"),
        (lambda: QLearning(3, epsilon="0.1"), TypeError, "epsilon must be a number"),
        (lambda: QLearning(3, alpha=[0.1, NAN, 0.1]), ValueError, "not nan"),
        (lambda: QLearning(3, alpha=[0.1, 0.1]), ValueError, "one for each of the 3 agents"),
        (lambda: QLearning(3, epsilon=0.1, temperature=1), ValueError, "leave one as None"),
        (lambda: DiverseBias(3), ValueError, "either draws or diversity"),
        (lambda: DiverseBias(3, draws=1, diversity=1), ValueError, "3 draws, not 1"),
        (lambda: DiverseBias(3, draws=2**40 + 1), ValueError, "draws must be from 0"),
        (lambda: DiverseBias(3, diversity=NAN), ValueError, "diversity"),
        (lambda: mixed_population(301, 1.1), ValueError, "f_c"),
        (lambda: mg.policy_class("nobody"), ValueError, "use one of classical, coin-flip"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize(
    ("method", "rounds", "error"),
    [("run", -1, ValueError), ("run", 1.5, TypeError), ("record", 10**14, ValueError)],
)
def test_a_refused_run_changes_nothing(method, rounds, error):
    sim, twin = mg.Simulation(THREE, seed=0), mg.Simulation(THREE, seed=0)
    with pytest.raises(error, match="rounds"):
        getattr(sim, method)(rounds)
    assert sim.record(50).actions.tolist() == twin.record(50).actions.tolist()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_sizes_past_a_cap_on_memory_are_refused():
    script = """
        import resource, psutil, minority_env as mg, minority_agents as agents
        sim = mg.Simulation(agents.QLearning(301))
        sim.record(1)
        cap = psutil.Process().memory_info().vms + 200_000_000
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        for make in lambda: sim.record(2**21), lambda: mg.Simulation(agents.QLearning(2**22 + 1)):
            try:
                make()
            except ValueError as error:
                print(error)
    """
    printed = subprocess.check_output([sys.executable, "-c", textwrap.dedent(script)], text=True)
    assert ["memory" in line for line in printed.splitlines()] == [True, True]


anything = st.one_of(
    st.integers(-2, 6),
    st.floats(),
    st.sampled_from(
        [None, True, "", "linear", 10**30, 10**400, 1e-320, 1j, [], [0.5] * 5, [[1], 2]]
    ),
    st.sampled_from([np.float32(0.5), np.uint8(3), np.array(0.5), np.full(5, 0.5)]),
)
FIELDS = {
    Classical: ["n", "strategies", "inverse_temperature", "impact"],
    QLearning: ["n", "alpha", "gamma", "epsilon", "temperature"],
    DiverseBias: ["n", "strategies", "draws", "diversity"],
}
GAME = ["memory", "capacity", "payoff", "history", "seed"]


@pytest.mark.slow
@settings(max_examples=400)
@given(st.data(), st.sampled_from(list(FIELDS)), anything)
def test_any_setting_gives_a_sound_game_or_an_error_that_names_it(data, cls, value):
    name = data.draw(st.sampled_from(FIELDS[cls] + GAME))
    own, game = {"n": 5}, {"capacity": 2, "payoff": "linear"}
    if cls is DiverseBias and name != "diversity":
        own["draws"] = 3
    (game if name in GAME else own)[name] = value
    try:
        sim = mg.Simulation([cls(**own), CoinFlip(4)], **game)
    except (ValueError, TypeError) as error:
        complaint = str(error)
    else:
        stats = sim.run(50)
        assert 0 <= stats.variance <= stats.volatility <= sim.game.n
        assert np.isfinite(
            getattr(sim.cohorts[0], "q_values" if cls is QLearning else "scores")
        ).all()
        return
    assert name in complaint
