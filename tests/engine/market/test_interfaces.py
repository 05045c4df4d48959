"""A market through each interface, and what it refuses."""

import pickle
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minority_agents as ma
import minority_env as mg
from learners import Plays
from minority_env import analysis, theory
from minority_env.testing import Interpreted, check_policy

LINEAR = {"market": mg.Market(), "payoff": "linear"}
WEALTHY = ma.WithWealth(ma.Classical(9))


class Staker(NamedTuple):
    """Always buys, and stakes the next row of `script`."""

    script: np.ndarray
    stakes: np.ndarray
    turn: np.ndarray

    def act(self, state, rng):
        self.stakes[:] = self.script[self.turn[0]]
        return np.ones(3, np.int8)

    def learn(self, outcome, actions):
        self.turn[0] += 1


@mg.compiled
class CompiledStaker(Staker):
    pass


def stakers(cls, *script):
    script = np.array(script, float)
    return Plays(3, lambda n, game: cls(script, script[0].copy(), np.zeros(1, np.int64)))


@pytest.mark.parametrize("cls", [Staker, CompiledStaker])
@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_bad_stake_names_the_policy_and_its_round_is_not_played(cls, bad):
    sim = mg.Simulation(stakers(cls, [1, 2, 0.5], [1, bad, 1]), **LINEAR)
    assert sim.record(1).volume.tolist() == [3.5]
    with pytest.raises(ValueError, match=f"Plays.*agent 1 stakes {float(bad)}"):
        sim.run(5)
    assert sim.rounds == 1
    sim.cohorts[0].script[1] = 2
    trace = sim.record(1)
    assert (trace.volume.tolist(), trace.log_price.tolist()) == ([6], [2])


@pytest.mark.parametrize("cls", [Staker, CompiledStaker])
def test_too_few_stakes_are_refused(cls):
    with pytest.raises(ValueError, match="each of the 3 agents, not 2 stakes"):
        mg.Simulation(stakers(cls, [1, 2]), **LINEAR).run(1)


def test_stakes_that_compiled_code_cannot_read_are_refused():
    @mg.compiled
    class Hidden(NamedTuple):
        actions: np.ndarray

        @property
        def stakes(self):
            return np.full(3, 2.0)

        def act(self, state, rng):
            return self.actions

        def learn(self, outcome, actions):
            pass

    with pytest.raises(mg.CompilationError, match="stakes must be a field"):
        mg.Simulation(Plays(3, lambda n, game: Hidden(np.ones(3))), **LINEAR)


@pytest.mark.parametrize("wrap", [lambda policy: policy, ma.Frozen])
def test_an_error_in_a_property_for_the_stakes_reaches_the_user(wrap):
    class Careless:
        @property
        def stakes(self):
            return self.captial

        def act(self, state, rng):
            return np.ones(3)

        def learn(self, outcome, actions):
            pass

    with pytest.raises(AttributeError, match="captial"):
        mg.Simulation(wrap(Plays(3, lambda n, game: Careless())), **LINEAR).run(1)


def test_wealth_that_overflows_is_an_error():
    sim = mg.Simulation(WEALTHY, seed=0, market=mg.Market(depth=1), payoff="majority")
    with pytest.raises(ValueError, match=r"WithWealth.*Classical.*overflowed"):
        sim.run(100_000)
    assert np.isfinite(sim.cohorts[0].wealth).all()
    assert np.isfinite(sim.match.statistics().waste)


def test_a_ruined_agents_wealth_never_becomes_subnormal():
    sim = mg.Simulation(ma.WithWealth(ma.Classical(1), 0.5), seed=0, **LINEAR)  # It always loses.
    stakes = sim.record(1200).stakes[:, 0]
    assert_array_equal(stakes[:800], 0.5 ** np.arange(1, 801))
    assert stakes[stakes > 0].min() > 1e-300
    assert sim.cohorts[0].wealth.tolist() == [0]


def test_frozen_agents_are_still_paid():
    sim = mg.Simulation(ma.Frozen(WEALTHY), seed=0, **LINEAR)
    assert_allclose(sim.record(50).rewards.sum(axis=0) + 1, sim.cohorts[0].wealth)


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ({"resources": 3}, "leave resources out"),
        ({"resources": 2}, "leave resources out"),
        ({"resources": [5, 4], "abstain": True}, "leave resources out"),
        ({"graph": mg.Graph.ring(9)}, "one price"),
        ({"watch": mg.Graph.ring(9)}, "one price"),
        ({"capacity": 4}, "leave capacity out"),
        ({"payoff": "share"}, "pays by its return"),
        ({"payoff": lambda attendance: (0, 1)}, "pays by its return"),
    ],
)
def test_other_rules_are_refused_with_the_reason(rules, reason):
    with pytest.raises(ValueError, match=reason):
        mg.Game(9, market=mg.Market(), **rules)


