"""A scenario seats the policy under test among a given crowd, in a game with given rules."""

import functools
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, Unpack, get_args

import numpy as np

from minority_env import checks
from minority_env.engine.seeding import Seed
from minority_env.engine.simulation import Simulation
from minority_env.engine.stand_ins import settle
from minority_env.game.policy import Policy, Population, as_policies
from minority_env.game.registry import policy_class
from minority_env.game.rules import Game, GameSettings

ScoredBy: TypeAlias = Literal["reward", "waste"]

# Looking up an entry point takes several times as long as a run.
registered_policy = functools.cache(policy_class)


@dataclass(frozen=True, init=False)
class Scenario:
    """A scenario is a game whose first seats are left to a learner, and the rest to a crowd.

    `evaluate` and every environment take one.

    Args:
        name: The label of its scores. With the seed, it picks the crowds that `evaluate` draws.
        seats: The number of agents that the learner plays.
        background: The policies of the crowd.
        burn_in: The rounds that the crowd plays first, with coin-flippers in the learner's seats.
        warm_up: The rounds in which the learner then plays and learns, before it is measured.
        rounds: The rounds that `evaluate` then scores.
        observe: The features that the learner may observe, which an environment shows by default.
            None allows everything.
        held_out: Whether `evaluate` draws its crowds from seeds that training cannot reach. An
            environment then draws a new crowd for each episode.
        scored_by: The measure that gives the `score`. That is linear in the learner's "reward", or
            in the logarithm of the game's "waste".
        scale: The floor and the reference, which are the values of that measure that score 0 and 1.
        **settings: The game's settings, as for `Simulation`.

    Attributes:
        game: The game that those settings make.
    """

    name: str
    seats: int
    background: tuple[Policy, ...]
    burn_in: int
    rounds: int
    game: Game
    observe: tuple[str, ...] | None = None
    held_out: bool = False
    scale: tuple[float, float] | None = None
    warm_up: int = 0
    scored_by: ScoredBy = "reward"

    def __init__(
        self,
        name: str,
        seats: int,
        background: Population = (),
        *,
        burn_in: int = 0,
        warm_up: int = 0,
        rounds: int = 5000,
        observe: str | Iterable[str] | None = None,
        held_out: bool = False,
        scored_by: ScoredBy = "reward",
        scale: tuple[float, float] | None = None,
        **settings: Unpack[GameSettings],
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a scenario's name must be a string, not {name!r:.80}")
        seats = checks.whole("seats", seats, 1)
        background = as_policies(background)
        game = Game(seats + sum(policy.n for policy in background), **settings)
        if game.kind.has_stakes:
            raise ValueError(
                "a scenario measures regret and wins, which do not allow for stakes: to compare "
                "policies in a market, sweep over simulations"
            )
        checks.one_of("scored_by", scored_by, get_args(ScoredBy))
        if scored_by == "waste" and (game.has_resources or game.graph is not None):
            raise ValueError(
                "with resources or on a graph the waste can be 0, which has no logarithm: use "
                'scored_by="reward"'
            )
        vars(self).update(
            name=name,
            seats=seats,
            background=background,
            burn_in=checks.whole("burn_in", burn_in),
            warm_up=checks.whole("warm_up", warm_up),
            rounds=checks.whole("rounds", rounds, game.delay + 1),
            game=game,
            observe=None if observe is None else feature_tuple(observe),
            held_out=checks.flag("held_out", held_out),
            scored_by=scored_by,
            scale=None if scale is None else _checked_scale(scale, scored_by),
        )

    @property
    def n(self) -> int:
        """The game has this many agents, the crowd included."""
        return self.game.n

    @property
    def settings(self) -> dict[str, Any]:
        """These keywords give a `Simulation` the scenario's rules."""
        return {name: getattr(self.game, name) for name in GameSettings.__annotations__}

    def require_visible(self, features: str | Iterable[str]) -> None:
        """Raise ValueError if the learner may not observe one of these features."""
        if (reason := why_hidden(self, features)) is not None:
            raise ValueError(reason)

    def seated(self, policy: Policy, seed: Seed = None) -> Simulation:
        """Return the game before its burn-in, with `policy` resized to the learner's seats."""
        population = [policy.resized(self.seats), *self.background]
        return Simulation(population, seed=seed, **self.settings)

    def simulation(self, policy: Policy, seed: Seed = None) -> Simulation:
        """Return the game after its burn-in, with `policy` about to play.

        An environment starts the same game from the same seed.
        """
        simulation = self.seated(policy, seed)
        settle(simulation.match, registered_policy("coin-flip")(self.seats), self.burn_in)
        return simulation


def why_hidden(scenario: Scenario, features: str | Iterable[str]) -> str | None:
    """Say which of these features the learner may not observe, or return None if it may see all."""
    if scenario.observe is None:
        return None
    allowed = {_without_length(each) for each in scenario.observe}
    hidden = [each for each in feature_tuple(features) if _without_length(each) not in allowed]
    if not hidden:
        return None
    return (
        f"the seats of {scenario.name} may not observe {', '.join(hidden)}: "
        f"use any of {', '.join(scenario.observe)}"
    )


def _without_length(feature: str) -> str:
    """A learner can remember, so one that may see "history" may see "history:20" too."""
    return feature.partition(":")[0]


def feature_tuple(features: str | Iterable[str]) -> tuple[str, ...]:
    """Return one feature's name, or several in order, as a tuple."""
    if isinstance(features, str):
        return (features,)
    if isinstance(features, Set) or not isinstance(features, Iterable):
        raise TypeError(f"observe must list features in order, not {features!r:.80}")
    return tuple(map(str, features))


def _checked_scale(scale: tuple[float, float], scored_by: ScoredBy) -> tuple[float, float]:
    is_pair = np.shape(scale) == (2,)
    if scored_by == "waste" and not (is_pair and np.inf > scale[0] > scale[1] > 0):
        raise ValueError(
            f"a scale of waste must be a floor and a lower reference above 0, not {scale!r:.80}"
        )
    if scored_by == "reward" and not (is_pair and -np.inf < scale[0] < scale[1] < np.inf):
        raise ValueError(f"scale must be a floor and a higher reference, not {scale!r:.80}")
    return float(scale[0]), float(scale[1])
