"""Agents who are played by a function of what an environment's seats see."""

import copy
import sys
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from minority_env import Game, Observer, Policy, checks
from minority_env.envs import RowCache, as_features

_SUM_TOLERANCE = 0.02  # enough for half precision


@dataclass(frozen=True)
class FromFunction(Policy):
    """`n` agents who draw their actions with the probabilities that `function` gives.

    They see just what `n` controlled seats of an environment would, draw from the cohort's own
    random stream, and learn nothing themselves.

    Attributes:
        function: From float32 observations, a row for each agent, to each one's probability of
            each action. With two actions, each one's probability of action 1 will do. It gets a
            NumPy array, or a tensor if it is a PyTorch module. It is not copied.
        observe: One feature or several. See `minority_env.Observer`.
        cache: Ask only about rows that the cohort has not met before, which is far quicker. It
            needs a function that treats each row alone, and never changes.
    """

    function: Callable[[Any], Any]
    observe: str | Iterable[str] = "history"
    _: KW_ONLY
    cache: bool = False
    _earlier: "_Earlier | None" = field(default=None, init=False, repr=False)

    plays_resources = True
    plays_as_given = True  # so `check_policy` tries no game but the one that the function is for

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.function):
            raise TypeError(
                f"function must map observations to probabilities, not be {self.function!r:.80}"
            )
        self.store(observe=as_features(self.observe), cache=checks.flag("cache", self.cache))
        if self._earlier is not None:
            self.store(_earlier=self._earlier.first(self.n))

    def spawn(self, game: Game, rng: np.random.Generator) -> "FunctionCohort":
        cohort = FunctionCohort(self, Observer(game, self.observe, self.n))
        if self._earlier is not None:
            self._earlier.remind(cohort)
        return cohort

    def footprint(self, game: Game) -> int:
        width = Observer(game, self.observe, self.n).width
        return self.n * (8 * width + 32 * game.actions + 8 * game.delay)

    def carried_on(self, cohort: "FunctionCohort", game: Game) -> Self:
        twin, seen = copy.copy(self), (cohort.public, cohort.actions, cohort.rewards)
        twin.store(_earlier=_Earlier(_coding(game), *copy.deepcopy(seen)))
        return twin

    def why_no_attractor(self, game: Game) -> str:
        return "it draws its actions"

    def tails(self, actions: int, observations: NDArray[np.float32]) -> NDArray[np.float64]:
        """(rows, actions - 1): the probability of an action above 0, above 1, and so on."""
        given, rows = np.asarray(_call(self.function, observations), float), len(observations)
        if actions == 2 and given.shape in ((rows,), (rows, 1)):
            if given.min() >= 0 and given.max() <= 1:
                return given.reshape(rows, 1)
            given = np.column_stack([1 - given, given])
        if given.shape != (rows, actions):
            raise ValueError(
                f"{type(self).__name__}'s function must return the shape {(rows, actions)}, a "
                f"probability for each row and action, not {given.shape}"
            )
        sums = given @ np.ones((actions, 1))
        if not (given.min() >= 0 and abs(sums - 1).max() <= _SUM_TOLERANCE):
            right = ((given >= 0) & (abs(sums - 1) <= _SUM_TOLERANCE)).all(axis=1)
            raise ValueError(
                f"{type(self).__name__}'s function must return probabilities that sum to 1, not "
                f"{given[right.argmin()]}: if these are logits, apply a softmax"
            )
        above = given[:, 1:] if actions == 2 else given[:, :0:-1].cumsum(axis=1)[:, ::-1]
        tails: NDArray[np.float64] = above / sums
        return tails


def _call(function: Callable[[Any], Any], observations: NDArray[np.float32]) -> Any:
    if (torch := sys.modules.get("torch")) is None:
        return function(observations)
    with torch.no_grad():
        if isinstance(function, torch.nn.Module):
            like = next(function.parameters(), torch.zeros(0))
            given = function(torch.as_tensor(observations).to(like))
        else:
            given = function(observations)
    return given.detach().cpu().double().numpy() if isinstance(given, torch.Tensor) else given


class FunctionCohort:
    """What the agents have seen. `actions` is -1 for one who has yet to play."""

    def __init__(self, policy: FromFunction, observer: Observer) -> None:
        self.observer, self._tails = observer, partial(policy.tails, observer.game.actions)
        self._cache = RowCache(observer.width, observer.game.actions - 1) if policy.cache else None
        self._unpaid: deque[NDArray[np.int64]] = deque()
        self.public = observer.public_rows([0])[0]
        self.actions, self.rewards = np.full(policy.n, -1), np.zeros(policy.n)

    def __setstate__(self, state: dict[str, Any]) -> None:
        seen = {name: state[name].copy() for name in ("public", "actions", "rewards")}
        vars(self).update(state | seen)  # they may be unpickled as read-only

    def require(self, width: int, actions: int) -> None:
        """Refuse the game unless it suits a model of this many inputs and actions."""
        observer, game = self.observer, self.observer.game
        if actions != game.actions:
            raise ValueError(
                f"the model has {actions} actions and this game {game.actions}: "
                "use the resources that it was trained with"
            )
        if width != observer.width:
            raise ValueError(
                f"the model takes {width} numbers, but {observer.features} with memory "
                f"{game.memory} has {observer.width}: use the memory it was trained with, as many "
                "agents if they see a one-hot id, and no model of stacked frames"
            )

    def act(self, state: int, rng: np.random.Generator) -> NDArray[Any]:
        rows = self.observer.rows(self.public, state, self.actions, self.rewards)
        tails = self._tails(rows) if self._cache is None else self._cache(self._tails, rows)
        beyond = rng.random((len(rows), 1)) < tails
        return beyond[:, 0] if tails.shape[1] == 1 else beyond.sum(axis=1)

    def after_round(self, outcome: Any, actions: NDArray[Any]) -> None:
        # The pay is read here and not in `learn`, so that frozen agents still see it.
        self.observer.note(self.public, outcome)
        self.actions = actions.astype(np.int64)
        self._unpaid.append(self.actions)
        if len(self._unpaid) > self.observer.game.delay:
            two_sided = self.observer.game.resources is None
            by_action = np.array(
                (outcome.payoff_zero, outcome.payoff) if two_sided else outcome.rewards
            )
            self.rewards = by_action[self._unpaid.popleft()]
        else:
            self.rewards = np.zeros(len(actions))

    def learn(self, outcome: Any, actions: NDArray[Any]) -> None:
        pass


def _coding(game: Game) -> tuple[int, ...]:
    return game.memory, game.sides, game.actions, game.resources is None


@dataclass(frozen=True, eq=False)
class _Earlier:
    """What the agents of `sim.population()` saw last. Of a game coded otherwise, it is no use."""

    coding: tuple[int, ...]
    public: NDArray[np.float32]
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]

    def first(self, n: int) -> "_Earlier":
        return _Earlier(self.coding, self.public, self.actions[:n], self.rewards[:n])

    def remind(self, cohort: FunctionCohort) -> None:
        if _coding(cohort.observer.game) == self.coding:
            kept = len(self.actions)
            cohort.actions[:kept], cohort.rewards[:kept] = self.actions, self.rewards
            if len(self.public) == len(cohort.public):  # one-hot ids change with the size
                cohort.public = cohort.observer.public_rows([0], self.public)[0]
