"""A whole evaluation, and regret alone."""

import time
from functools import partial

import numpy as np

import minority_env as mg
from minority_agents import FromFunction, QLearning, mixed_population
from timing import peak_bytes, report, seconds, work


def plain_regret(trace, game):
    """NumPy, for the sign payoff."""
    ones = trace.attendance[:, None] - trace.actions
    by_side = np.where(ones <= game.capacity, -1, 1), np.where(ones < game.capacity, 1, -1)
    best = sum(
        np.maximum(*(rewards[trace.state == state].sum(0) for rewards in by_side))
        for state in range(game.states)
    )
    return (best - trace.rewards.sum(0)) / len(ones)


def small_network(rows):
    """One hidden layer, untrained. With resources, the last action has a column for each."""
    hidden = np.tanh(rows @ np.full((rows.shape[1], 32), 0.1, np.float32))
    odds = np.exp(hidden @ np.zeros((32, max(2, rows.shape[1] - 1)), np.float32))
    return odds / odds.sum(axis=1, keepdims=True)


def time_evaluation(policy, suite, **options):
    evaluate = partial(mg.evaluate, policy, mg.benchmark.suite(suite), progress=False, **options)
    evaluate(runs=1)
    peak = peak_bytes(partial(evaluate, runs=1))
    start = time.process_time()
    runs = evaluate(runs=work(50))["seed"].size
    case = f"evaluate {type(policy).__name__} in {suite}: {runs} runs on one core"
    report(case, time.process_time() - start, None, "", peak)


def main(full):
    simulation = mg.Simulation(mixed_population(301, 0.7), seed=0)
    played = simulation.record(5000), simulation.game
    ours, plain = partial(mg.analysis.regret, *played), partial(plain_regret, *played)
    np.testing.assert_allclose(ours(), plain())
    case = "regret of 301 agents over 5,000 rounds"
    report(case, seconds(ours), seconds(plain), "NumPy", peak_bytes(ours))

    network = FromFunction(1, small_network, ("last_action", "last_reward"))
    time_evaluation(QLearning(1), "v1")
    time_evaluation(QLearning(1), "coordination")
    if full:
        time_evaluation(network, "v1")
        time_evaluation(network, "coordination", max_warm_up=2000)
