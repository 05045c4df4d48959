"""The protocol decides what a policy is told in a scenario, and whether it may play there.

A scenario's rules are public, so `spawn` gets the whole game, with its graph and its schedules.
The crowd is not public. What the crowd does reaches a cohort in three ways:

- The state that `act` gets is the feature "history".
- An outcome tells what follows from the attendance, and on a graph only from the attendances of the
  cohort's own neighbourhoods. Where a scenario hides any of that, a cohort that reads outcomes is
  refused.
- In a local game `after_pay` gets every seat's action. `EvaluatedPolicy` withholds those that the
  scenario hides.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from minority_env._support.arrays import Floats
from minority_env.benchmark.catalog import find_scenario
from minority_env.benchmark.copies import own_copies
from minority_env.benchmark.scenarios import Scenario, feature_tuple, why_hidden
from minority_env.checks import CannotPlay
from minority_env.game import cohorts
from minority_env.game.cohorts import Cohort
from minority_env.game.outcomes import AnyOutcome
from minority_env.game.policy import Policy, Wrapper
from minority_env.game.rules import Game

_HIDDEN_ACTION = -1


def can_play(policy: Policy, scenario: str | Scenario) -> bool:
    """Tell whether `policy` is made for the scenario's game, and observes only what it allows.

    This goes by what the policy declares: `plays_resources`, `plays_graphs`, `observe`, and a
    `CannotPlay` from its `spawn`. No round is played, and any other error reaches the caller.
    """
    return why_not_playable(policy, find_scenario(scenario)) is None


def why_not_playable(policy: Policy, scenario: Scenario) -> str | None:
    """Give the reason why `policy` cannot play the scenario, or None if it can."""
    if scenario.observe is not None:
        reason = why_hidden(scenario, _declared_features(policy))
        if reason is not None:
            return reason
    policy, scenario = own_copies(policy, scenario)
    try:
        cohort = scenario.seated(policy, seed=0).cohorts[0]
    except CannotPlay as refusal:
        return str(refusal)
    if _reads_outcomes(policy, cohort, scenario.game):
        return why_hidden(scenario, _features_in_outcomes(scenario.game))
    return None


def _declared_features(policy: Policy) -> tuple[str, ...]:
    """Return the `observe` of a policy, and of any that it wraps."""
    features = feature_tuple(getattr(policy, "observe", ()))
    if isinstance(policy, Wrapper):
        features += _declared_features(policy.policy)
    return features


def _reads_outcomes(policy: Policy, cohort: Cohort, game: Game) -> bool:
    """A cohort reads outcomes unless its own class declares otherwise, as `FromFunction`'s does."""
    if policy.own_game(game).payoff != game.payoff:
        return True  # A payoff of its own can put the attendance into its rewards.
    return getattr(type(cohort), "reads_outcomes", True)


def _features_in_outcomes(game: Game) -> list[str]:
    """List the features from which all of an outcome follows, even what a switch would pay."""
    features = ["history", "attendance", "last_action", "last_reward"]
    if game.capacity_moves:  # A capacity that never moves is only a rule.
        features.append("capacity")
    return features


def within_protocol(policy: Policy, scenario: Scenario) -> Policy:
    """Return a policy that plays as `policy` does, and is told only what the scenario allows."""
    if scenario.observe is None or not scenario.game.local:
        return policy
    return EvaluatedPolicy(policy, sees_neighbors="neighbors" in scenario.observe)


@dataclass(frozen=True)
class EvaluatedPolicy(Wrapper):
    """The agents of `policy` play a local game without being shown every seat's action.

    Attributes:
        sees_neighbors: Whether `after_pay` gets the actions of the cohort and its neighbours, with
            -1 for all others. Otherwise it gets None, as in a game that is not local.
    """

    sees_neighbors: bool

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        cohort = self.policy.spawn(game, rng)
        if cohorts.compiles(cohort):
            return cohort  # Only a cohort in plain Python can have `after_pay`.
        visible = _seats_and_neighbors(game) if self.sees_neighbors else None
        return _ScreenedCohort(cohort, visible)


def _seats_and_neighbors(game: Game) -> NDArray[np.bool_]:
    """Mark the cohort's own seats, and those that the feature "neighbors" shows to any of them."""
    graph = game.graph or game.watch
    assert graph is not None
    visible = np.zeros(game.n, bool)
    for seat in range(game.n)[game.seats]:
        visible[seat] = True
        visible[graph.neighbors(seat)] = True
    return visible


@cohorts.wrapping
@dataclass
class _ScreenedCohort:
    """This cohort passes every call on to `inner`, with only the `visible` seats' actions."""

    inner: Cohort
    visible: NDArray[np.bool_] | None

    def act(self, state: NDArray[np.integer], rng: np.random.Generator) -> object:
        return self.inner.act(state, rng)

    def learn(self, outcome: AnyOutcome, actions: object, rng: np.random.Generator) -> None:
        cohorts.learn(self.inner, outcome, actions, rng)

    def after_pay(self, rewards: Floats, everyone: NDArray[np.integer]) -> None:
        if not hasattr(self.inner, "after_pay"):
            return
        if self.visible is None:
            self.inner.after_pay(rewards, None)
        else:
            self.inner.after_pay(rewards, np.where(self.visible, everyone, _HIDDEN_ACTION))
