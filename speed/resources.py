"""Games with resources against a plain agent-by-agent numba loop. Times are for one round."""

import numba
import numpy as np

import minority_env as mg
from minority_agents import Classical, CrowdAvoiding, QLearning, Speculators, WithState
from plain_loop import best_strategy
from timing import cases, peak_bytes, report, seconds, work


@numba.njit
def plain_rounds(rounds, resources, states, linear, tables, scores, q, rng):
    """The least attended resource wins, and Q-learners have the default rates. Gives the waste."""
    n, alpha, gamma, epsilon = len(tables) + len(q), 0.1, 0.9, 0.01
    actions, crowds = np.zeros(len(q), np.int64), np.zeros(resources, np.int64)
    rewards, state, squares = np.zeros(resources), 0, 0.0
    for _ in range(rounds):
        crowds[:] = 0
        for agent in range(len(tables)):
            crowds[tables[agent, best_strategy(scores, agent, rng), state]] += 1
        for agent in range(len(q)):
            action = 0
            if rng.random() < epsilon:
                action = int(rng.random() * resources)
            else:
                for other in range(1, resources):
                    if q[agent, state, other] > q[agent, state, action]:
                        action = other
            actions[agent] = action
            crowds[action] += 1

        winner, ties = 0, 1
        for resource in range(1, resources):
            if crowds[resource] < crowds[winner]:
                winner, ties = resource, 1
            elif crowds[resource] == crowds[winner]:
                ties += 1
                if rng.random() * ties < 1:
                    winner = resource
        for resource in range(resources):
            room = n - resources * crowds[resource]
            rewards[resource] = room if linear else 2 * (resource == winner) - 1
            squares += (room / resources) ** 2
        new_state = (resources * state + winner) % states

        for agent in range(len(tables)):
            for strategy in range(scores.shape[1]):
                scores[agent, strategy] += rewards[tables[agent, strategy, state]]
        scale = 2 / (n * resources) if linear else 1.0
        for agent in range(len(q)):
            action, future = actions[agent], q[agent, new_state, 0]
            for other in range(1, resources):
                future = max(future, q[agent, new_state, other])
            target = scale * rewards[action] + gamma * future
            q[agent, state, action] += alpha * (target - q[agent, state, action])
        state = new_state
    return squares / (2 * n * rounds)


def plain_loop(classical, learners, game):
    rng, resources = np.random.Generator(np.random.SFC64(0)), game.sides
    tables = rng.integers(resources, size=(classical, 2, game.states), dtype=np.int8)
    q = rng.uniform(-0.005, 0.005, (learners, game.states, resources))
    rules, scores = (resources, game.states, game.payoff == "linear"), np.zeros((classical, 2))
    return lambda rounds: plain_rounds(rounds, *rules, tables, scores, q, rng)


def compare(case, classical, learners, **game):
    population = [each for each in (Classical(classical), QLearning(learners)) if each.n]
    sim = mg.Simulation(population, seed=0, **game)
    plain, rounds = plain_loop(classical, learners, sim.game), work(3_000_000 // sim.game.n)
    for play in sim.run, plain:
        play(10 * rounds)
    ours = seconds(lambda: sim.run(4 * rounds), repeats=3, at_least=0.02) / (4 * rounds)
    baseline = seconds(lambda: plain(rounds), repeats=3, at_least=0.02) / rounds
    peak = peak_bytes(lambda: mg.Simulation(population, seed=0, **game).run(1))
    report(case, ours, baseline, "plain numba loop", peak)


def alone(case, population, rounds, **game):
    rounds = work(rounds)
    sim = mg.Simulation(population, seed=0, **game)
    peak = peak_bytes(lambda: mg.Simulation(population, seed=0, **game).run(1))
    report(case, seconds(lambda: sim.run(rounds), repeats=2) / rounds, None, "", peak)


def no_state(outcome):
    return 0


def growth():
    """Ten times the agents, the resources, and both. A table has a row for each state, so the
    agents here keep to one state while the game's number of them grows."""
    for name, policy in ("classical", Classical), ("Q-learners", QLearning):
        for n, resources in (301, 3), (3010, 3), (301, 30), (3010, 30):
            agents = WithState(policy(n), no_state, states=1)
            case = f"{name} with one state, n = {n:,}, K = {resources}"
            alone(case, agents, 3_000_000 // n, resources=resources, memory=1)
    for n in cases(256, 2560):
        case = f"Kolkata, n = K = {n:,}"
        alone(case, CrowdAvoiding(n), 10_000, resources=n, memory=1, payoff="share")
    for n in 512, 5120:
        market = [Classical(n // 4, 1), Speculators(3 * n // 4, 0.05)]
        alone(f"grand-canonical game, n = {n:,}", market, 10_000, payoff="linear", abstain=True)


def main(full=False):
    compare("classical, n = 301, K = 3", 301, 0, resources=3)
    compare("Q-learners, n = 301, K = 3", 0, 301, resources=3)
    compare("half of each, n = 301, K = 3", 150, 151, resources=3)
    compare("classical, linear payoff, n = 301, K = 3", 301, 0, resources=3, payoff="linear")
    for name, sizes in ("classical", (301, 0)), ("Q-learners", (0, 301)):
        compare(f"{name}, n = 301, K = 30, memory 1", *sizes, resources=30, memory=1)
    growth()
