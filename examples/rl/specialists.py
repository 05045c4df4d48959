"""Each of these short scripts knows what moves one scenario, and learns nothing else.

All are decentralised: a seat's action follows from what that seat may observe.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

import minority_env as mg
from minority_agents import FromFunction


@dataclass(frozen=True)
class Specialist(mg.Policy):
    """Its agents are `script(n, game)`."""

    script: type

    plays_resources = plays_graphs = True

    def spawn(self, game, rng):
        return self.script(self.n, game)


class Script:
    """A script takes its notes in `after_round`, and has no use for its rewards."""

    def learn(self, outcome, actions):
        pass


class Contrarian(Script):
    """Classical agents pile onto the side that last won in a state, so it takes the other."""

    def __init__(self, n, game):
        self.n = n
        self.last_winner = np.zeros(game.states, int)

    def act(self, state, rng):
        return np.full(self.n, 1 - self.last_winner[state])

    def after_round(self, outcome, actions):
        self.last_winner[outcome.state] = outcome.winner


class Counter(Script):
    """Each seat takes the side that has most often won the round that pays for this state."""

    def __init__(self, n, game):
        self.seats = np.arange(n)
        self.lead_of_side_one = np.zeros((n, game.states), int)
        self.delay = game.delay
        self.unpaid_states = deque()

    def act(self, state, rng):
        lead = self.lead_of_side_one[self.seats, state]
        return np.where(lead == 0, rng.random(len(lead)) < 0.5, lead > 0)

    def after_round(self, outcome, actions):
        self.unpaid_states.append(np.copy(outcome.state))
        if len(self.unpaid_states) > self.delay:
            state = self.unpaid_states.popleft()
            self.lead_of_side_one[self.seats, state] += np.where(outcome.winner == 1, 1, -1)


class Ladder(Script):
    """In the order of their ids, the seats fill the room that the crowd last left in this state.

    The action with the most room fills first, and the one with the least takes all who are left.
    Every seat can work out what the others did, so each can tell the crowd's attendance.
    """

    def __init__(self, n, game):
        self.ids = np.arange(n)
        self.game = game
        self.crowd = np.zeros((game.states, game.actions), int)
        self.places = game.resources or self.both_sides(game.capacities[0], game.n - 1)

    @staticmethod
    def both_sides(side_one, total):
        return np.array([total - side_one, side_one])

    def act(self, state, rng):
        room = (self.places - self.crowd[state]).clip(0)
        roomiest_first = np.argsort(-room, kind="stable")
        first_ids_left_out = room[roomiest_first].cumsum()[:-1]
        return roomiest_first[np.searchsorted(first_ids_left_out, self.ids, side="right")]

    def after_round(self, outcome, actions):
        attendance = outcome.attendance
        if self.game.resources is None:
            attendance = self.both_sides(attendance, self.game.n)
            self.places = self.both_sides(outcome.next_capacity, self.game.n - 1)
        self.crowd[outcome.state] = attendance - np.bincount(actions, minlength=self.game.actions)


V1_SCRIPTS = {
    "herd-v1": Contrarian,
    "hidden-bias-v1": Ladder,
    "fill-v1": Ladder,
    "delay-v1": Counter,
    "capacity-v1": Ladder,
    "resources-v1": Ladder,
    "village-v1": Counter,
    "hubs-v1": Counter,
}


def remove_the_excess(rows):
    """Each seat on the crowded side moves with the chance that would just remove the excess."""
    side, attendance, target = rows.T
    on_side_one = side > 0
    # The features run from -1 for nobody to +1 for everybody.
    own_share = np.where(on_side_one, 1 + attendance, 1 - attendance) / 2
    excess_share = (side * (attendance - target)).clip(0) / 2
    moves = excess_share / own_share
    chance_of_side_one = np.where(on_side_one, 1 - moves, moves)
    return np.where(side == 0, (1 + target) / 2, chance_of_side_one)


TIDE_SCRIPT = FromFunction(1, remove_the_excess, ("last_action", "attendance", "capacity"))
