"""Every round of a market follows the rules, and equal stakes give the game without a market."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minority_agents as ma
import minority_env as mg
from learners import Plays
from market_reference import Trader, price_return, unit_reward

ROUNDS = 150
STAKES = np.linspace(0, 3, 70)
SHARES = np.linspace(0.01, 1, 9)
SERIES = np.random.default_rng(0).normal(0, 0.05, ROUNDS)
MARKETS = {
    "by volume": ({}, {"payoff": "linear"}),
    "deep": ({"depth": 200, "impact": 0.5}, {"payoff": "linear", "delay": 2}),
    "sign": ({"outside": SERIES}, {"payoff": "sign", "history": "random"}),
    "driven": ({"impact": 0, "outside": SERIES}, {"payoff": "majority", "delay": 1}),
    "abstaining": ({"outside": SERIES}, {"payoff": "linear", "abstain": True}),
    "abstaining, delayed": ({"depth": 3000}, {"payoff": "majority", "abstain": True, "delay": 3}),
}
CLOSE = {"rtol": 1e-9, "atol": 1e-12}  # The reference adds the stakes in another order.


class Witness:
    """Plays at random with a new stake in each round, and keeps all that it is told."""

    def __init__(self, n, game):
        self.n, self.actions = n, game.actions
        self.staked, self.outcomes, self.pay = [], [], []

    def act(self, state, rng):
        self.stakes = rng.integers(4, size=self.n)
        self.staked.append(self.stakes)
        return rng.integers(self.actions, size=self.n)

    def after_round(self, outcome, actions):
        self.outcomes.append(outcome)

    def learn(self, outcome, actions):
        pass

    def after_pay(self, rewards, everyone):
        self.pay.append(rewards)


class Witnesses(Plays):
    plays_resources = True


def population():
    return [
        Witnesses(3, Witness),
        ma.WithStakes(ma.QLearning(70), STAKES),
        ma.WithWealth(ma.Classical(9), SHARES, 2.0),
        ma.WithPayoff(ma.Classical(4), "sign"),
    ]


def traders(payoff, delay):
    return [
        *(Trader(payoff, delay) for _ in range(3)),
        *(Trader(payoff, delay, stake) for stake in STAKES),
        *(Trader(payoff, delay, share=share, wealth=2.0) for share in SHARES),
        *(Trader("sign", delay) for _ in range(4)),
    ]


@pytest.mark.parametrize("case", MARKETS)
def test_every_round_follows_the_rules(case):
    market, rules = MARKETS[case]
    depth, impact = market.get("depth"), market.get("impact", 1)
    outside, payoff = market.get("outside", np.zeros(ROUNDS)), rules["payoff"]
    sim = mg.Simulation(population(), seed=0, market=mg.Market(**market), **rules)
    trace, stats = sim.record(ROUNDS), sim.match.statistics()
    witness, agents = sim.cohorts[0], traders(payoff, rules.get("delay", 0))
    for t, actions in enumerate(trace.actions.tolist()):
        for agent, stake in zip(agents, witness.staked[t], strict=False):
            agent.fixed = stake
        stakes = [agent.stake() for agent in agents]
        demand, volume, change = price_return(actions, stakes, depth, impact, outside[t])
        pay = [agent.settle(action, change) for agent, action in zip(agents, actions, strict=True)]
        units = [unit_reward(action, change, payoff) for action in range(sim.game.actions)]
        found = trace.demand[t], trace.volume[t], trace.returns[t]
        assert_allclose(found, (demand, volume, change), **CLOSE)
        assert_allclose(trace.stakes[t], np.where(trace.actions[t] == 2, 0, stakes), **CLOSE)
        assert_allclose(trace.rewards[t], pay, **CLOSE)
        assert_allclose(witness.pay[t], pay[:3], **CLOSE)
        assert_allclose(trace.by_action[t, : len(units), 0], units, **CLOSE)
        outcome = witness.outcomes[t]
        assert_allclose([*outcome.rewards, outcome.price_return], [*units, change], **CLOSE)
        assert trace.winner[t] == outcome.winner == (units[1] > units[0])
        for action in range(sim.game.actions):
            to = 0 if action == 1 else 1
            moved = change  # Under a delay an agent does not move the return that pays it.
            if "delay" not in rules:  # A unit of stake is added on one side, and taken off another.
                there = np.dot(stakes, trace.actions[t] == action)
                unit = 1 if action == 2 else min(1, there)
                more = [*actions, to, action], [*stakes, unit, -unit]
                moved = price_return(*more, depth, impact, outside[t])[2]
            expected = unit_reward(to, moved, payoff)
            assert_allclose(outcome.reward_if_switched(action, to), expected, **CLOSE)

    assert_allclose(sim.cohorts[2].wealth, [agent.wealth for agent in agents[73:82]], **CLOSE)
    assert_allclose(trace.log_price, trace.returns.cumsum(), **CLOSE)
    if "history" not in rules:
        assert_array_equal(trace.state[1:], (2 * trace.state + trace.winner)[:-1] % 8)
    offset, n = trace.demand / 2, sim.game.n
    assert_allclose([stats.waste, stats.variance], [np.mean(offset**2) / n, offset.var() / n])
    in_state = [offset[trace.state == state] for state in range(8)]
    in_state = [each for each in in_state if len(each) > 1]
    unbiased = [(each.sum() ** 2 - (each**2).sum()) / (len(each) - 1) for each in in_state]
    assert_allclose(stats.predictability, sum(unbiased) / sum(map(len, in_state)) / n)
    assert_allclose(stats.cohort_reward, [trace.rewards[:, seats].mean() for seats in sim.seats])
    buyers = np.reshape(stats.mean_attendance, -1)[-1]
    assert buyers == (trace.actions == 1).sum() / ROUNDS


@pytest.mark.parametrize(
    ("market", "stake", "rules"),
    [
        (mg.Market(depth=131), 1, {}),
        (mg.Market(), 4, {"delay": 2, "history": "random"}),
        (mg.Market(depth=131), 1, {"abstain": True, "history": "random"}),
    ],
)
def test_equal_stakes_play_the_very_rounds_of_the_linear_game(market, stake, rules):
    policies = [ma.QLearning(70), ma.Classical(61)]
    staked = [ma.WithStakes(policy, stake) for policy in policies]
    plain = mg.Simulation(policies, seed=1, payoff="linear", **rules)
    priced = mg.Simulation(staked, seed=1, payoff="linear", market=market, **rules)
    expected, found = plain.run(3000), priced.run(3000)
    assert_allclose(found.waste, stake**2 * expected.waste)
    assert_allclose(found.predictability, stake**2 * expected.predictability)
    assert_allclose(found.cohort_reward, stake * expected.cohort_reward)
    assert_array_equal(priced.record(200).actions, plain.record(200).actions)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(mg.policy_names()) - {"independent-dqn"}))
def test_every_bundled_learner_plays_a_market_of_equal_stakes_as_it_plays_the_linear_game(name):
    policy = mg.policy_class(name)(11, **({"draws": 3} if name == "diverse-bias" else {}))
    rules = {"abstain": True} if name in ("speculators", "crowd-avoiding") else {}
    plain = mg.Simulation([policy, ma.CoinFlip(10)], seed=2, payoff="linear", **rules)
    priced = mg.Simulation(plain.policies, seed=2, payoff="linear", market=mg.Market(21), **rules)
    assert_array_equal(priced.record(300).actions, plain.record(300).actions)


def test_a_fair_draw_settles_a_return_of_zero():
    sim = mg.Simulation(ma.WithStakes(ma.QLearning(4), 0), seed=0, market=mg.Market())
    trace = sim.record(4000)
    assert not trace.returns.any()
    assert not trace.rewards.any()
    assert abs(trace.winner.mean() - 0.5) < 4 * 0.5 / 4000**0.5


def test_speculators_play_their_best_table_while_its_score_is_above_zero():
    crowd = [ma.Speculators(40, 0.5, strategies=3), ma.Classical(21)]
    sim = mg.Simulation(crowd, seed=0, payoff="linear", abstain=True, market=mg.Market())
    tables, scores = sim.cohorts[0].tables, np.zeros((40, 3))
    trace = sim.record(300)
    for state, actions, change in zip(trace.state, trace.actions, trace.returns, strict=True):
        for agent, action in enumerate(actions[:40]):
            best = scores[agent] > scores[agent].max() - 1e-9
            allowed = set(tables[agent, best, state]) if scores[agent].max() > -1e-9 else set()
            if scores[agent].max() < 1e-9:
                allowed.add(2)
            assert action in allowed
        scores += 61 * -(2 * tables[..., state] - 1) * change - 0.5
    assert_allclose(sim.cohorts[0].scores, scores, atol=1e-9)
    assert 0 < (trace.actions[:, :40] == 2).mean() < 1


def test_a_reward_beyond_the_reach_of_unit_stakes_reinforces_as_the_greatest_does():
    whale = ma.WithStakes(ma.CoinFlip(1), 1000)
    sim = mg.Simulation([ma.RothErev(10), whale], seed=0, payoff="linear", market=mg.Market(11))
    trace = sim.record(50)
    assert abs(trace.returns).min() > 1
    wins = (trace.rewards[:, :10] > 0).sum(axis=0)
    assert_array_equal(sim.cohorts[0].propensities.sum(axis=(1, 2)), 2 + wins)