def test_what_has_no_meaning_in_a_market_is_refused():
    sim = mg.Simulation(WEALTHY, seed=0, **LINEAR)
    stats = sim.run(10)
    assert "volatility" not in stats.as_dict()
    for call, reason in [
        (lambda: stats.volatility, "no capacity"),
        (lambda: theory.coin_flip(sim.game), "depend on the stakes"),
        (lambda: analysis.regret(sim.record(5), sim.game), "no meaning in a market"),
        (lambda: mg.find_attractor(sim), "a market has no attractor"),
        (lambda: mg.Scenario("mine", 1, WEALTHY, **LINEAR), "do not allow for stakes"),
        (lambda: mg.Simulation(ma.Classical(9, impact=1), **LINEAR), "depends on its stake"),
        (lambda: mg.Simulation(WEALTHY), "count only in a market"),
        (lambda: mg.Simulation(ma.WithStakes(WEALTHY, 2), **LINEAR), "only one of the two"),
        (lambda: mg.parallel_env(9, observe="return"), "only a market has a return"),
        (lambda: mg.parallel_env(9, observe="capacity", **LINEAR), "do not observe 'capacity'"),
        (lambda: analysis.agent_wins(sim.record(5), mg.Game(9)), "not recorded in this game"),
    ]:
        with pytest.raises(ValueError, match=reason):
            call()


@pytest.mark.parametrize(
    "series",
    [
        [0.1, np.nan],
        [0.1, None],
        [np.inf],
        np.ma.array([0.1, 0.2], mask=[False, True]),
        pd.Series([1.0, 1.1, 1.0]).pct_change(),
        pd.Series([0.1, pd.NA], dtype="Float64"),
        [0.1, ""],
        [],
        [[0.1]],
    ],
)
def test_a_series_with_a_gap_is_refused(series):
    with pytest.raises(ValueError, match="outside"):
        mg.Market(outside=series)


def test_no_round_is_played_unless_the_series_lasts_for_all():
    rules = {"market": mg.Market(impact=0, outside=pd.Series(np.arange(10) / 100)), "seed": 0}
    sim = mg.Simulation(WEALTHY, **rules)
    sim.run(4)
    for call in sim.run, sim.record, lambda n: sim.track(n, 2), lambda n: analysis.traces(sim, n):
        with pytest.raises(ValueError, match="6 rounds left after the 4 played, and not 7"):
            call(7)
    assert sim.record(6).returns.tolist() == [0.04, 0.05, 0.06, 0.07, 0.08, 0.09]

    env = mg.vector_env(2, 10, background=WEALTHY, burn_in=8, market=rules["market"])
    env.reset(seed=0)
    env.step([0, 1])
    env.step([0, 1])
    with pytest.raises(ValueError, match="0 rounds left"):
        env.step([0, 1])


@pytest.mark.parametrize("rules", [{}, {"delay": 2, "abstain": True}])
def test_a_pickled_market_plays_on_as_it_would_have(rules):
    market = mg.Market(outside=np.full(400, 0.01))
    sim = mg.Simulation([WEALTHY, ma.Classical(4)], seed=0, payoff="linear", market=market, **rules)
    sim.run(100)
    copy = pickle.loads(pickle.dumps(sim))
    for ours, theirs in zip(sim.record(200), copy.record(200), strict=True):
        assert_array_equal(ours, theirs)


def test_a_population_keeps_its_wealth_and_new_agents_start_afresh():
    sim = mg.Simulation(ma.WithWealth(ma.Classical(9), np.linspace(0.1, 0.5, 9), 3.0), **LINEAR)
    sim.run(20)
    (policy,), wealth = sim.population(), sim.cohorts[0].wealth
    assert_array_equal(mg.Simulation(policy, **LINEAR).cohorts[0].wealth, wealth)
    larger = mg.Simulation(policy.resized(11), **LINEAR)
    assert_array_equal(larger.cohorts[0].wealth, [*wealth, 3, 3])
    assert_allclose(larger.record(1).stakes[0, -2:], [0.3, 0.45])


