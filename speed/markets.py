"""Markets through each interface, beside a baseline. Times are for one round or one step."""

from dataclasses import dataclass

import numba
import numpy as np

import minority_env as mg
from environments import parallel_step, vector_step
from minority_agents import Classical, Speculators, WithWealth
from minority_env import analysis
from plain_loop import best_strategy
from timing import by_turns, cases, peak_bytes, report, work

STATES = 8
SHARE = 0.1
MARKET = {"market": mg.Market(), "payoff": "linear"}


@numba.njit
def plain_rounds(rounds, producers, tables, scores, wealth, rng):
    """Play a market priced by volume, and return the waste. The first `producers` stake 1."""
    n = len(tables)
    positions = np.zeros(n)
    state = 0
    squares = 0.0
    for _ in range(rounds):
        demand = 0.0
        volume = 0.0
        for agent in range(n):
            stake = 1.0 if agent < producers else SHARE * wealth[agent]
            positions[agent] = stake * tables[agent, best_strategy(scores, agent, rng), state]
            demand += positions[agent]
            volume += stake
        price_return = demand / volume if volume > 0 else 0.0
        for agent in range(n):
            for strategy in range(scores.shape[1]):
                scores[agent, strategy] -= tables[agent, strategy, state] * price_return
        for agent in range(producers, n):
            after = wealth[agent] - positions[agent] * price_return
            wealth[agent] = after if after >= 1e-250 else 0.0
        buyers_win = rng.random() < 0.5 if price_return == 0 else price_return < 0
        state = (2 * state + buyers_win) % STATES
        squares += demand**2
    return squares / (4 * n * rounds)


def plain_loop(n, producers):
    rng = np.random.Generator(np.random.SFC64(0))
    tables = 2 * rng.integers(2, size=(n, 2, STATES), dtype=np.int8) - 1
    scores = np.zeros((n, 2))
    wealth = np.ones(n)
    return lambda rounds: plain_rounds(rounds, producers, tables, scores, wealth, rng)


@dataclass(frozen=True)
class Gamblers(mg.Policy):
    """Plain Python agents who pick a side and a stake at random."""

    def spawn(self, game, rng):
        return GamblerCohort(self.n)


class GamblerCohort:
    def __init__(self, n):
        self.stakes = np.ones(n)

    def act(self, state, rng):
        self.stakes = rng.random(len(self.stakes))
        return rng.random(len(self.stakes)) < 0.5

    def learn(self, outcome, actions):
        pass


def numpy_loop(n):
    """Return the gamblers' market as a loop in NumPy, which sums only the waste."""
    cohort = GamblerCohort(n)
    rng = np.random.Generator(np.random.SFC64(0))

    def play(rounds):
        squares = 0.0
        for _ in range(rounds):
            buys = cohort.act(0, rng)
            volume = cohort.stakes.sum()
            demand = 2 * (cohort.stakes @ buys) - volume
            cohort.learn(demand / volume, buys)
            squares += demand**2
        return squares / (4 * n * rounds)

    return play


def traders(n, producers):
    """Return classical agents with wealth, after so many who stake 1."""
    wealthy = WithWealth(Classical(n - producers), SHARE)
    return [Classical(producers), wealthy] if producers else [wealthy]


def compare(case, make, baseline, against, rounds):
    """`make()` returns a function that plays so many rounds, as `baseline` is."""
    rounds = work(rounds)
    play = make()
    for each in play, baseline:
        each(3 * rounds)
    ours, theirs = by_turns(lambda: play(rounds), lambda: baseline(rounds), turns=5)
    report(case, ours / rounds, theirs / rounds, against, peak_bytes(lambda: make()(rounds)))


def against_plain_loop(case, n, producers, **rules):
    def make():
        return mg.Simulation(traders(n, producers), seed=0, **MARKET, **rules).run

    compare(case, make, plain_loop(n, producers), "plain numba loop", 20_000_000 // (n + 100))


def against_no_market(case, policy, method="run", rounds=50_000, **rules):
    """Time a market in which `policy` has wealth, beside the linear game of the same agents."""

    def make():
        population = [Classical(100), WithWealth(policy, SHARE)]
        return getattr(mg.Simulation(population, seed=0, **MARKET, **rules), method)

    plain = mg.Simulation([Classical(100), policy], seed=0, payoff="linear", **rules)
    compare(case, make, getattr(plain, method), "without a market", rounds)


def repeating(step):
    def play(steps):
        for _ in range(steps):
            step()

    return play


def environments():
    def settings(in_market):
        if in_market:
            return {"background": WithWealth(Classical(290)), "observe": "return", **MARKET}
        return {"background": Classical(290), "observe": "attendance", "payoff": "linear"}

    def vector(in_market=True):
        return repeating(vector_step(64, 301, **settings(in_market)))

    def parallel(in_market=True):
        return repeating(parallel_step(mg.parallel_env(301, **settings(in_market))))

    against = "without a market"
    compare("vector_env, 64 games of 11 seats + 290", vector, vector(False), against, 300)
    compare("parallel_env, 11 seats + 290", parallel, parallel(False), against, 1000)


def stylized_facts():
    trace = mg.Simulation(traders(301, 100), seed=0, **MARKET).record(200_000, actions=False)

    def plain(rounds):
        swings = trace.returns - trace.returns.mean()
        sizes = abs(trace.returns) - abs(trace.returns).mean()
        kurtosis = np.mean((swings**2) ** 2) / swings.var() ** 2
        pairs = [(series, lag) for series in (swings, sizes) for lag in (1, 10, 100)]
        return kurtosis, [x[lag:] @ x[:-lag] / (x @ x) for x, lag in pairs]

    def make():
        return lambda rounds: analysis.stylized_facts(trace)

    compare("stylized_facts", make, plain, "plain NumPy", len(trace.returns))


def main(full=False):
    against_plain_loop("301 classical agents with wealth", 301, 0)
    # Without producers the stakes soon cancel, so the other cases have some.
    for n in cases(11, 301, 100_001, 1_000_001)[: 4 if full else 3]:
        against_plain_loop(f"two thirds with wealth, n = {n:,}", n, n // 3)
    against_plain_loop("the same where agents may abstain, n = 301", 301, 100, abstain=True)
    speculators = Speculators(201, strategies=2)
    against_no_market("speculators with wealth, n = 301", speculators, abstain=True)
    against_no_market("a delay of 1, n = 301", Classical(201), delay=1)
    against_no_market("record, n = 301", Classical(201), "record", 10_000)

    def gamblers():
        return mg.Simulation(Gamblers(301), seed=0, **MARKET).run

    case = "a plain Python cohort with stakes, n = 301"
    compare(case, gamblers, numpy_loop(301), "plain NumPy", 2000)
    environments()
    stylized_facts()
