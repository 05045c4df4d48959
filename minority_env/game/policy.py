"""Defines the protocol that a learner implements, and the base of policies that wrap another."""

import copy
import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from minority_env import checks
from minority_env.game.cohorts import Cohort
from minority_env.game.links import Links
from minority_env.game.parts import Transfer
from minority_env.game.reseeding import copy_with_new_seeds, side_stream
from minority_env.game.rules import Game


@dataclass(frozen=True)
class Policy(ABC):
    """A policy holds settings, and spawns `n` agents. Subclasses are frozen dataclasses."""

    n: int

    def __new__(cls, *arguments: object, **settings: object) -> Self:
        _refuse_ignored_settings(cls)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        self.store(n=checks.whole(f"{type(self).__name__}'s n", self.n, 0, checks.MAX_AGENTS))

    @abstractmethod
    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        """Return new agents for `game`, drawing only from `rng`."""

    @property
    def plays_resources(self) -> bool:
        """Whether it can play a game with `resources` or `abstain`, and not only two sides."""
        return False

    @property
    def plays_graphs(self) -> bool:
        """Whether it can play a game with `graph` or `watch`, where states are arrays."""
        return False

    def footprint(self, game: Game) -> int:
        """Return the most bytes that `spawn` needs, so that too large a cohort is refused early."""
        return 0

    def resized(self, n: int) -> Self:
        """Return this policy for `n` agents: its first ones, or all of them and some new ones.

        A setting with a value for each agent is cut short, or repeated from its start.
        """
        n = checks.whole("n", n, 0, checks.MAX_AGENTS)
        changed = copy.copy(self)
        changed.store(n=n, **_resized_settings(self, n))
        for name, value in _settings(self).items():
            if isinstance(value, np.ndarray) and value.shape[:1] == (self.n,):
                changed.store(**{name: checks.repeated(value, n)})
        changed.__post_init__()
        return changed

    def renewed(self, agents: ArrayLike) -> Self:
        """Return this policy with `agents` replaced by new ones, and the rest as they are.

        It is for a policy from `Simulation.population`. `agents` are numbers or a mask.
        """
        settings = _renewed_settings(self, agents)
        if not settings:
            raise ValueError(
                f"this {type(self).__name__} holds no agents that can be told apart: renew a "
                "policy from sim.population(), whose cohort declares its Parts"
            )
        changed = copy.copy(self)
        changed.store(**settings)
        return changed

    def carried_on(self, cohort: Any, game: Game) -> "Policy":
        """Return a policy that spawns copies of `cohort` as it is now.

        This policy spawned `cohort` for `game`, so an override may take just its own type.
        """
        return CarriedOn(self, copy.deepcopy(cohort), game, old_n=self.n, kept=self.n)

    def own_game(self, game: Game) -> Game:
        """Return the game that `spawn` gets. Its payoff is the one that pays the cohort."""
        return game

    def seen_game(self, game: Game) -> Game:
        """Return the game with the states that the agents act on."""
        return game

    def store(self, **settings: object) -> None:
        """Replace settings with their checked values, from within `__post_init__`."""
        vars(self).update(settings)


def _settings(policy: Policy) -> dict[str, object]:
    return {each.name: getattr(policy, each.name) for each in dataclasses.fields(policy)}


def _resized_settings(policy: Policy, n: int) -> dict[str, object]:
    """Return the checked settings that have a value for each agent, for `n` agents."""
    return {
        name: value.resized(n)
        for name, value in _settings(policy).items()
        if isinstance(value, checks.EachAgent | checks.AgentArray)
    }


def _renewed_settings(policy: Policy, agents: ArrayLike) -> dict[str, object]:
    """Return the settings that hold what agents start with, without the values of `agents`."""
    indices = checks.agent_indices("agents", agents, policy.n)
    return {
        name: value.renewed(indices)
        for name, value in _settings(policy).items()
        if isinstance(value, checks.AgentArray)
    }


def _refuse_ignored_settings(cls: type[Policy]) -> None:
    """Refuse a subclass that gives a setting a new default which `@dataclass` has not seen.

    Such a default has no effect, since the `__init__` that the subclass inherits has the old one.
    """
    for subclass in cls.__mro__[: cls.__mro__.index(Policy)]:
        body = vars(subclass)
        if "__init__" in body and "__dataclass_fields__" not in body:
            return  # Its own `__init__` passes the settings on.
        own_fields = body.get("__dataclass_fields__", {})
        parents_fields = getattr(super(subclass, subclass), "__dataclass_fields__", {})
        for name, parents_field in parents_fields.items():
            is_declared_again = own_fields.get(name, parents_field) is not parents_field
            if name in body and not is_declared_again:
                raise TypeError(
                    f"{subclass.__name__} sets {name}, but would play with its parent's: put "
                    f"@dataclass(frozen=True) above the class, and give {name} a type annotation"
                )


@runtime_checkable
class Deterministic(Protocol):
    """A policy adds this method so that `find_attractor` takes it.

    It may also have `score_spread()`, the standard deviation of its starting scores. A wider one
    takes longer to settle.
    """

    def why_no_attractor(self, game: Game) -> str | None:
        """Return None if the agents' actions follow from the state and each state's sum of points.

        Only such agents repeat themselves for ever once those do. Others return the reason.
        """


