"""The `Groups` of a game with resources, in which all the agents are one group."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Floats
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.groups.groups import GAME_PAYOFF, GroupRoster, OutcomeViews
from minority_env.game.kinds.roles import Place
from minority_env.game.outcomes import ResourceOutcome
from minority_env.game.resource_payoff import ResourcePayoff
from minority_env.game.sums import StateSums, Sums, empty_state_sums

if TYPE_CHECKING:
    from minority_env.game.rules import Game


@compiled
class OneGroup(NamedTuple):
    """The last round, and the sums over rounds. In float64 whole sums are exact up to 2 ** 53."""

    size: int
    attendance: NDArray[np.int64]
    """(resources,)."""
    players: NDArray[np.int64]
    """(1,): the number who did not abstain."""
    draw: Floats
    """(1,): the lot that breaks a tie, under every payoff."""
    winners: NDArray[np.int64]
    """(payoffs,)."""
    rewards: Floats
    """(payoffs, actions)."""
    points: Floats
    """(payoffs, actions)."""
    by_state: StateSums
    rounds_in_use: Floats
    """(resources,): the number of rounds in which someone attended."""
    squared_excesses: Floats
    """(resources,)."""
    earned: Floats
    """(cohorts,): the points that each cohort has been paid."""

    def count_actions(self, now: Row, played: NDArray[np.int16], rng: np.random.Generator) -> None:
        actions = self.rewards.shape[1]
        players = 0
        for resource in range(len(self.attendance)):
            crowd = 0
            for cohort in range(len(self.earned)):
                crowd += now[columns.COHORT_ATTENDANCES + cohort * actions + resource]
            self.attendance[resource] = crowd
            players += crowd
        self.players[0] = players
        self.draw[0] = rng.random()

    def pay(self, now: Row, payoff: int, rule: ResourcePayoff) -> None:
        rewards, points = self.rewards[payoff], self.points[payoff]
        self.winners[payoff] = rule.pay(
            self.attendance, self.players[0], self.size, self.draw[0], rewards, points
        )
        now[columns.WINNER] = self.winners[GAME_PAYOFF]

    def outcome(self, payoff: int, rule: ResourcePayoff) -> ResourceOutcome:
        return ResourceOutcome(
            state=0,
            next_state=0,
            winner=self.winners[payoff],
            attendance=self.attendance,
            players=self.players[0],
            rewards=self.rewards[payoff],
            points=self.points[payoff],
            size=self.size,
            rule=rule,
            price_return=0.0,
        )

    def add_to_sums(self, now: Row, rule: ResourcePayoff) -> None:
        state = np.uint64(now[columns.STATE])
        winner = now[columns.WINNER]
        by_state = self.by_state
        squares = 0.0
        for resource, crowd in enumerate(self.attendance):
            offset = crowd - rule.target(resource, self.players[0])
            excess = offset + 0.5 if rule.limited else offset
            counts_as_win = offset < 0 if rule.limited else resource == winner
            squares += offset * offset
            by_state.offsets[state, resource] += offset
            by_state.times_won[state, resource] += 1.0 if counts_as_win else 0.0
            self.rounds_in_use[resource] += 1.0 if crowd > 0 else 0.0
            self.squared_excesses[resource] += excess * excess
        by_state.visits[state] += 1
        by_state.squared_offsets[state] += squares
        by_state.times_winner[state, winner] += 1

    def add_pay_to_sums(
        self, paid: Row, paid_actions: NDArray[np.int16], roster: GroupRoster
    ) -> None:
        actions = self.points.shape[1]
        for cohort in range(paid[columns.FIRST_PAID_COHORT], len(self.earned)):
            points = self.points[roster.payoff_numbers[cohort]]
            counts = paid[columns.COHORT_ATTENDANCES + cohort * actions :]
            earned = 0.0
            for resource in range(len(self.attendance)):
                earned += counts[resource] * points[resource]
            self.earned[cohort] += earned

    def waste(self, rule: ResourcePayoff) -> float:
        squares = 0.0
        for resource, crowd in enumerate(self.attendance):
            squares += (crowd - rule.target(resource, self.players[0])) ** 2
        return squares / (2 * self.size)

    def views(self, payoff: int, seats: slice) -> OutcomeViews:
        return OutcomeViews(
            winner=self.winners[payoff, ...],
            attendance=self.attendance,
            players=self.players[0, ...],
            rewards=self.rewards[payoff],
            points=self.points[payoff],
            size=np.array(self.size),
        )

    def sums(self, attendances: Floats, products: Floats, places: Sequence[Place]) -> Sums:
        return Sums(
            rounds=int(self.by_state.visits.sum()),
            wastes=2 * self.by_state.squared_offsets.sum(),
            squared_excesses=self.squared_excesses.copy(),
            resources_in_use=self.rounds_in_use.sum(),
            attendances=attendances,
            products=products,
            points=self.earned.copy(),
            rewards=np.zeros(len(places)),
            by_state=self.by_state.side_by_side(),
        )

    def clear(self) -> None:
        for sums in *self.by_state, self.rounds_in_use, self.squared_excesses, self.earned:
            sums.fill(0)


def new_group(game: Game, cohorts: int, payoffs: int) -> OneGroup:
    """Return the group of a match in which no round has been played."""
    states = game.tallied_states
    return OneGroup(
        size=game.n,
        attendance=np.zeros(game.sides, np.int64),
        players=np.zeros(1, np.int64),
        draw=np.zeros(1),
        winners=np.zeros(payoffs, np.int64),
        rewards=np.zeros((payoffs, game.actions)),
        points=np.zeros((payoffs, game.actions)),
        by_state=empty_state_sums(states, game.sides),
        rounds_in_use=np.zeros(game.sides),
        squared_excesses=np.zeros(game.sides),
        earned=np.zeros(cohorts),
    )
