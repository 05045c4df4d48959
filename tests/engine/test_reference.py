"""Recorded games, replayed agent by agent."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minority_env as mg
from minority_agents import (
    Classical,
    CoinFlip,
    DiverseBias,
    Frozen,
    QLearning,
    WithMemory,
    WithPayoff,
    WithState,
)
from minority_env.testing import Interpreted
from replay import replay

# A sum of this many standard errors happens by chance less than once in a million.
SIGMAS = 5
ROUNDING = 1e-12  # of a hundred sums in float64, where the reference's are exact


def tolls(attendance, n, capacity):
    """Neither opposite nor whole, and at times equal."""
    return Fraction(n - attendance, 7) % 2, Fraction(capacity - attendance, 3) % 2 - 1


def cubic(attendance, n):
    """No common denominator."""
    return (attendance / n) ** 3, np.exp(-attendance / 5)


@mg.compiled
def crowded_thrice(outcome):
    return (outcome.next_state + outcome.winner + outcome.attendance) % 3


sizes = st.sampled_from([0, 1, 2, 7, 8, 9, 31, 63, 64, 65, 129])
policies = st.one_of(
    st.builds(Classical, sizes, st.sampled_from([1, 2, 2, 3, 8])),
    st.builds(
        DiverseBias, sizes, st.sampled_from([2, 3]), draws=st.sampled_from([0, 1, 2, 5001, 2**40])
    ),
    st.builds(
        QLearning,
        sizes,
        alpha=st.just(1.0) | st.floats(0.01, 1),
        gamma=st.just(0.0) | st.floats(0, 0.99),
        epsilon=st.sampled_from([0.0, 0.01, 0.1, 0.3, 1.0]),
    ),
    st.builds(CoinFlip, sizes),
)


payoffs = st.sampled_from(["sign", "linear", "majority", tolls])


def schedules(highest):
    return st.lists(st.integers(0, highest), min_size=1, max_size=7).map(mg.Schedule)


def rules(n):
    capacities = st.integers(0, n - 1) | schedules(n - 1)
    return st.integers(1, 5).flatmap(
        lambda memory: st.fixed_dictionaries(
            {
                "memory": st.just(memory),
                "capacity": st.none() | capacities if n % 2 else capacities,
                "payoff": payoffs,
                "history": st.sampled_from(["real", "random"]) | schedules(2**memory - 1),
                "delay": st.sampled_from([0, 0, 1, 2, 7]),
            }
        )
    )


@pytest.mark.slow
@given(
    st.data(),
    st.lists(policies | st.builds(WithPayoff, policies, payoffs), min_size=1, max_size=3),
    st.integers(0, 2**64),
)
def test_any_game_replays_to_the_same_scores_and_values(data, population, seed):
    n = sum(policy.n for policy in population)
    if n == 0:
        population, n = [*population, QLearning(1)], 1
    replay(population, rounds=100, seed=seed, **data.draw(rules(n)))


PAIR = [Classical(70), QLearning(9, epsilon=0.1)]
CAPACITIES, SIGNAL = mg.Schedule([30, 39, 50]), mg.Schedule([7, 0, 0, 3, 5])
RULES = {
    "the paper's": {},
    "majority": {"payoff": "majority"},
    "a user's payoff": {"payoff": tolls},
    "a payoff with no denominator": {"payoff": cubic, "tolerance": ROUNDING},
    "shares": {"payoff": "share", "tolerance": ROUNDING},
    "a delay": {"delay": 1},
    "a delay longer than a batch of sums": {"delay": 130, "payoff": "linear"},
    "a capacity that moves": {"capacity": CAPACITIES, "payoff": "linear"},
    "states from outside": {"history": SIGNAL},
    "all at once": {"payoff": tolls, "delay": 3, "capacity": CAPACITIES, "history": SIGNAL},
}


@pytest.mark.slow
@pytest.mark.parametrize("settings", RULES.values(), ids=RULES)
def test_each_rule_replays(settings):
    replay(PAIR, 100 + settings.get("delay", 0), **settings)


WRAPPERS = {
    "a longer memory": lambda policy: WithMemory(policy, 5, start=22),
    "a shorter memory": lambda policy: WithMemory(policy, 1, start=1),
    "the attendance": lambda policy: WithState(policy, "attendance", start=2),
    "a user's state": lambda policy: WithState(policy, crowded_thrice, 3, start=1),
    "a payoff": lambda policy: WithPayoff(policy, tolls),
    "frozen": Frozen,
}


@pytest.mark.slow
@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_each_wrapper_replays(wrap):
    population = [Classical(70), wrap(PAIR[1])]
    replay(population, 100)
    replay(population, 100, **RULES["all at once"])


@pytest.mark.slow
def test_compiled_wrappers_nest():
    inner = WithPayoff(WithMemory(Classical(70), 2, start=3), "majority")
    replay([WithState(inner, crowded_thrice, 3, start=0), PAIR[1]], 100, delay=2)


@pytest.mark.slow
@given(st.data(), st.lists(st.sampled_from(list(WRAPPERS.values())), min_size=2, max_size=4))
def test_wrappers_nest_in_any_order_under_any_rules(data, wrappers):
    # Interpreted, since each order would be compiled afresh.
    policy = Interpreted(data.draw(st.sampled_from([Classical(4), QLearning(4)])))
    for wrap in wrappers:
        policy = wrap(policy)
    replay([policy, CoinFlip(5)], 30, **data.draw(rules(9)))


@pytest.mark.slow
@pytest.mark.parametrize("exploration", [{"epsilon": 0.1}, {"temperature": 0.2}])
def test_the_expected_target_replays(exploration):
    replay(QLearning(71, target="expected", **exploration), 100, delay=1, tolerance=ROUNDING)


@pytest.mark.slow
@pytest.mark.parametrize("strategies", [2, 3])
def test_agents_far_behind_switch_on_the_very_round_they_catch_up(strategies):
    # With capacity 0 side 0 always wins, so leads of some hundreds shrink at the fastest rate.
    population = DiverseBias(200, strategies, draws=200_001)
    actions, _ = replay(population, 400, memory=1, capacity=0)
    last_switches = 399 - np.argmax(actions[::-1] != actions[-1], axis=0)
    assert ((last_switches > 100) & (last_switches < 399)).sum() >= 3


RAMP = np.linspace(0.02, 1, 71)
RANDOM_CHOOSERS = {
    "ties of two": (Classical(71), {"memory": 1}),
    "ties of five": (Classical(71, 5), {"memory": 1}),
    "more ties than a byte counts": (Classical(9, 300), {"memory": 1}),
    "linear ties": (Classical(201), {"memory": 5, "payoff": "linear"}),
    "thermal": (Classical(71, inverse_temperature=0.5), {"payoff": "linear"}),
    "thermal, each their own": (Classical(71, 3, inverse_temperature=RAMP), {}),
    "rare exploration": (QLearning(131, epsilon=0.1), {}),
    "frequent exploration": (QLearning(71, epsilon=0.4), {}),
    "only exploration": (QLearning(71, epsilon=1.0), {}),
    "each their own settings": (QLearning(71, RAMP, RAMP[::-1] * 0.9, RAMP), {}),
    "tied values": (QLearning(71, alpha=1.0, gamma=0.0, epsilon=0.0), {}),
    "softmax": (QLearning(71, temperature=RAMP), {}),
    "coins": ([CoinFlip(65), CoinFlip(66)], {}),
}


@pytest.mark.slow
@pytest.mark.parametrize(("population", "game"), RANDOM_CHOOSERS.values(), ids=RANDOM_CHOOSERS)
def test_random_choices_have_the_right_rates_and_are_independent(population, game):
    actions, chances = replay(population, 500, **game)
    # Towards the likelier action, so that errors on the two sides add up instead of cancelling.
    surprise = (actions - chances) * np.where(chances < 0.5, 1, -1)
    variance = chances * (1 - chances)
    assert variance.sum() > 50

    def assert_noise(terms, variances):
        assert abs(terms.sum()) <= SIGMAS * np.sqrt(variances.sum())

    assert_noise(surprise, variance)
    assert_noise(actions - chances, variance)
    for half in np.array_split(np.arange(actions.shape[1]), 2):
        assert_noise(surprise[:, half], variance[:, half])
    assert_noise(surprise[1:] * surprise[:-1], variance[1:] * variance[:-1])
    for gap in 1, 8, 64, 65:
        assert_noise(surprise[:, gap:] * surprise[:, :-gap], variance[:, gap:] * variance[:, :-gap])
    every_pair = surprise.sum(axis=1) ** 2 - (surprise**2).sum(axis=1)
    assert_noise(every_pair, 2 * (variance.sum(axis=1) ** 2 - (variance**2).sum(axis=1)))


@pytest.mark.slow
@pytest.mark.parametrize("epsilon", [0.001, 0.01, 0.1])
def test_every_seat_explores_at_the_rate_epsilon_over_two(epsilon):
    # Updates this small vanish in rounding, so the greedy action never changes.
    sim = mg.Simulation(QLearning(131, alpha=1e-30, epsilon=epsilon), seed=0)
    greedy = sim.cohorts[0].q_values.argmax(axis=2)
    trace = sim.record(200_000)
    deviations = (trace.actions != greedy.T.astype(np.int8)[trace.state]).sum(axis=0)
    expected = 200_000 * epsilon / 2
    errors = (deviations - expected) / np.sqrt(expected * (1 - epsilon / 2))
    assert np.abs(errors).max() < SIGMAS
    assert abs(errors.sum()) < SIGMAS * np.sqrt(131)


@pytest.mark.parametrize("impact", [1.0, np.linspace(0.25, 2, 67)])
def test_market_impact_credits_one_best_strategy_a_round(impact):
    sim = mg.Simulation(Classical(67, 3, impact=impact), payoff="linear", seed=0)
    (cohort,), agents = sim.cohorts, np.arange(67)
    first_uses = None
    for _ in range(200):
        before, trace = cohort.scores, sim.record(1)
        said = cohort.strategies[:, :, trace.state[0]]
        bonus = cohort.scores - before - np.where(said, 1, -1) * trace.payoff[0]
        used = bonus.argmax(axis=1)
        expected = np.eye(3)[used] * np.reshape(impact, (-1, 1)) / 67
        np.testing.assert_allclose(bonus, expected, atol=1e-12)
        assert (before[agents, used] == before.max(axis=1)).all()
        assert (said[agents, used] == trace.actions[0]).all()
        first_uses = used if first_uses is None else first_uses
    assert (abs(np.bincount(first_uses, minlength=3) - 67 / 3) < SIGMAS * np.sqrt(67 * 2 / 9)).all()


def test_random_history_is_uniform_and_forgets_the_last_state():
    states = mg.Simulation(Classical(11), memory=2, history="random", seed=0).record(32_001).state
    pairs = np.bincount(4 * states[:-1] + states[1:], minlength=16)
    # Overlapping pairs raise a count's variance by at most a half over Poisson's.
    assert (abs(pairs - 2000) < SIGMAS * np.sqrt(1.5 * 2000)).all()
