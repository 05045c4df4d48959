"""The library's learners against their equations, applied in plain NumPy to a recorded game."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import softmax

import minority_agents as ma
import minority_env as mg
from library import learned
from minority_env import cohorts

N, RIVALS, ROUNDS = 70, 31, 200
EVERYONE, AGENTS = N + RIVALS, np.arange(N)
RAMP = np.linspace(0.1, 0.9, N)


class Case(NamedTuple):
    settings: dict
    pay: object  # from the number who played each action to its reward
    low: float
    high: float

    def __str__(self):
        return " ".join(f"{k}={getattr(v, '__name__', v)}" for k, v in self.settings.items())


def lopsided(attendance):
    return 0.25, 2 - attendance / 30


def linear(counts):
    return (counts.sum() - 2 * counts) / EVERYONE


def linear_among_three(counts):
    return np.append(2 * (counts[:3].mean() - counts[:3]) / EVERYONE, 0)


TWO_SIDED = [
    Case({"payoff": "sign"}, lambda counts: np.sign(linear(counts)), -1, 1),
    Case({"payoff": "linear", "delay": 2}, linear, -1, 1),
    Case({"payoff": lopsided}, lambda counts: np.array(lopsided(counts[1])), 2 - EVERYONE / 30, 2),
]
CASES = [
    *TWO_SIDED,
    Case({"resources": 3, "abstain": True, "payoff": "linear"}, linear_among_three, -4 / 3, 2 / 3),
    Case({"resources": 4, "payoff": "share", "delay": 3}, lambda c: 1 / c.clip(1), 1 / EVERYONE, 1),
]


class Replay:
    """A game of `policy` among coin flippers, with rewards worked out from the actions alone."""

    def __init__(self, policy, case):
        sim = mg.Simulation([policy, ma.CoinFlip(RIVALS)], memory=2, seed=1, **case.settings)
        self.case, self.game, self.cohort = case, sim.game, sim.cohorts[0]
        self.start = learned(self.cohort, N)
        trace = sim.record(ROUNDS)
        self.counts = [np.bincount(row, minlength=sim.game.actions) for row in trace.actions]
        self.actions, self.trace = trace.actions[:, :N].astype(int), trace
        self.table = trace.state * getattr(policy, "per_state", False)

    def payment(self, now):
        """The round that is paid now, what each action pays, and what a switch to it would."""
        then, counts, moves = now - self.game.delay, self.counts[now], np.eye(self.game.actions)
        moves *= self.game.delay == 0
        switched = [
            [self.case.pay(counts - left + joined)[to] for to, joined in enumerate(moves)]
            for left in moves
        ]
        return then, self.case.pay(counts), np.array(switched)[self.actions[then]]

    def unit(self, reward):
        return (reward - self.case.low) / (self.case.high - self.case.low)


def assert_drawn_from(chances, actions):
    """No impossible action was played, and likely ones were as often as they should be."""
    chances = np.reshape(chances, (actions.size, -1))
    played = np.eye(chances.shape[1])[actions.ravel()]
    assert (chances[played == 1] > 0).all()
    for weight in chances, np.arange(chances.shape[1]):
        mean = (weight * chances).sum(axis=1)
        variance = ((weight**2 * chances).sum(axis=1) - mean**2).sum()
        assert abs(((weight * played).sum(axis=1) - mean).sum()) < 4.5 * np.sqrt(variance)


def in_proportion(weights):
    weights = weights + (weights.sum(axis=1, keepdims=True) == 0)
    return weights / weights.sum(axis=1, keepdims=True)


def follow(replay, start, choose, update):
    """The tables after these rules have learned from the recorded game, which they must fit."""
    tables, chances = np.zeros(replay.start.shape) + start, []
    for now in range(ROUNDS):
        chances.append(choose(tables[:, replay.table[now]]))
        if now >= replay.game.delay:
            then, paid, switched = replay.payment(now)
            played = AGENTS, replay.actions[then]
            update(tables[:, replay.table[then]], played, paid, switched, chances[then][played])
    assert_drawn_from(chances, replay.actions)
    return tables


def assert_same_leads(scores, expected):
    np.testing.assert_allclose(scores - scores[..., :1], expected - expected[..., :1], atol=1e-9)


@pytest.mark.parametrize("per_state", [False, True])
@pytest.mark.parametrize("case", CASES, ids=str)
class TestTables:
    @pytest.mark.slow
    def test_roth_erev(self, case, per_state):
        replay = Replay(ma.RothErev(N, RAMP, RAMP / 5, per_state=per_state), case)

        def update(q, played, paid, switched, chance):
            q *= 1 - RAMP[:, None] / 5
            q[played] += replay.unit(paid[played[1]])

        expected = follow(replay, RAMP[:, None, None], in_proportion, update)
        np.testing.assert_allclose(replay.cohort.propensities, expected, rtol=1e-9)

    @pytest.mark.slow
    def test_exp3(self, case, per_state):
        replay = Replay(ma.Exp3(N, RAMP, per_state=per_state), case)
        gamma, k = RAMP[:, None], replay.game.actions

        def update(scores, played, paid, switched, chance):
            scores[played] += RAMP * replay.unit(paid[played[1]]) / (k * chance)

        expected = follow(replay, 0, lambda x: (1 - gamma) * softmax(x, 1) + gamma / k, update)
        assert_same_leads(replay.cohort.scores, expected)

    @pytest.mark.slow
    def test_hedge(self, case, per_state):
        replay = Replay(ma.Hedge(N, 3 * RAMP, RAMP[::-1], per_state=per_state), case)

        def update(scores, played, paid, switched, chance):
            scores += paid + RAMP[::-1, None] * (switched - paid)

        expected = follow(replay, 0, lambda x: softmax(3 * RAMP[:, None] * x, 1), update)
        assert_same_leads(replay.cohort.scores, expected)

    @pytest.mark.slow
    def test_regret_matching(self, case, per_state):
        replay = Replay(ma.RegretMatching(N, per_state=per_state), case)

        def update(regrets, played, paid, switched, chance):
            regrets += switched - paid[played[1], None]

        def choose(regrets):  # rounding decides the sign of a regret that should be 0
            chances = in_proportion(regrets.clip(0))
            return chances + 1e-9 * (abs(regrets.max(axis=1, keepdims=True)) < 1e-12)

        np.testing.assert_allclose(
            replay.cohort.regrets, follow(replay, 0, choose, update), atol=1e-9
        )

    @pytest.mark.slow
    def test_experience_weighted_attraction(self, case, per_state):
        delta, phi, rho = RAMP[::-1], 1 - RAMP / 4, 1 - RAMP / 2
        policy = ma.ExperienceWeighted(
            N, 3 * RAMP, delta, phi, rho, 5 * RAMP, initial=RAMP, per_state=per_state
        )
        replay = Replay(policy, case)
        experience = np.tile(5 * RAMP, (replay.game.states, 1))
        tables = iter(replay.table)

        def update(attractions, played, paid, switched, chance):
            table = next(tables)
            before, after = experience[table], rho * experience[table] + 1
            chosen = np.eye(replay.game.actions)[played[1]].T
            gain = (delta + (1 - delta) * chosen) * switched.T
            attractions[:] = ((phi * before * attractions.T + gain) / after).T
            experience[table] = after

        start = RAMP[:, None, None]
        expected = follow(replay, start, lambda x: softmax(3 * RAMP[:, None] * x, 1), update)
        np.testing.assert_allclose(replay.cohort.attractions, expected, atol=1e-9)

    @pytest.mark.slow
    def test_win_stay_lose_shift(self, case, per_state):
        replay = Replay(ma.WinStayLoseShift(N, RAMP, per_state=per_state), case)
        k, chances, actions = replay.game.actions, [], []
        plans = dict(enumerate(np.eye(k)[replay.start.T]))
        for now in range(ROUNDS):
            if (plan := plans.pop(replay.table[now], None)) is not None:  # a new draw
                chances.append(plan)
                actions.append(replay.actions[now])
            if now >= replay.game.delay:
                then, paid, _ = replay.payment(now)
                played = replay.actions[then]
                shift, stay = (RAMP * (paid[played] < paid.max()))[:, None], np.eye(k)[played]
                plans[replay.table[then]] = (1 - shift) * stay + shift * (1 - stay) / (k - 1)
        assert_drawn_from(chances, np.array(actions))


def test_full_belief_learning_is_fictitious_play():
    """Each attraction is then the mean of what its action would have paid, in all the rounds."""
    replay = Replay(ma.ExperienceWeighted(N, 1, 1, 1, 1, experience=0), TWO_SIDED[0])
    means = np.mean([replay.payment(now)[2] for now in range(ROUNDS)], axis=0)
    np.testing.assert_allclose(replay.cohort.attractions[:, 0], means, atol=1e-12)


@pytest.mark.parametrize("case", TWO_SIDED, ids=str)
def test_a_gene_sets_the_choices_until_its_score_falls_below_the_threshold(case):
    policy = ma.Evolving(N, prize=RAMP + 0.3, threshold=-10 * RAMP, mutation=RAMP)
    sim = mg.Simulation([policy, ma.CoinFlip(RIVALS)], memory=2, seed=1, **case.settings)
    trend, wins, losses, actions, chances, follows = {}, np.zeros(N), np.zeros(N), [], [], []
    for now in range(ROUNDS):
        genes, trace = sim.cohorts[0].genes, sim.record(1)
        actions.append(trace.actions[0, :N])
        if trace.state[0] in trend:
            chances.append(np.transpose([1 - genes, genes]))
            follows.append(actions[-1] == trend[trace.state[0]])
        trend[trace.state[0]] = trace.winner[0]
        if now >= sim.game.delay:
            paid = case.pay(np.bincount(trace.actions[0], minlength=2))
            won = actions[now - sim.game.delay] == paid.argmax()
            wins, losses = wins + won, losses + ~won
        failed = (RAMP + 0.3) * wins - losses < -10 * RAMP
        wins[failed] = losses[failed] = 0
        change = abs(sim.cohorts[0].genes - genes)
        np.testing.assert_array_equal(change > 0, failed)
        assert (change <= RAMP / 2).all()
    assert_drawn_from(chances, np.array(follows, int))


MOVING = Case({"capacity": mg.Schedule([30, 70, 55]), "payoff": "majority"}, None, -1, 1)


@pytest.mark.parametrize("case", [*TWO_SIDED, MOVING], ids=str)
def test_forecasters_act_on_the_predictor_that_missed_least(case):
    window, replay = 4, Replay(ma.Forecasters(N, 6, 4, 100 * RAMP), case)
    w, attendance, delay = replay.cohort.weights, replay.trace.attendance, replay.game.delay

    def forecasts(now):
        return 100 * RAMP[:, None] * w[..., 0] + w[..., 1:] @ attendance[now - window : now][::-1]

    for now in range(2 * window + delay, ROUNDS):
        errors = sum(abs(attendance[t] - forecasts(t - delay)) for t in range(now - window, now))
        trusted = forecasts(now)[AGENTS, errors.argmin(axis=1)]
        if case is MOVING:
            goes = trusted > [30, 70, 55][now % 3]
        else:
            goes = trusted <= (52 if case.settings["payoff"] is lopsided else 50)
        np.testing.assert_array_equal(replay.actions[now], goes)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"payoff": "linear"}, {"payoff": "share", "delay": 2}])
@pytest.mark.parametrize(
    "policy",
    [
        ma.RothErev(71, forgetting=0.1, per_state=True),
        ma.Exp3(71, np.linspace(0.1, 1, 71), per_state=True),
        ma.Hedge(71, impact=0.5, per_state=True),
        ma.RegretMatching(71, per_state=True),
        ma.WinStayLoseShift(71, np.arange(71) % 2, per_state=True),
    ],
    ids=lambda policy: type(policy).__name__,
)
def test_the_rule_for_two_resources_is_the_rule_for_two_sides(policy, settings):
    """The two-sided cohort is shown a game of the general one, and must learn the same."""
    sim = mg.Simulation(policy, resources=2, memory=1, seed=0, **settings)
    trace, game = sim.record(61), mg.Game(71, memory=1, **settings)
    assert set(trace.state[: 60 - game.delay]) == {0, 1}
    sides = policy.spawn(game, rng := np.random.default_rng(0))
    for now, (winner, actions) in enumerate(zip(trace.winner, trace.actions, strict=True)):
        then = now - game.delay
        outcome = game.payoff_rule.outcome(trace.state[then], 0, winner, actions.sum(), 35, 35)
        sides.act(trace.state[now], rng)
        cohorts.after_round(sides, outcome, actions)
        if then >= 0:
            cohorts.learn(sides, outcome, trace.actions[then], rng)
    general = learned(sim.cohorts[0], 71)
    if hasattr(sides, "scores"):
        general -= general[..., :1]
    np.testing.assert_allclose(learned(sides, 71), general, atol=1e-9)
