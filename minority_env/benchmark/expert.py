"""The expert's mean reward in a scenario is the reference, which has the score 1."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from minority_env import checks
from minority_env._support.arrays import Floats
from minority_env.benchmark.plans import Integers, all_plans, count_alike, group_members
from minority_env.game.outcomes import Outcome, ResourceOutcome
from minority_env.game.policy import Policy
from minority_env.game.rules import Game

_Cue: TypeAlias = tuple[int, int, int]
"""A cue is a group, its state, and the lead of side 1 in that state's wins (0 without `tally`)."""

_PRIOR_ROUNDS = 1e-6  # Every attendance starts with this count, so that a new cue has chances.


@dataclass(frozen=True)
class Expert(Policy):
    """One planner plays all `n` seats. It knows the rules, and which cue moves the crowd.

    For each cue it counts how the crowd has split, which is the attendance less its own seats. It
    then plays the joint action that would have won the most seats against those splits and the
    coming capacity. It looks only one round ahead, so a learner who steers the crowd can beat it.

    Attributes:
        tally: Whether the cue holds, beside the state, how far side 1 leads in that state's wins.
            Classical agents score their tables by that lead.
    """

    tally: bool = False

    plays_resources = plays_graphs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(tally=checks.flag("tally", self.tally))

    def spawn(self, game: Game, rng: np.random.Generator) -> "_Planner":
        if game.payoff != "sign" or game.abstain or game.watch or isinstance(game.resources, int):
            raise checks.CannotPlay(
                "Expert plans for the sign payoff, with two sides or with resources that have "
                "capacities, and with no abstaining or watching"
            )
        return _Planner(self, game)


class _Planner:
    """This is the expert's cohort. A group is the whole game, or on a graph a neighbourhood.

    Attributes:
        sizes: (groups, 1): the number of agents in each group.
        capacity: (groups, 1): the coming capacity of side 1 in each group.
        splits: For each cue, `[action, k + 1]` counts the rounds in which at most k agents of the
            crowd took that action. The columns start with k = -1, which never happens.
        leads: (groups, states): how many more rounds side 1 has won than lost.
        unpaid: The cues of each round whose actions still wait for their reward.
    """

    def __init__(self, policy: Expert, game: Game) -> None:
        self.game = game
        self.tally = policy.tally
        if game.graph is None:
            seats = range(policy.n)
            self.sizes: Integers = np.full((1, 1), game.n)
            self.capacity: Floats = np.full((1, 1), game.capacities[0], np.float64)
        else:
            seats = range(game.n)[game.seats]
            self.sizes = game.graph.degrees[game.seats, None] + 1
            self.capacity = (self.sizes - 1) / 2

        self.plans = all_plans(game, seats)
        self.members = group_members(game, seats)
        if game.delay:
            self.members[:] = 0  # An action is no part of the later attendance that pays it.
        groups = len(self.members)
        # Under each plan, each seat's chance stands at this flat index of `_chances_to_win`.
        group_of_seat = np.arange(policy.n) % groups
        self.chance_indices = np.ravel_multi_index(
            (group_of_seat, self.plans, count_alike(self.plans, self.members)),
            (groups, game.actions, policy.n + 1),
        )

        self.crowd_sizes = np.arange(-1, self.sizes.max() + 1)
        prior = np.tile(_PRIOR_ROUNDS * (self.crowd_sizes + 1), (game.actions, 1))
        self.splits: dict[_Cue, Floats] = defaultdict(prior.copy)
        self.leads = np.zeros((groups, game.states), np.int64)
        self.unpaid: deque[list[_Cue]] = deque()

    def act(self, state: int | Integers, rng: np.random.Generator) -> Integers:
        states = np.ravel(state).tolist()
        cues = [(group, own, self.leads[group, own]) for group, own in enumerate(states)]
        self.unpaid.append(cues)
        chances = self._chances_to_win(np.array([self.splits[cue] for cue in cues]))
        expected_winners = chances.take(self.chance_indices).sum(axis=1)
        best: Integers = self.plans[expected_winners.argmax()]
        return best

    def _chances_to_win(self, splits: Floats) -> Floats:
        """Return (groups, actions, own seats that take the action): the chance that it wins."""
        if self.game.resources is None:
            places = np.hstack([self.sizes - 1 - self.capacity, self.capacity])
        else:
            places = np.atleast_2d(self.game.resources)
        own_seats = np.arange(self.plans.shape[1] + 1)
        left_for_crowd = places[..., None] - own_seats
        column = (left_for_crowd + 1).clip(0, len(self.crowd_sizes) - 1)
        # A neighbourhood of even size has half a place, which goes by lot.
        wins_without_it = np.take_along_axis(splits, np.floor(column).astype(int), axis=2)
        wins_with_it = np.take_along_axis(splits, np.ceil(column).astype(int), axis=2)
        rounds = splits[..., -1:]
        return (wins_without_it + wins_with_it) / (2 * rounds)

    def after_round(self, outcome: Outcome | ResourceOutcome, actions: Integers) -> None:
        if isinstance(outcome, Outcome):
            attendance = np.array([self.game.n - outcome.attendance, outcome.attendance])
            self.capacity[:] = outcome.next_capacity
        else:
            attendance = outcome.attendance
        own_attendance = self.members @ np.eye(self.game.actions)[actions]
        crowd_attendance = attendance.T - own_attendance
        if len(self.unpaid) > self.game.delay:
            for cue, split in zip(self.unpaid.popleft(), crowd_attendance, strict=True):
                # The round counts in every column from its attendance on.
                self.splits[cue] += split[:, None] <= self.crowd_sizes
        if self.tally:
            winners = np.ravel(outcome.winner)
            self.leads[range(len(winners)), outcome.state] += 2 * winners - 1

    def learn(self, outcome: Outcome | ResourceOutcome, actions: Integers) -> None:
        """Do nothing, since `after_round` takes the notes, with or without a delay."""
