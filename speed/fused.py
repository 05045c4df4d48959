"""`Simulation` against a plain agent-by-agent numba loop. Times are for one round."""

import functools

import numpy as np

import minority_env as mg
from minority_agents import Classical, DiverseBias, QLearning, mixed_population
from plain_loop import PlainLoop
from timing import cases, peak_bytes, report, seconds, work

AGAINST = "plain numba loop"


def compare(case, population, *, burn_in=0, play=mg.Simulation.run, **game):
    """Time both loops after a burn-in, report them, and return the two times."""
    sim = mg.Simulation(population, seed=0, **game)
    plain = PlainLoop(sim.policies, sim.game)
    rounds = work(max(2, 3_000_000 // (sim.game.n + 30)))
    for loop in sim, plain:
        loop.run(max(burn_in, 2 * rounds))
    ours = seconds(lambda: play(sim, 8 * rounds), repeats=3, at_least=0.02) / (8 * rounds)
    baseline = seconds(lambda: plain.run(rounds), repeats=3, at_least=0.02) / rounds
    peak = peak_bytes(lambda: play(mg.Simulation(population, seed=0, **game), 8 * rounds))
    report(case, ours, baseline, AGAINST, peak)
    return ours, baseline, peak


def headline():
    ours, baseline, peak = zip(
        *(
            compare(f"paper, f_c = {f_c}", mixed_population(301, f_c), burn_in=work(2_000_000))
            for f_c in (0, 0.25, 0.5, 0.75, 1)
        ),
        strict=True,
    )
    report("paper, mean of the five", np.mean(ours), np.mean(baseline), AGAINST, max(peak))


def breadth():
    for n in cases(11, 51, 77, 1_001, 10_001, 100_001, 1_000_001):
        compare(f"n = {n:,}, half Q-learners", mixed_population(n, 0.5))
    for n in cases(51, 1_000_001):
        compare(f"n = {n:,}, classical", Classical(n))
        compare(f"n = {n:,}, Q-learners", QLearning(n))
    for memory in 1, 6, 9, 12:
        compare(f"memory {memory}, n = 457", mixed_population(457, 0.6), memory=memory)
    for strategies in 1, 3, 5, 8:
        compare(f"{strategies} strategies, n = 457", Classical(457, strategies))
    compare("8 strategies, n = 51, memory 1", Classical(51, 8), memory=1)
    for epsilon in 0.0, 0.07, 0.15, 0.5:
        compare(f"epsilon {epsilon}, n = 457", QLearning(457, epsilon=epsilon))
    compare("epsilon 0.5, n = 51", QLearning(51, epsilon=0.5))
    for n, cohorts in (457, 3), (457, 10), (51, 10):
        sizes = [len(seats) for seats in np.array_split(range(n), cohorts)]
        population = [(Classical, QLearning)[at % 2](size) for at, size in enumerate(sizes)]
        compare(f"{cohorts} cohorts, n = {n}", population)
    compare("diversity 100, n = 2,047", DiverseBias(2047, diversity=100), memory=1)
    for n in cases(51, 457, 10_001):
        compare(f"record, n = {n:,}", mixed_population(n, 0.5), play=mg.Simulation.record)


def variants():
    for n in cases(51, 457):
        mixed, ramp = mixed_population(n, 0.5), np.linspace(0.01, 0.2, n)
        compare(f"linear payoff, n = {n}", Classical(n), payoff="linear")
        compare(f"random history, n = {n}", mixed, history="random")
        compare(f"capacity 60%, n = {n}", mixed, capacity=int(0.6 * n))
        compare(f"thermal choice, n = {n}", Classical(n, inverse_temperature=1), payoff="linear")
        compare(f"market impact, n = {n}", Classical(n, impact=1), payoff="linear")
        compare(f"softmax, n = {n}", QLearning(n, temperature=0.3))
        compare(f"settings for each agent, n = {n}", QLearning(n, ramp, 1 - ramp, ramp))


def growth(full):
    """Whole runs of ten times the rounds: the time should follow, and the memory should not."""
    for rounds in cases(10**5, 10**6, 10**7, 10**8)[: 3 + full]:
        sim = mg.Simulation(mixed_population(301, 0.5), seed=0)
        run = functools.partial(sim.run, rounds)
        report(f"a run of {rounds:,} rounds", seconds(run, repeats=1), None, "", peak_bytes(run))


def main(full=False):
    headline()
    breadth()
    variants()
    growth(full)
