"""The protocol that a learner implements."""

import copy
import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from minority_env import checks
from minority_env.game.cohorts import Cohort
from minority_env.game.links import Links
from minority_env.game.parts import Transfer
from minority_env.game.reseeding import copy_with_new_seeds, side_stream
from minority_env.game.rules import Game


@dataclass(frozen=True)
class Policy(ABC):
    """Immutable settings for a cohort of `n` agents. Subclasses are frozen dataclasses."""

    n: int

    def __new__(cls, *arguments: Any, **settings: Any) -> Self:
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
        """The most bytes that `spawn` needs, so that too large a cohort is refused beforehand."""
        return 0

    def resized(self, n: int) -> Self:
        """This policy for `n` agents: its first ones, or all of them and some new ones.

        A setting with a value for each agent is cut short, or repeated from its start.
        """
        n = checks.whole("n", n, 0, checks.MAX_AGENTS)
        settings = {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}
        changes = {
            name: value.resized(n)
            for name, value in settings.items()
            if isinstance(value, checks.EachAgent | checks.AgentArray)
        } | {
            name: checks.repeated(value, n)
            for name, value in settings.items()
            if isinstance(value, np.ndarray) and value.shape[:1] == (self.n,)
        }
        changed = copy.copy(self)
        changed.store(n=n, **changes)
        changed.__post_init__()
        return changed

    def carried_on(self, cohort: Any, game: Game) -> "Policy":
        """A policy that spawns copies of `cohort`, which this one spawned for `game`, as it is."""
        return CarriedOn(self, copy.deepcopy(cohort), game, old_n=self.n, kept=self.n)

    def own_game(self, game: Game) -> Game:
        """The game that `spawn` gets, by whose payoff the cohort is paid."""
        return game

    def seen_game(self, game: Game) -> Game:
        """The game with the states that its agents act on."""
        return game

    def store(self, **settings: object) -> None:
        """Replace settings with their checked values, from within `__post_init__`."""
        vars(self).update(settings)


def _refuse_ignored_settings(cls: type[Policy]) -> None:
    """A new value for a setting has no effect unless `@dataclass` has seen it."""
    fields = cls.__dataclass_fields__
    for base in cls.__mro__[: cls.__mro__.index(Policy)]:
        if "__init__" in vars(base) and "__dataclass_fields__" not in vars(base):
            return  # it passes the settings on by itself
        declared = vars(base).get("__dataclass_fields__", {})
        for name in vars(base).keys() & fields.keys():
            inherited = getattr(super(base, base), "__dataclass_fields__", {})
            if name in inherited and declared.get(name, inherited[name]) is inherited[name]:
                raise TypeError(
                    f"{base.__name__} sets {name}, but would play with its parent's: put "
                    f"@dataclass(frozen=True) above the class, and give {name} a type annotation"
                )


@runtime_checkable
class Deterministic(Protocol):
    """What a policy adds so that `find_attractor` takes it.

    It may also have `score_spread()`, the standard deviation of its starting scores. A wider one
    takes longer to settle.
    """

    def why_no_attractor(self, game: Game) -> str | None:
        """None if the agents' actions follow from the state and each state's sum of points.

        Only such agents repeat themselves for ever once those do. Others give the reason.
        """


def why_no_attractor(policy: Policy, game: Game) -> str | None:
    if isinstance(policy, Deterministic):
        return policy.why_no_attractor(game)
    return "its policy does not declare that it is deterministic"


def score_spread(policy: Policy) -> float:
    return float(getattr(policy, "score_spread", float)())


@dataclass(frozen=True)
class Wrapper(Policy):
    """The agents of `policy`, changed in some way. Whatever is not overridden passes through."""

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
        """The game as the wrapped policy sees it."""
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
        return self._around(self.policy.resized(n))

    def around_carried(self, inner: Any, game: Game) -> Self:
        """`carried_on` for a wrapper that learns nothing itself, given the wrapped cohort."""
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
    """

    cohort: Cohort = field(repr=False)
    game: Game = field(repr=False)
    old_n: int = field(repr=False)
    kept: int = field(repr=False)

    # Cohorts cannot be compared, so each such policy equals only itself.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        cohort = copy_with_new_seeds(self.cohort, rng)
        if self.old_n == self.kept == self.n and game.has_rules_of(self.game):
            if not game.delay:
                return cohort
            # Only the parts declared anew are used, so `spawn` must not use up the agents' draws.
            rng = side_stream(rng)
        transfer = Transfer(
            policy_name=type(self.policy).__name__,
            old_n=self.old_n,
            new_n=self.n,
            kept=self.kept,
            same_actions=(game.sides, game.abstain) == (self.game.sides, self.game.abstain),
            same_states=game.states == self.game.states,
            links=Links(untouchable=(self.policy, game)),
        )
        return transfer.carry(cohort, self.policy.spawn(game, rng))

    def footprint(self, game: Game) -> int:
        return 3 * self.policy.footprint(game)

    def resized(self, n: int) -> Self:
        changed = super().resized(n)
        changed.store(kept=min(self.kept, n))
        return changed

    def carried_on(self, cohort: Any, game: Game) -> Policy:
        return self.policy.carried_on(cohort, game)


Population = Policy | Iterable[Policy]


def as_policies(population: Population) -> tuple[Policy, ...]:
    """One policy or several, as a checked tuple."""
    policies = tuple(population) if isinstance(population, Iterable) else (population,)
    if not all(isinstance(policy, Policy) for policy in policies):
        raise TypeError(
            "a population is a list of policies, such as [Classical(150), QLearning(151)], "
            f"not {population!r}"
        )
    return policies
