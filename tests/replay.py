"""Replays a recorded game through the plain reference, and checks every round of it."""

from types import SimpleNamespace

import numpy as np

import minority_env as mg
import reference
from minority_agents import Classical, Frozen, QLearning, WithMemory, WithPayoff, WithState


def agents_of(policy, cohort):
    def each(setting):
        return setting if isinstance(setting, tuple) else [setting] * policy.n

    if isinstance(policy, Classical):
        columns = cohort.tables.tolist(), cohort.scores, each(policy.inverse_temperature)
        return list(map(reference.ClassicalAgent, *columns))
    if isinstance(policy, QLearning):
        settings = policy.alpha, policy.gamma, policy.epsilon, policy.temperature, policy.target
        return list(map(reference.QAgent, cohort.q_values.tolist(), *map(each, settings)))
    return [reference.CoinAgent() for _ in range(policy.n)]


class Cohort:
    """Reference agents, with what the wrappers round their policy ask of them."""

    def __init__(self, policy, cohort, payoff):
        self.payoff, self.learns, self.views = payoff, True, []
        while isinstance(policy, mg.Wrapper):
            self.learns &= not isinstance(policy, Frozen)
            if isinstance(policy, WithPayoff):
                self.payoff = policy.payoff
            elif isinstance(policy, WithMemory | WithState):
                self.views.append(policy)
            policy = policy.policy
        self.policy, self.agents = policy, agents_of(policy, cohort)

    def states(self, trace, states, memory, history):
        """The state that the agents see in each round, and after the last."""
        for view in self.views:
            own = [view.start]
            if isinstance(view, WithMemory) and history == "real":
                drawn, shown = format(view.start, "020b"), format(states[0], f"0{memory}b")
                own = [int((drawn[:-memory] + shown)[-view.memory :], 2)]
            for t, (winner, attendance) in enumerate(
                zip(trace.winner, trace.attendance, strict=True)
            ):
                if isinstance(view, WithMemory):
                    own.append(reference.next_state(own[-1], winner, view.memory))
                elif view.state == "attendance":
                    own.append(attendance)
                else:
                    facts = {"winner": winner, "attendance": attendance}
                    own.append(view.state(SimpleNamespace(next_state=states[t + 1], **facts)))
            states, memory = own, getattr(view, "memory", None)
            history = "real" if memory else "own"
        return states

    def check(self, cohort, tolerance):
        if isinstance(self.policy, Classical):
            found, expected = cohort.scores, [list(map(float, a.scores)) for a in self.agents]
        elif isinstance(self.policy, QLearning):
            found, expected = cohort.q_values, [agent.q for agent in self.agents]
        else:
            return
        np.testing.assert_allclose(found.ravel(), np.ravel(expected), rtol=0, atol=tolerance)


def in_round(setting, t):
    return int(setting.values[t % len(setting)]) if isinstance(setting, mg.Schedule) else setting


def replay(population, rounds, seed=0, tolerance=0, **settings):
    """Check every round and the final tables. Return the actions and the chance each had of 1."""
    sim, twin = (mg.Simulation(population, seed=seed, **settings) for _ in range(2))
    n = sim.game.n
    defaults = {"memory": 3, "capacity": n // 2, "payoff": "sign", "history": "real", "delay": 0}
    game = SimpleNamespace(**defaults | {k: v for k, v in settings.items() if v is not None})
    cohorts = [Cohort(*pair, game.payoff) for pair in zip(sim.policies, sim.cohorts, strict=True)]
    trace = sim.record(rounds)
    states, played = [*trace.state.tolist(), sim.state], trace.actions.tolist()
    capacities = [in_round(game.capacity, t) for t in range(rounds)]

    for t, actions in enumerate(played):
        winner, rewards = reference.settle(n, sum(actions), capacities[t], game.payoff)
        assert (trace.winner[t], trace.attendance[t]) == (winner, sum(actions))
        assert [trace.payoff_zero[t], trace.payoff[t]] == list(map(float, rewards))
        if game.history == "real":
            assert states[t + 1] == reference.next_state(states[t], winner, game.memory)
        elif game.history != "random":
            assert states[t : t + 2] == [in_round(game.history, t), in_round(game.history, t + 1)]
    assert trace.capacity.tolist() == capacities

    chances, paid = np.zeros((rounds, n)), np.zeros((rounds, n))
    for cohort, ours, seats in zip(cohorts, sim.cohorts, sim.seats, strict=True):
        own = cohort.states(trace, states, game.memory, game.history)
        for t in range(rounds):
            chances[t, seats] = [agent.chance_of_one(own[t]) for agent in cohort.agents]
            if (then := t - game.delay) < 0:
                continue
            _, rewards = reference.settle(n, sum(played[t]), capacities[t], cohort.payoff)
            paid[t, seats] = [rewards[action] for action in played[then][seats]]
            for agent, action in zip(cohort.agents, played[then][seats], strict=True):
                if cohort.learns:
                    agent.learn(own[then], action, rewards, own[then + 1])
        cohort.check(ours, tolerance)
    assert not (chances == 1 - trace.actions).any(), "an agent took an impossible action"
    assert (trace.rewards == paid).all()

    stats = twin.run(rounds)
    means = [paid[:, seats].mean() if paid[:, seats].size else np.nan for seats in sim.seats]
    np.testing.assert_allclose(stats.cohort_reward, means, atol=1e-12)
    np.testing.assert_allclose(stats.waste, np.mean((trace.attendance - capacities - 0.5) ** 2) / n)
    return trace.actions, chances
