"""What a change of rules, or a wrapper, costs beside the plain game. Times are for one round."""

import numpy as np

import minority_env as mg
from minority_agents import Frozen, WithMemory, WithPayoff, WithState, mixed_population
from timing import by_turns, cases, peak_bytes, report, seconds, work


def won_last(outcome):
    return outcome.next_state


def sign(attendance, capacity):
    return (-1, 1) if attendance <= capacity else (1, -1)


def linear(attendance, n):
    return (2 * attendance - n) / n, (n - 2 * attendance) / n


def compare(case, population, plain, **settings):
    rounds = work(20_000_000 // (sum(policy.n for policy in population) + 30))

    def make():
        return mg.Simulation(population, seed=0, **settings)

    sim, baseline = make(), mg.Simulation(plain[0], seed=0, **plain[1])
    for each in sim, baseline:
        each.run(3 * rounds)
    ours, theirs = by_turns(lambda: sim.run(rounds), lambda: baseline.run(rounds), turns=5)
    peak = peak_bytes(lambda: make().run(rounds))
    report(case, ours / rounds, theirs / rounds, "the plain game", peak)


def rules(n):
    """Most cases play the very game that the plain one does, so only the mechanism differs."""
    who = mixed_population(n, 0.5)
    plain = who, {}
    states = mg.Simulation(who, seed=0).record(100_003, actions=False).state
    for name, wrap in {
        "WithMemory": lambda policy: WithMemory(policy, 3),
        "WithState": lambda policy: WithState(policy, won_last),
        "WithPayoff": lambda policy: WithPayoff(policy, "sign"),
    }.items():
        compare(f"{name} round the Q-learners, n = {n:,}", [who[0], wrap(who[1])], plain)
    compare(f"Frozen round the Q-learners, n = {n:,}", [who[0], Frozen(who[1])], plain)
    compare(f"a user's sign payoff, n = {n:,}", who, plain, payoff=sign)
    compare(f"a user's linear payoff, n = {n:,}", who, (who, {"payoff": "linear"}), payoff=linear)
    for delay in 1, 1000:
        compare(f"a delay of {delay:,}, n = {n:,}", who, plain, delay=delay)
    capacities = n // 2 + np.arange(1000) % 3 - 1
    compare(f"a capacity's Schedule, n = {n:,}", who, plain, capacity=mg.Schedule(capacities))
    compare(f"a history's Schedule, n = {n:,}", who, plain, history=mg.Schedule(states))


def carrying_on(n):
    sim = mg.Simulation(mixed_population(n, 0.5), seed=0)
    sim.run(1000)

    def rebuild():
        return mg.Simulation(sim.population(), state=sim.state, seed=0)

    def track():
        return sim.track(100_000, every=1000)

    report(
        f"a simulation from population(), n = {n:,}",
        seconds(rebuild),
        None,
        "",
        peak_bytes(rebuild),
    )
    ours, theirs = by_turns(track, lambda: sim.run(100_000), turns=3)
    report(f"track every 1,000, n = {n:,}", ours / 1e5, theirs / 1e5, "run", peak_bytes(track))


def main(full=False):
    for n in cases(301, 51, 10_001)[: 3 if full else 2]:
        rules(n)
        carrying_on(n)