@pytest.mark.parametrize(
    ("policy", "learned"),
    [
        (ma.Classical(9), "scores"),
        (ma.QLearning(9), "q_values"),
        (ma.Speculators(9, -1.0), "scores"),
    ],
)
def test_selection_replaces_just_the_chosen_agents(policy, learned):
    rules = LINEAR | {"abstain": True}
    sim = mg.Simulation([ma.WithWealth(policy), ma.Classical(4)], seed=0, **rules)
    sim.run(300)
    before = sim.cohorts[0]
    poorest = np.argsort(before.wealth)[:3]
    is_new = np.isin(range(9), poorest)
    after = mg.Simulation(sim.population()[0].renewed(poorest), seed=1, **rules).cohorts[0]
    newborn = mg.Simulation(ma.WithWealth(policy), seed=1, **rules).cohorts[0]
    for name in "wealth", learned:
        assert_allclose(getattr(after, name)[~is_new], getattr(before, name)[~is_new])
        assert_array_equal(getattr(after, name)[is_new], getattr(newborn, name)[is_new])
        assert not np.allclose(getattr(before, name)[is_new], getattr(newborn, name)[is_new])


def test_renewing_takes_a_mask_and_refuses_what_it_cannot_do():
    policy = mg.Simulation(ma.Classical(5), seed=0).population()[0]
    assert policy.renewed([False, True, False, True, False]) == policy.renewed([3, 1]) != policy
    with pytest.raises(ValueError, match="from 0 to 4"):
        policy.renewed([5])
    with pytest.raises(ValueError, match=r"sim.population\(\)"):
        ma.Classical(5).renewed([1])


def test_a_wealthy_cohort_plays_alike_compiled_and_interpreted():
    check_policy(WEALTHY, **LINEAR)
    traces = [
        mg.Simulation(x, seed=0, **LINEAR).record(50) for x in (WEALTHY, Interpreted(WEALTHY))
    ]
    assert_array_equal(traces[0].stakes, traces[1].stakes)


@pytest.mark.parametrize("rules", [{}, {"delay": 2, "abstain": True}])
def test_a_controlled_seat_stakes_one_and_sees_the_return(rules):
    rules = LINEAR | rules
    seen = []

    def coin(rows):
        seen.append(rows.copy())
        return np.full((len(rows), 2 + ("abstain" in rules)), 1 / (2 + ("abstain" in rules)))

    observe = "return", "last_reward"
    sim = mg.Simulation([ma.FromFunction(3, coin, observe), WEALTHY], seed=5, **rules)
    trace = sim.record(60)
    env = mg.vector_env(1, 12, background=WEALTHY, observe=observe, max_cycles=60, **rules)
    assert not env.reset(seed=5)[0].any()
    for t in range(60):
        observations, rewards, _, _, info = env.step(trace.actions[t, :3])
        assert_array_equal(rewards, trace.rewards[t, :3])
        assert_array_equal(observations[:, 0], np.float32(trace.returns[t]))
        assert observations in env.observation_space
        if t == 58:
            assert_array_equal(seen[-1], observations)
    assert_allclose(info["waste"], np.mean(trace.demand**2) / 48)


def test_every_environment_plays_a_market():
    from minority_env import sb3, torchrl

    settings = LINEAR | {"background": WEALTHY, "observe": "return", "max_cycles": 5}
    parallel = mg.parallel_env(10, render_mode="ansi", **settings)
    parallel.reset(seed=0)
    rewards = [parallel.step({"agent_0": 1})[1]["agent_0"] for _ in range(5)]
    assert "bought" in parallel.render()
    aec = mg.env(10, **settings)
    aec.reset(seed=0)
    single = mg.envs.SingleSeat(**settings)
    single.reset(seed=0)
    vec = sb3.make_vec_env(1, 10, **settings)
    vec.seed(0)
    vec.reset()
    for reward in rewards:
        aec.step(1)
        assert aec.rewards["agent_0"] == single.step(1)[1] == reward
        assert vec.step(np.ones(1))[1][0] == np.float32(reward)
    env = torchrl.make_env(1, 10, **settings)
    last = env.rollout(5)[0, -1]["next"]
    assert_allclose(last["waste"].item(), env.statistics()[0].waste, rtol=1e-6)


def test_a_sweep_stores_and_resumes_markets(tmp_path):
    def experiment(market, seed):
        return mg.Simulation(WEALTHY, seed=seed, market=market, abstain=True).run(200)

    grid = {"market": [mg.Market(), mg.Market(outside=np.full(200, 0.5))]}
    data = mg.sweep(experiment, grid, runs=2, store=tmp_path / "a.db", progress=False)
    assert data.variance.dims == ("market", "run")
    assert data.identical(mg.sweep(experiment, grid, runs=2, store=tmp_path / "a.db"))
    grid["market"][1] = mg.Market(outside=np.full(200, 0.25))
    resumed = mg.sweep(experiment, grid, runs=2, store=tmp_path / "a.db", progress=False)
    assert_array_equal(resumed.waste, mg.sweep(experiment, grid, runs=2, progress=False).waste)
