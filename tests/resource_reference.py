"""Games with resources and their agents, one by one, from the equations in docs/resources.md.

Nothing here is shared with the package. Rewards are fractions, so ties are exact.
"""

import inspect
import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np


class Rules(NamedTuple):
    n: int
    sides: int
    capacities: Any  # or None
    abstain: bool
    payoff: Any

    def targets(self, attendance):
        if self.capacities:
            return [capacity + Fraction(1, 2) for capacity in self.capacities]
        return [Fraction(sum(attendance), self.sides)] * self.sides

    def contenders(self, attendance):
        """The resources among which the winner is drawn."""
        rooms = [t - crowd for t, crowd in zip(self.targets(attendance), attendance, strict=True)]
        merits = self.rewards(attendance, None)[: self.sides] if callable(self.payoff) else rooms
        best = min(merits) if self.payoff == "majority" else max(merits)
        return [resource for resource, merit in enumerate(merits) if merit == best]

    def rewards(self, attendance, winner):
        """For each action."""
        rooms = [t - crowd for t, crowd in zip(self.targets(attendance), attendance, strict=True)]
        if self.payoff == "sign" and self.capacities:
            rewards = [1 if room > 0 else -1 for room in rooms]
        elif self.payoff == "sign":
            rewards = [1 if resource == winner else -1 for resource in range(self.sides)]
        elif self.payoff in ("linear", "majority"):
            rewards = [(2 if self.payoff == "linear" else -2) * room / self.n for room in rooms]
        elif self.payoff == "share":
            rewards = [Fraction(1, crowd or 1) for crowd in attendance]
        else:
            known = {"n": self.n, "capacity": np.array(self.capacities)}
            names = list(inspect.signature(self.payoff).parameters)[1:]
            given = self.payoff(np.array(attendance), **{name: known[name] for name in names})
            rewards = [Fraction(float(reward)) for reward in given]
        return rewards + [0] * self.abstain

    def reward_if_switched(self, attendance, action, to):
        """Move one agent, settle the round again, and average over the draw of its winner."""
        moved = [crowd - (at == action) + (at == to) for at, crowd in enumerate(attendance)]
        contenders = self.contenders(moved)
        return Fraction(sum(self.rewards(moved, each)[to] for each in contenders), len(contenders))


def chances(values, inverse_temperature):
    """Boltzmann's, or without a temperature equal ones for the best."""
    best = max(values)
    if inverse_temperature is None:
        weights = [value == best for value in values]
    else:
        weights = [math.exp(inverse_temperature * (value - best)) for value in values]
    return [weight / sum(weights) for weight in weights]


class ClassicalAgent:
    def __init__(self, tables, scores, inverse_temperature, actions):
        self.tables, self.scores = tables, [Fraction(score) for score in scores]
        self.inverse_temperature, self.actions = inverse_temperature, actions

    def chances(self, state):
        each = [0.0] * self.actions
        shares = chances(self.scores, self.inverse_temperature)
        for table, share in zip(self.tables, shares, strict=True):
            each[table[state]] += share
        return each

    def learn(self, state, action, rewards, new_state):
        for index, table in enumerate(self.tables):
            self.scores[index] += rewards[table[state]]


class QAgent:
    def __init__(self, q, alpha, gamma, epsilon, temperature, target):
        self.q_values, self.alpha, self.gamma, self.target = q, alpha, gamma, target
        self.epsilon, self.temperature = epsilon, temperature

    def chances(self, state):
        values = self.q_values[state]
        if self.temperature is not None:
            return chances(values, 1 / self.temperature)
        return [(1 - self.epsilon) * p + self.epsilon / len(values) for p in chances(values, None)]

    def learn(self, state, action, rewards, new_state):
        ahead, here = self.q_values[new_state], self.q_values[state]
        worth = max(ahead)
        if self.target == "expected":
            worth = sum(p * value for p, value in zip(self.chances(new_state), ahead, strict=True))
        target = float(rewards[action]) + self.gamma * worth
        here[action] = (1 - self.alpha) * here[action] + self.alpha * target


class Speculator:
    def __init__(self, table, threshold, scale, actions):
        self.table, self.threshold, self.scale = table, Fraction(threshold), scale
        self.scores, self.actions = 0, actions

    def chances(self, state):
        choice = self.table[state] if self.scores > 0 else self.actions - 1
        return [float(action == choice) for action in range(self.actions)]

    def learn(self, state, action, rewards, new_state):
        self.scores += self.scale * rewards[self.table[state]] - self.threshold


class Diner:
    def __init__(self, rules):
        self.rules, self.place, self.returning = rules, 0, 1 / rules.sides

    def chances(self, state):
        elsewhere = (1 - self.returning) / (self.rules.sides - 1)
        each = [self.returning if at == self.place else elsewhere for at in range(self.rules.sides)]
        return each + [0.0] * self.rules.abstain

    def watch(self, action, attendance):
        room = self.rules.capacities[action] if self.rules.capacities else 1
        self.place, self.returning = action, min(1, room / attendance[action])

    def learn(self, state, action, rewards, new_state):
        pass


class Die:
    def __init__(self, actions):
        self.actions = actions

    def chances(self, state):
        return [1 / self.actions] * self.actions

    def learn(self, state, action, rewards, new_state):
        pass
