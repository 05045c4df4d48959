"""The stylized facts, and the other measures in a market."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

import minority_agents as ma
import minority_env as mg
from minority_env import analysis

LAGS = [0, 1, 2, 7, 40]
LINEAR = {"market": mg.Market(), "payoff": "linear"}


def replaying(returns):
    """A market whose returns are just these."""
    return mg.Simulation(ma.Classical(3), market=mg.Market(impact=0, outside=returns), seed=0)


def autocorrelation(values):
    swings = values - values.mean()
    return np.correlate(swings, swings, "full")[len(values) - 1 :][LAGS] / (swings @ swings)


@pytest.mark.parametrize("pieces", [[300], [1] * 300, [3, 0, 30, 10, 200, 57]])
@pytest.mark.parametrize(("scale", "trend"), [(1, 0), (1e-200, 0), (1e120, 0), (1, 1e6)])
def test_any_pieces_at_any_scale_give_the_textbook_values(pieces, scale, trend):
    returns = np.random.default_rng(0).standard_t(3, 300) + trend
    sim = replaying(returns)
    traces = [sim.record(rounds, actions=False) for rounds in pieces]
    facts = analysis.stylized_facts((x._replace(returns=x.returns * scale) for x in traces), LAGS)
    assert_allclose(facts.deviation, returns.std() * scale)
    assert_allclose(facts.kurtosis, stats.kurtosis(returns, fisher=False))
    assert_allclose(facts.autocorrelation, autocorrelation(returns), atol=1e-9)
    assert_allclose(facts.size_autocorrelation, autocorrelation(abs(returns)), atol=1e-9)


def test_a_gaussian_autoregression_has_its_known_values():
    rounds = 100_000
    returns = signal.lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=rounds))
    traces = analysis.traces(replaying(returns), rounds, actions=False)
    facts = analysis.stylized_facts(traces, lags=[1, 2])
    # By Bartlett's formula the standard errors are under 1.2 / sqrt(rounds).
    assert_allclose(facts.autocorrelation, [0.5, 0.25], atol=4 * 1.2 / rounds**0.5)
    assert facts.kurtosis == pytest.approx(3, abs=4 * (24 * 17 / 15 / rounds) ** 0.5)


def test_what_never_varied_is_nan():
    steady = analysis.stylized_facts(replaying([0.1] * 20).record(20), [1])
    assert_array_equal(np.hstack(steady), [0, np.nan, np.nan, np.nan])
    seesaw = analysis.stylized_facts(replaying([1, -1] * 10).record(20), [1, 20])
    assert_allclose(np.hstack(seesaw), [1, 1, -19 / 20, np.nan, np.nan, np.nan])


def test_bad_input_is_refused():
    trace = replaying([1, 2]).record(2)
    with pytest.raises(ValueError, match="only a market has returns"):
        analysis.stylized_facts(mg.Simulation(ma.Classical(3)).record(5))
    with pytest.raises(ValueError, match="no rounds"):
        analysis.stylized_facts([])
    with pytest.raises(ValueError, match="a lag must be"):
        analysis.stylized_facts(trace, [-1])
    with pytest.raises(TypeError, match="lags must be a sequence"):
        analysis.stylized_facts(trace, 10)
    with pytest.raises(TypeError, match="takes a Trace"):
        analysis.stylized_facts(trace.returns)


@pytest.mark.parametrize("rules", [{}, {"delay": 2}, {"abstain": True}])
def test_the_agents_rewards_add_up_to_their_wealth(rules):
    sim = mg.Simulation(ma.WithWealth(ma.Classical(9)), seed=0, **LINEAR, **rules)
    rewards = analysis.agent_rewards(analysis.traces(sim, 50))
    assert_allclose(1 + 50 * rewards, sim.cohorts[0].wealth)


def test_measures_of_heads_are_those_of_the_linear_game_under_equal_stakes():
    market = mg.Simulation(ma.WithStakes(ma.Classical(9), 4.0), seed=0, **LINEAR)
    linear = mg.Simulation(ma.Classical(9), seed=0, payoff="linear")
    ours, theirs = market.record(300), linear.record(300)
    assert analysis.frozen_fraction(ours) == analysis.frozen_fraction(theirs)
    assert_array_equal(analysis.momentum(ours), analysis.momentum(theirs))
    wins = analysis.agent_wins(ours, market.game)
    assert_array_equal(wins, analysis.agent_wins(theirs, linear.game))
    assert_allclose(analysis.score_history(market, 2, 5), analysis.score_history(linear, 2, 5))


def test_no_measure_starts_on_a_series_that_is_too_short():
    sim = replaying(np.ones(9000))
    with pytest.raises(ValueError, match="9,000 rounds left"):
        analysis.measure_drift(sim, 5000, 5000)
    with pytest.raises(ValueError, match="9,000 rounds left"):
        analysis.score_history(sim, 10, 1000)
    assert sim.rounds == 0


@pytest.mark.parametrize("stake", [1e-6, 1.0, 1e6])
@pytest.mark.parametrize(("change", "verdict"), [(0, 0), (1e-3, 1), (-1e-3, 1)])
def test_a_markets_drift_is_judged_alike_at_every_scale(stake, change, verdict):
    """One agent always buys, so that its wealth follows the outside returns."""
    buyer = ma.Classical(1, 1, tables=np.ones((1, 1, 8), int))
    who = ma.WithWealth(buyer, 1.0, stake)
    market = mg.Market(impact=0, outside=change + np.random.default_rng(0).normal(0, 1e-5, 20_000))
    sim = mg.Simulation(who, payoff="majority", market=market, seed=0)
    assert analysis.measure_drift(sim, 10_000, 10_000).drifting == verdict


def test_a_noisy_market_that_is_steady_is_not_drifting():
    who = ma.WithStakes(ma.Classical(9), 1e-3)
    sims = [mg.Simulation(who, seed=seed, history="random", **LINEAR) for seed in range(10)]
    assert not any(analysis.measure_drift(sim, 10_000, 10_000).drifting for sim in sims)
