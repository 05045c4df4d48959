"""The expert whose reward is a scenario's reference."""

from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import combinations_with_replacement, islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.game.policy import Policy
from minority_env.game.rules import Game

MAX_PLANS = 100_000


@dataclass(frozen=True)
class Expert(Policy):
    """One planner for all `n` seats, who knows the rules and is told what moves the crowd.

    For each cue it counts how the others have split, which is the attendance less its own seats.
    It then plays the joint action that would have won most seats against those splits and the
    coming capacity. It looks only one round ahead, so a learner who steers the crowd can beat it.

    Attributes:
        tally: The cue is the state. With this it also holds how far side 1 leads in that state's
            wins, which is what classical agents score their tables by.
    """

    tally: bool = False

    plays_resources = plays_graphs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(tally=checks.flag("tally", self.tally))

    def spawn(self, game: Game, rng: np.random.Generator) -> "Planner":
        if game.payoff != "sign" or game.abstain or game.watch or isinstance(game.resources, int):
            raise checks.CannotPlay(
                "Expert plans for the sign payoff, with two sides or with resources that have "
                "capacities, and with no abstaining or watching"
            )
        return Planner(self, game)


def joint_actions(game: Game, seats: slice) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every way for some seats to act that the game can tell apart, and which of them meet.

    Returns:
        (plans, seats), and (groups, seats) with 1 for each group's members. The whole game is one
        group, and on a graph each seat has its own.
    """
    agents, actions = range(game.n)[seats], range(game.actions)
    if game.graph is None:
        plans: Any = combinations_with_replacement(actions, len(agents))
        members = np.ones((1, len(agents)))
    else:
        plans = product(actions, repeat=len(agents))
        members = np.array([np.isin(agents, [i, *game.graph.neighbors(i)]) for i in agents])
    if len(plans := list(islice(plans, MAX_PLANS + 1))) > MAX_PLANS:
        raise checks.CannotPlay(
            f"{len(agents)} seats have over {MAX_PLANS:,} joint actions: use fewer"
        )
    return np.array(plans, np.int64), members.astype(np.int64)


class Planner:
    """`splits[cue][action, k + 1]` counts the rounds in which at most k others chose the action."""

    def __init__(self, policy: Expert, game: Game) -> None:
        seats = game.seats if game.graph else slice(policy.n)
        self.game, self.tally = game, policy.tally
        self.plans, members = joint_actions(game, seats)
        # Under a delay, seats are no part of the attendance that pays them.
        self.members, groups = members * (game.delay == 0), len(members)
        self.sizes = game.graph.degrees[seats, None] + 1 if game.graph else np.full((1, 1), game.n)
        self.capacity = (self.sizes - 1) / 2 if game.graph else np.full((1, 1), game.capacities[0])
        company = ((self.plans[:, :, None] == self.plans[:, None]) * self.members).sum(axis=2)
        group = np.arange(policy.n) % groups
        # Where each seat's chance stands in `_chances`, under each plan.
        self.cells = (group * game.actions + self.plans) * (policy.n + 1) + company
        self.others = np.arange(-1, self.sizes.max() + 1)
        unknown = np.tile(1e-6 * (self.others + 1), (game.actions, 1))
        self.splits: dict[Any, NDArray[np.float64]] = defaultdict(unknown.copy)
        self.leads = np.zeros((groups, game.states), np.int64)
        self.unpaid: deque[Any] = deque()

    def act(self, state: Any, rng: np.random.Generator) -> Any:
        states = enumerate(np.ravel(state).tolist())
        cues = [(group, own, self.leads[group, own]) for group, own in states]
        self.unpaid.append(cues)
        chances = self._chances(np.array([self.splits[cue] for cue in cues]))
        return self.plans[chances.take(self.cells).sum(axis=1).argmax()]

    def _chances(self, splits: NDArray[np.float64]) -> Any:
        """(groups, actions, own seats who choose it): that it wins. Half a place goes by lot."""
        two_sides = np.hstack([self.sizes - 1 - self.capacity, self.capacity])
        limits = np.atleast_2d(self.game.resources or two_sides)
        room = limits[..., None] - np.arange(self.plans.shape[1] + 1)
        column = (room + 1).clip(0, len(self.others) - 1)
        wins = np.take_along_axis(splits, np.floor(column).astype(int), 2)
        wins += np.take_along_axis(splits, np.ceil(column).astype(int), 2)
        return wins / (2 * splits[..., -1:])

    def after_round(self, outcome: Any, actions: NDArray[Any]) -> None:
        attendance, winners = outcome.attendance, np.ravel(outcome.winner)
        if self.game.packable:
            attendance = self.game.n - attendance, attendance
            self.capacity[:] = outcome.next_capacity
        others = np.transpose(attendance) - self.members @ np.eye(self.game.actions)[actions]
        if len(self.unpaid) > self.game.delay:
            for cue, split in zip(self.unpaid.popleft(), others, strict=True):
                self.splits[cue] += split[:, None] <= self.others
        if self.tally:
            self.leads[range(len(winners)), outcome.state] += 2 * winners - 1

    def learn(self, outcome: Any, actions: NDArray[Any]) -> None:
        pass
