"""Who sits where in a game."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from minority_env import checks
from minority_env._support.arrays import Floats
from minority_env.game.cohorts import Cohort, learns_packed
from minority_env.game.kinds.roles import Place
from minority_env.game.policy import Policy
from minority_env.game.rules import Game


class Lineup:
    """The cohorts of `policies` in the last seats of `game`. The seats left over are controlled.

    Cohorts are numbered in the order of their seats. Controlled seats, if there are any, are cohort
    0. `Match.cohorts` leaves them out. A lineup never changes,
    so many matches can share one.

    Attributes:
        controlled: The number of controlled seats.
        first_policy: The number of the first policy's cohort, which is 1 after controlled seats.
        seats: Each cohort's seats.
        sizes: Each cohort's number of agents.
        games: For each cohort, the game with the payoff by which the cohort is paid.
        policy_games: The same for each policy, which leaves out the controlled seats.
        sees_more: For each cohort, whether its agents act on more than the game's state tells
            them, as under a longer memory.
    """

    def __init__(self, game: Game, policies: Sequence[Policy]) -> None:
        self.game = game
        self.policies = tuple(policies)
        sizes = [policy.n for policy in policies]
        self.controlled = game.n - sum(sizes)
        if self.controlled < 0:
            raise ValueError(
                f"the cohorts have {sum(sizes)} agents but the game has {game.n} seats: "
                "raise n or shrink a cohort"
            )
        self.seats: list[slice] = []
        self.games: list[Game] = []
        self.sees_more: list[bool] = []
        if self.controlled:
            self._add_cohort(slice(0, self.controlled), game, sees_more=False)
        self.first_policy = len(self.seats)
        edges = pairwise(accumulate(sizes, initial=self.controlled))
        for policy, (first, stop) in zip(policies, edges, strict=True):
            own_game = policy.own_game(game.for_seats(slice(first, stop)))
            sees_more = policy.n > 0 and not game.determines_state_of(policy.seen_game(own_game))
            self._add_cohort(slice(first, stop), own_game, sees_more)
        self.policy_games = self.games[self.first_policy :]
        self.sizes = [seats.stop - seats.start for seats in self.seats]

    def _add_cohort(self, seats: slice, game: Game, sees_more: bool) -> None:
        self.seats.append(seats)
        self.games.append(game)
        self.sees_more.append(sees_more)

    @cached_property
    def points_per_reward(self) -> Floats:
        """For each cohort, how many of the points in the referee's sums make a reward of 1."""
        if self.game.kind.has_group_per_agent:  # Points differ by agent, so rewards are summed.
            return np.ones(len(self.games))
        return np.array([game.points_per_reward for game in self.games])

    def confirm_payoffs(self) -> None:
        """Raise if a payoff function no longer agrees with the table that was made from it."""
        for game in self._games_with_functions:
            game.kind.confirm_payoff(game)

    @cached_property
    def _games_with_functions(self) -> list[Game]:
        games = self.game, *self.games
        return list({id(game.payoff): game for game in games if callable(game.payoff)}.values())

    def places(self, cohorts: Sequence[Cohort]) -> list[Place]:
        """Return every cohort's place, given the cohorts that the policies have spawned."""
        packed = [learns_packed(cohort) for cohort in cohorts]
        policies: list[object] = list(self.policies)
        if self.controlled:
            packed.insert(0, False)
            policies.insert(0, "the controlled seats")
        return list(map(Place, self.seats, self.games, packed, policies))


def spawn(policy: Policy, game: Game, rng: np.random.Generator) -> Cohort:
    """Return new agents of `policy`, or refuse a policy that is not written for this game."""
    if game.has_resources and not policy.plays_resources:
        raise checks.CannotPlay(
            f"{policy!r:.60} knows only two sides, and this game has resources or abstaining: "
            "leave those out, or write its rule for them and set plays_resources = True"
        )
    if game.local and not policy.plays_graphs:
        raise checks.CannotPlay(
            f"{policy!r:.60} knows only a state that all share, and under graph or watch each "
            "agent has its own: leave those out, or write its rule for an array of states and set "
            "plays_graphs = True"
        )
    cohort = policy.spawn(game, rng)
    if not (callable(getattr(cohort, "act", None)) and callable(getattr(cohort, "learn", None))):
        raise TypeError(
            f"{type(policy).__name__}.spawn must return a cohort with act and learn methods, "
            f"not a {type(cohort).__name__}"
        )
    return cohort
