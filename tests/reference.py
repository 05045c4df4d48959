"""The game and its agents, one by one, from the equations of Zhang et al., arXiv:2509.11161.

Nothing here is shared with the package. Scores are fractions, so ties are exact.
"""

import math
from fractions import Fraction


def settle(actions, capacity, payoff):
    """The winner and the reward for each side (Eqs. 1 and 2)."""
    n, attendance = len(actions), sum(actions)
    limit = n // 2 if capacity is None else capacity
    winner = 1 if attendance <= limit else 0
    if payoff == "sign":
        return winner, [1 if side == winner else -1 for side in (0, 1)]
    imbalance = 2 * (attendance - limit) - 1
    return winner, [Fraction(-sign * imbalance, n) for sign in (-1, 1)]


def next_state(state, winner, memory):
    """Eq. 3: the newest winner is the lowest bit."""
    return int((format(state, f"0{memory}b") + str(winner))[1:], 2)


class ClassicalAgent:
    def __init__(self, tables, scores, inverse_temperature=None):
        self.tables, self.scores = tables, [Fraction(round(score)) for score in scores]
        self.inverse_temperature = inverse_temperature

    def chance_of_one(self, state):
        """Eq. 4."""
        best = max(self.scores)
        if self.inverse_temperature is None:
            weights = [score == best for score in self.scores]
        else:
            weights = [math.exp(self.inverse_temperature * (s - best)) for s in self.scores]
        ones = sum(
            weight * table[state] for weight, table in zip(weights, self.tables, strict=True)
        )
        return ones / sum(weights)

    def learn(self, state, action, rewards, new_state):
        """Eq. 5."""
        for index, table in enumerate(self.tables):
            self.scores[index] += rewards[table[state]]


class QAgent:
    def __init__(self, q, alpha, gamma, epsilon, temperature):
        self.q, self.alpha, self.gamma = q, alpha, gamma
        self.epsilon, self.temperature = epsilon, temperature

    def chance_of_one(self, state):
        """Eq. 6."""
        zero, one = self.q[state]
        if self.temperature is not None:
            return (1 + math.tanh((one - zero) / self.temperature / 2)) / 2
        greedy = 0.5 if zero == one else float(one > zero)
        return (1 - self.epsilon) * greedy + self.epsilon / 2

    def learn(self, state, action, rewards, new_state):
        """Eq. 7."""
        target = float(rewards[action]) + self.gamma * max(self.q[new_state])
        self.q[state][action] = (1 - self.alpha) * self.q[state][action] + self.alpha * target


class CoinAgent:
    def chance_of_one(self, state):
        return 0.5

    def learn(self, state, action, rewards, new_state):
        pass