def why_no_attractor(policy: Policy, game: Game) -> str | None:
    """Return why `find_attractor` cannot take `policy` in `game`, or None if it can."""
    if isinstance(policy, Deterministic):
        return policy.why_no_attractor(game)
    return "its policy does not declare that it is deterministic"


def score_spread(policy: Policy) -> float:
    """Return the standard deviation of the policy's starting scores, or 0 if it declares none."""
    if hasattr(policy, "score_spread"):
        return float(policy.score_spread())
    return 0.0


@dataclass(frozen=True)
class Wrapper(Policy):
    """A wrapper changes the agents of `policy`. Whatever it does not override passes through."""

    n: int = field(init=False, repr=False)
    policy: Policy

    def __post_init__(self) -> None:
        if not isinstance(self.policy, Policy):
            raise TypeError(
                f"{type(self).__name__} wraps one policy, such as QLearning(101), "
                f"not {self.policy!r:.80}"
            )
        self.store(n=self.policy.n)

    def inner_game(self, game: Game) -> Game:
        """Return the game as the wrapped policy sees it."""
        return game

    @property
    def plays_resources(self) -> bool:
        return self.policy.plays_resources

    @property
    def plays_graphs(self) -> bool:
        return self.policy.plays_graphs

    def footprint(self, game: Game) -> int:
        return self.policy.footprint(self.inner_game(game))

    def resized(self, n: int) -> Self:
        changed = self._around(self.policy.resized(n))
        changed.store(**_resized_settings(self, n))
        return changed

    def renewed(self, agents: ArrayLike) -> Self:
        changed = self._around(self.policy.renewed(agents))
        changed.store(**_renewed_settings(self, agents))
        return changed

    def around_carried(self, inner: Cohort, game: Game) -> Self:
        """Return this wrapper around its policy, carried on from the wrapped cohort `inner`.

        It is all that `carried_on` needs in a wrapper that learns nothing itself.
        """
        return self._around(self.policy.carried_on(inner, self.inner_game(game)))

    def own_game(self, game: Game) -> Game:
        return self.policy.own_game(game)

    def seen_game(self, game: Game) -> Game:
        return self.policy.seen_game(self.inner_game(game))

    def why_no_attractor(self, game: Game) -> str | None:
        return why_no_attractor(self.policy, self.inner_game(game))

    def score_spread(self) -> float:
        return score_spread(self.policy)

    def _around(self, policy: Policy) -> Self:
        """Return a copy of this wrapper that wraps `policy` instead."""
        changed = copy.copy(self)
        changed.store(n=policy.n, policy=policy)
        return changed


@dataclass(frozen=True, eq=False)
class CarriedOn(Wrapper):
    """Spawns copies of agents who have played before, and new agents of `policy` after those.

    Attributes:
        cohort: The agents as they were. It never plays itself.
        game: The game that `cohort` played.
        old_n: The number of agents in `cohort`.
        kept: How many of those are carried on. Agents who were once cut off do not come back.
        replaced: Those of the kept agents whose seats go to new agents.
    """

    cohort: Cohort = field(repr=False)
    game: Game = field(repr=False)
    old_n: int = field(repr=False)
    kept: int = field(repr=False)
    replaced: frozenset[int] = field(default=frozenset(), repr=False)

    # Cohorts cannot be compared, so each such policy equals only itself.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        cohort = copy_with_new_seeds(self.cohort, rng)
        all_carry_on = self.old_n == self.kept == self.n and not self.replaced
        if all_carry_on and game.has_rules_of(self.game):
            if not game.delay:
                return cohort
            # Only the parts declared anew are used, so `spawn` must not use up the agents' draws.
            rng = side_stream(rng)
        transfer = Transfer(
            policy_name=type(self.policy).__name__,
            old_n=self.old_n,
            new_n=self.n,
            kept=self.kept,
            replaced=sorted(agent for agent in self.replaced if agent < self.kept),
            same_actions=(game.sides, game.abstain) == (self.game.sides, self.game.abstain),
            same_states=game.states == self.game.states,
            links=Links(untouchable=(self.policy, game)),
        )
        return transfer.carry(cohort, self.policy.spawn(game, rng))

    def footprint(self, game: Game) -> int:
        return 3 * self.policy.footprint(game)  # It makes a copy, a new cohort, and their join.

    def resized(self, n: int) -> Self:
        changed = super().resized(n)
        changed.store(kept=min(self.kept, n))
        return changed

    def renewed(self, agents: ArrayLike) -> Self:
        indices = checks.agent_indices("agents", agents, self.n)
        changed = copy.copy(self)
        changed.store(replaced=self.replaced | set(indices.tolist()))
        if _renewed_settings(self.policy, indices):  # Newcomers must not start as the old ones did.
            changed.store(policy=self.policy.renewed(indices))
        return changed

    def carried_on(self, cohort: Cohort, game: Game) -> Policy:
        return self.policy.carried_on(cohort, game)


Population = Policy | Iterable[Policy]


def as_policies(population: Population) -> tuple[Policy, ...]:
    """Return one policy or several as a checked tuple."""
    policies = tuple(population) if isinstance(population, Iterable) else (population,)
    if not all(isinstance(policy, Policy) for policy in policies):
        raise TypeError(
            "a population is a list of policies, such as [Classical(150), QLearning(151)], "
            f"not {population!r}"
        )
    return policies
