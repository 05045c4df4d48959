"""A market, agent by agent, from its rules. Nothing here is shared with the package."""

import math
from collections import deque

SIGNS = {0: -1, 1: 1, 2: 0}  # of selling, buying and abstaining


def price_return(actions, stakes, depth, impact, outside):
    """The demand, the volume and the return of one round."""
    demand = math.fsum(SIGNS[action] * stake for action, stake in zip(actions, stakes, strict=True))
    volume = math.fsum(stake for action, stake in zip(actions, stakes, strict=True) if action != 2)
    push = impact * demand / (depth or volume) if depth or volume else 0
    return demand, volume, push + outside


def unit_reward(action, change, payoff):
    """What a stake of 1 on `action` earns when the price has this return."""
    if payoff == "majority":
        return SIGNS[action] * change
    if payoff == "linear":
        return -SIGNS[action] * change
    return -SIGNS[action] * (math.copysign(1, change) if change else 0)


class Trader:
    """Stakes a `share` of its wealth, or else a fixed `stake`, and is paid after a delay."""

    def __init__(self, payoff, delay, stake=1.0, share=None, wealth=None):
        self.payoff, self.fixed, self.share, self.wealth = payoff, stake, share, wealth
        self.waiting = deque([(2, 0.0)] * delay)

    def stake(self):
        return self.fixed if self.share is None else self.share * self.wealth

    def settle(self, action, change):
        """Place this round's bet, and return the pay for the one that is due."""
        self.waiting.append((action, self.stake()))
        action, stake = self.waiting.popleft()
        pay = stake * unit_reward(action, change, self.payoff)
        if self.share is not None:
            self.wealth = max(self.wealth + pay, 0)
        return pay
