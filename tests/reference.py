"""The game and its agents, one by one, from the equations of Zhang et al., arXiv:2509.11161.

Nothing here is shared with the package. Scores are fractions, so ties are exact.
"""

import inspect
import math
from fractions import Fraction


def settle(n, attendance, capacity, payoff):
    """The winner and the reward for each side (Eqs. 1 and 2)."""
    fits, imbalance = attendance <= capacity, Fraction(2 * (attendance - capacity) - 1, n)
    if payoff == "sign":
        rewards = [-1, 1] if fits else [1, -1]
    elif payoff == "linear":
        rewards = [imbalance, -imbalance]
    elif payoff == "majority":
        rewards = [-imbalance, imbalance]
    elif payoff == "share":
        rewards = [Fraction(1, crowd or 1) for crowd in (n - attendance, attendance)]
    else:
        known = {"attendance": attendance, "n": n, "capacity": capacity}
        rewards = payoff(*(known[name] for name in inspect.signature(payoff).parameters))
    return int(fits if rewards[0] == rewards[1] else rewards[1] > rewards[0]), rewards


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
    def __init__(self, q, alpha, gamma, epsilon, temperature, target):
        self.q, self.alpha, self.gamma, self.target = q, alpha, gamma, target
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
        zero, one = self.q[new_state]
        chance = self.chance_of_one(new_state)
        worth = max(zero, one) if self.target == "max" else (1 - chance) * zero + chance * one
        target = float(rewards[action]) + self.gamma * worth
        self.q[state][action] = (1 - self.alpha) * self.q[state][action] + self.alpha * target


class CoinAgent:
    def chance_of_one(self, state):
        return 0.5

    def learn(self, state, action, rewards, new_state):
        pass
