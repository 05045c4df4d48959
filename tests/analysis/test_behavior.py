import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minority_env as mg
from minority_agents import Classical, CoinFlip, WithPayoff, mixed_population
from minority_env import analysis

MARKET_FIELDS = "demand", "volume", "returns", "log_price", "stakes"


def trace_of(actions, state=None, winner=None, payoff=None):
    actions = np.array(actions, np.int8)
    zeros = np.zeros(len(actions), np.int64)
    winner = zeros if winner is None else np.array(winner)
    payoff = 2.0 * winner - 1 if payoff is None else np.array(payoff)
    return mg.Trace(
        actions=actions,
        state=zeros if state is None else np.array(state),
        winner=winner,
        attendance=actions.sum(axis=1),
        cohort_attendance=actions.sum(axis=1, keepdims=True),
        sees_more=np.zeros(actions.shape, bool),
        **dict.fromkeys(MARKET_FIELDS, np.zeros((len(actions), 0))),
        payoff=payoff,
        payoff_zero=-payoff,
        capacity=zeros,
        paid=np.zeros((len(actions), 0)),
    )


def cut(trace, places):
    fields = [np.split(field, sorted(places)) for field in trace]
    return (mg.Trace(*piece) for piece in zip(*fields, strict=True))


@st.composite
def games(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rounds, agents = draw(st.sampled_from([1, 7, 36, 60])), draw(st.integers(1, 70))
    trace = trace_of(
        rng.random((rounds, agents)) < draw(st.sampled_from([0.05, 0.5])),
        state=rng.integers(draw(st.sampled_from([1, 4, 300])), size=rounds),
        winner=rng.integers(2, size=rounds),
        payoff=rng.normal(size=rounds),
    )
    return trace, draw(st.lists(st.integers(0, rounds), max_size=5))


def test_an_agent_is_frozen_if_each_state_gets_one_answer():
    moves = [[0, 0, 1, 1], [1, 0, 0, 1], [0, 1, 1, 1], [1, 0, 1, 1]]
    trace = trace_of(moves * 8, state=[0, 5] * 16)
    assert analysis.frozen_fraction(trace) == 0.5
    assert analysis.frozen_fraction(trace, slice(0, 3)) == 1 / 3
    assert np.isnan(analysis.frozen_fraction(trace, slice(2, 2)))


@pytest.mark.slow
def test_states_that_seldom_recur_cannot_tell_who_is_frozen():
    sim = mg.Simulation(CoinFlip(101), memory=20, seed=0)
    assert np.isnan(analysis.frozen_fraction(sim.record(1000)))
    assert np.isnan([(stats := sim.run(1000)).predictability, stats.winner_predictability]).all()
    assert analysis.frozen_fraction(sim.record(30_000)) == 0


def test_agents_whose_lead_never_changes_are_frozen():
    simulation = mg.Simulation(Classical(41), memory=5, payoff="linear", seed=0)
    simulation.run(3000)
    tables, said, recorded = simulation.cohorts[0].strategies, [], []
    for _ in range(400):
        scores = simulation.cohorts[0].scores
        said.append(tables[np.arange(41), scores.argmax(axis=1)])
        recorded.append(simulation.record(1))
    kept_table = (np.array(said) == said[0]).all(axis=(0, 2)).mean()
    assert 0.1 < kept_table < 0.9
    # A lead that changes only for a moment can leave every action as it was.
    assert kept_table <= analysis.frozen_fraction(recorded) < 1


def test_one_strategy_is_always_frozen_and_a_coin_never():
    simulation = mg.Simulation([Classical(20, strategies=1), CoinFlip(5)], seed=0)
    assert analysis.frozen_fraction(analysis.traces(simulation, 500)) == 0.8


def test_momentum_of_a_follower_a_contrarian_and_a_loyal_agent():
    winner = np.array([1, 1, 1, 0, 0, 1, 0, 0, 0, 1])
    last = np.roll(winner, 1)
    trace = trace_of(np.transpose([last, 1 - last, np.ones(10)]), winner=winner)
    assert analysis.momentum(trace).tolist() == [1, 0, 2 / 5]
    assert analysis.momentum(trace, streak=3).tolist() == [1, 0, 1 / 2]
    assert np.isnan(analysis.momentum(trace, streak=4)).all()


@pytest.mark.slow
@given(games(), st.integers(1, 5))
def test_measures_match_their_definitions_however_the_rounds_are_cut(game, streak):
    trace, places = game
    rounds, agents = trace.actions.shape
    frozen = [
        len(set(zip(trace.state, actions, strict=True))) == len(set(trace.state))
        for actions in trace.actions.T
    ]
    phi = np.mean(frozen) if len(trace.state) - len(set(trace.state)) >= 30 else np.nan
    assert analysis.frozen_fraction(cut(trace, places)) == pytest.approx(phi, nan_ok=True)

    followed = [
        trace.actions[t] == trace.winner[t - 1]
        for t in range(streak, rounds)
        if len(set(trace.winner[t - streak : t])) == 1
    ]
    expected = np.mean(followed, axis=0) if followed else np.full(agents, np.nan)
    np.testing.assert_allclose(analysis.momentum(cut(trace, places), streak), expected)

    rewards = analysis.agent_rewards(cut(trace, places))
    np.testing.assert_allclose(rewards, trace.rewards.mean(axis=0), atol=1e-12)


def test_traces_are_the_rounds_of_one_long_recording_in_small_pieces():
    whole, pieces = (mg.Simulation(mixed_population(301, 0.5), seed=1) for _ in range(2))
    stream = analysis.traces(pieces, 20_000)
    assert pieces.rounds == 0
    parts = list(stream)
    assert max(part.actions.nbytes for part in parts) < 2.2e6
    trace = whole.record(20_000)
    np.testing.assert_array_equal(np.vstack([part.actions for part in parts]), trace.actions)
    np.testing.assert_array_equal(analysis.momentum(parts), analysis.momentum(trace))


def test_rewards_agree_with_the_running_statistics():
    first, second = (
        mg.Simulation(mixed_population(31, 0.5), payoff="linear", seed=2) for _ in range(2)
    )
    rewards = analysis.agent_rewards(analysis.traces(first, 3000))
    by_cohort = [rewards[seats].mean() for seats in first.seats]
    np.testing.assert_allclose(by_cohort, second.run(3000).cohort_reward)


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_rewards_are_those_paid_and_momentum_follows_the_public_winner(delay):
    who = [CoinFlip(4), WithPayoff(CoinFlip(3), "majority")]
    sim = mg.Simulation(who, delay=delay, seed=3)
    pieces = [sim.record(rounds) for rounds in (2, 150, 48)]  # the first may end before any pay
    spins = 2 * np.vstack([piece.actions for piece in pieces]).astype(int) - 1
    demand = spins.sum(axis=1, keepdims=True)

    rates = np.hstack([-np.sign(demand).repeat(4, axis=1), demand.repeat(3, axis=1) / 7])
    paid = spins[: 200 - delay] * rates[delay:]
    np.testing.assert_allclose(analysis.agent_rewards(pieces), paid.sum(axis=0) / 200, atol=1e-12)

    minority = -np.sign(demand)
    streaks = (minority[:-2] == minority[1:-1]).ravel()
    followed = (spins[2:] == minority[1:-1])[streaks]
    np.testing.assert_allclose(analysis.momentum(pieces), followed.mean(axis=0))


@pytest.mark.parametrize(
    "measure", [analysis.frozen_fraction, analysis.momentum, analysis.agent_rewards]
)
def test_bad_traces_are_refused(measure):
    good = trace_of([[0, 1], [1, 1]])
    for traces, error, cause in [
        (good.actions, TypeError, "takes a Trace"),
        (None, TypeError, "takes a Trace"),
        (iter([]), ValueError, "no rounds"),
        (good._replace(actions=good.actions[:, :0]), ValueError, "actions=True"),
        (good._replace(state=good.state[:1]), ValueError, "one row for each round"),
        (good._replace(actions=good.actions * 2), ValueError, "0 or 1, not 2"),
        ([good, trace_of([[0]])], ValueError, "2 agents"),
    ]:
        with pytest.raises(error, match=cause):
            measure(traces)


def test_bad_settings_are_refused():
    trace = trace_of([[0, 1]])
    for state in (-1, 2**40):
        with pytest.raises(ValueError, match="a state must be"):
            analysis.frozen_fraction(trace._replace(state=np.array([state])))
    with pytest.raises(TypeError, match="seats must be a slice"):
        analysis.frozen_fraction(trace, 0)
    with pytest.raises(ValueError, match="streak"):
        analysis.momentum(trace, 0)
    with pytest.raises(TypeError, match="must be a Simulation"):
        analysis.traces(trace, 10)
    with pytest.raises(ValueError, match="rounds"):
        analysis.traces(mg.Simulation(CoinFlip(3)), -1)
