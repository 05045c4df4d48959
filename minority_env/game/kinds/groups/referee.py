"""Decides and pays a round with any number of actions, in one group or in neighbourhoods."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._jit.native import borrow, call, type_of
from minority_env._support.arrays import Floats, Integers
from minority_env.game import columns
from minority_env.game.columns import Row
from minority_env.game.kinds.groups.desk import take_actions
from minority_env.game.kinds.groups.groups import GAME_PAYOFF, GroupRoster, Groups
from minority_env.game.kinds.roles import Recording
from minority_env.game.outcomes import ResourceOutcome
from minority_env.game.payoffs import CUSTOM, SIGN
from minority_env.game.resource_payoff import ResourcePayoff

_RULE_TYPE = type_of(ResourcePayoff(SIGN, 1, False, np.zeros(2, np.int64)))


class GroupTally(NamedTuple):
    """The `Tally` of a game with resources or on a graph."""

    groups: Groups
    attendances: Floats
    """(cohorts, resources): the sum of each cohort's attendance."""
    products: Floats
    """(cohorts, cohorts, resources): sums of products of attendances, in the lower triangle."""

    def clear(self) -> None:
        self.groups.clear()
        self.attendances.fill(0)
        self.products.fill(0)


class Payoffs(NamedTuple):
    """The payoffs of a match. Each array has an item for each payoff."""

    rules: NDArray[np.int64]
    """The address of the `ResourcePayoff`."""
    functions: NDArray[np.int64]
    """The function of the `Callback` that asks a user's payoff, or 0 for a built-in one."""
    handles: NDArray[np.int64]
    """The handle of that callback."""


@compiled
class GroupReferee(NamedTuple):
    """The `Referee` of a game with resources or on a graph."""

    action_count: int
    roster: GroupRoster
    payoffs: Payoffs
    tally: GroupTally
    played: NDArray[np.int16]
    """(n,): all the seats' actions in the row `now`."""
    paid_actions: NDArray[np.int16]
    """(n,): the same in the row `paid`."""

    def rule(self, payoff: int) -> ResourcePayoff:
        """Return the rule of the payoff with this number."""
        rule: ResourcePayoff = borrow(self.payoffs.rules[payoff], _RULE_TYPE)
        return rule

    def decide(self, now: Row, rng: np.random.Generator) -> None:
        groups = self.tally.groups
        groups.count_actions(now, self.played, rng)
        for payoff in range(len(self.payoffs.rules)):
            rule = self.rule(payoff)
            if rule.formula == CUSTOM:
                call(self.payoffs.functions[payoff], self.payoffs.handles[payoff], 0)
            groups.pay(now, payoff, rule)

    def add_to_sums(self, now: Row, paid: Row) -> None:
        groups, attendances, products = self.tally
        groups.add_to_sums(now, self.rule(GAME_PAYOFF))
        groups.add_pay_to_sums(paid, self.paid_actions, self.roster)
        cohorts, resources = attendances.shape
        for cohort in range(cohorts):
            own = now[columns.COHORT_ATTENDANCES + cohort * self.action_count :]
            for resource in range(resources):
                attendances[cohort, resource] += own[resource]
            for other in range(cohort + 1):
                theirs = now[columns.COHORT_ATTENDANCES + other * self.action_count :]
                for resource in range(resources):
                    products[cohort, other, resource] += own[resource] * theirs[resource]

    def outcome(self, now: Row) -> ResourceOutcome:
        return self.tally.groups.outcome(GAME_PAYOFF, self.rule(GAME_PAYOFF))

    def waste(self, now: Row) -> float:
        return self.tally.groups.waste(self.rule(GAME_PAYOFF))

    def take_controlled(self, now: Row, actions: Integers) -> None:
        counts = now[columns.COHORT_ATTENDANCES : columns.COHORT_ATTENDANCES + self.action_count]
        take_actions(actions, self.played, counts)

    def write_pay(self, now: Row, paid: Row, cohort: int, rewards: Floats) -> None:
        if cohort < paid[columns.FIRST_PAID_COHORT]:
            rewards.fill(0)
            return
        payoff = self.roster.payoff_numbers[cohort]
        by_action = self.tally.groups.outcome(payoff, self.rule(payoff)).rewards
        first_seat = np.uint64(self.roster.first_seats[cohort])
        for agent in range(np.uint64(len(rewards))):
            seat = first_seat + agent
            rewards[agent] = lanes.at(by_action[np.uint16(self.paid_actions[seat])], seat)

    def last_actions(self, now: Row) -> NDArray[np.int16]:
        return self.played

    def record(self, now: Row, recording: Recording, row: int) -> None:
        outcome = self.outcome(now)
        _, resources, groups = recording.payoff.shape
        for group in range(groups):
            recording.winner[row, group] = lanes.at(outcome.winner, group)
        for resource in range(resources):
            for group in range(groups):
                recording.payoff[row, resource, group] = lanes.at(outcome.rewards[resource], group)
        # Of two sides, the attendances are recorded from side 1 on.
        _, cohorts, recorded = recording.cohort_attendance.shape
        first_recorded = 1 if recorded < resources else 0
        for column in range(recorded):
            resource = first_recorded + column
            attendance = outcome.attendance[resource]
            for group in range(groups):
                recording.attendance[row, column, group] = lanes.at(attendance, group)
            for cohort in range(cohorts):
                lanes.short_loop()
                count = now[columns.COHORT_ATTENDANCES + cohort * self.action_count + resource]
                recording.cohort_attendance[row, cohort, column] = count
