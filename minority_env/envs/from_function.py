"""Agents who are played by a function of what an environment's seats see."""

import copy
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.envs.calling import call
from minority_env.envs.observations import (
    Observations,
    Observe,
    Observer,
    as_features,
    exceeds_state,
)
from minority_env.game.policy import Policy
from minority_env.game.rules import Game

Tails: TypeAlias = NDArray[np.float64]
"""(rows, actions - 1): the probability of an action above 0, above 1, and so on."""

_SUM_TOLERANCE = 0.02  # enough for half precision
_CACHE_BYTES = 2**25
_FIRST_CHECKS, _CHECK_EVERY = 8, 64


@dataclass(frozen=True)
class FromFunction(Policy):
    """`n` agents who draw their actions with the probabilities that `function` gives.

    They see just what `n` controlled seats of an environment would, draw from the cohort's own
    random stream, and learn nothing themselves.

    All cohorts share the function, so it may neither remember nor draw anything itself. Its first
    8 calls and every 64th are repeated, and it is refused if the answers differ.

    Attributes:
        function: From float32 observations, a row for each agent, to each one's probability of
            each action. With two actions, each one's probability of action 1 will do. It gets a
            NumPy array, or a tensor if it is a PyTorch module, which runs in evaluation mode. It is
            not copied.
        observe: One feature or several. See `minority_env.Observer`.
        hidden: From the number of agents to what they first remember. Each cohort has its own, and
            `function(observations, hidden)` then returns `(probabilities, hidden)`.
        cache: Ask only about rows that the cohort has not met before, which is far quicker for a
            network. It needs a function that treats each row alone, and never changes.
    """

    function: Callable[..., Any]
    observe: Observe = "history"
    _: KW_ONLY
    hidden: Callable[[int], Any] | None = None
    cache: bool = False
    _earlier: "FunctionCohort | None" = field(default=None, init=False, repr=False)

    plays_resources = plays_graphs = True
    plays_as_given = True  # so `check_policy` tries no game but the one that the function is for

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.function):
            raise TypeError(
                f"function must map observations to probabilities, not be {self.function!r:.80}"
            )
        if not (self.hidden is None or callable(self.hidden)):
            raise TypeError(
                "hidden must be a function of the number of agents, such as "
                f"lambda n: np.zeros((n, 16)), not {self.hidden!r:.80}"
            )
        self.store(observe=as_features(self.observe), cache=checks.flag("cache", self.cache))
        if self.cache and self.hidden is not None:
            raise ValueError("agents who remember answer a row in many ways: leave cache out")
        if self._earlier is not None:
            if self.hidden is not None and self.n != len(self._earlier.actions):
                raise ValueError(
                    "agents with a hidden state carry on only at their own size: resize the "
                    "policy that they came from"
                )
            earlier = copy.copy(self._earlier)
            earlier.actions, earlier.rewards = earlier.actions[: self.n], earlier.rewards[: self.n]
            self.store(_earlier=earlier)

    def spawn(self, game: Game, rng: np.random.Generator) -> "FunctionCohort":
        cohort = FunctionCohort(self, Observer(game, self.observe, self.n))
        if self._earlier is not None:
            cohort.carry_on_from(self._earlier)
        return cohort

    def seen_game(self, game: Game) -> Game:
        return game.with_states(game.states) if exceeds_state(game, self.observe) else game

    def footprint(self, game: Game) -> int:
        width = Observer(game, self.observe, self.n).width
        return self.n * (8 * width + 32 * game.actions + 8 * game.delay)

    def carried_on(self, cohort: "FunctionCohort", game: Game) -> Self:
        carried = copy.copy(self)
        carried.store(_earlier=copy.copy(cohort))
        return carried

    def why_no_attractor(self, game: Game) -> str:
        return "it draws its actions"


def _tails(probabilities: Any, rows: int, actions: int) -> Tails:
    if hasattr(probabilities, "detach"):
        probabilities = probabilities.detach().cpu().double().numpy()
    given = np.array(probabilities, float)
    if actions == 2 and given.shape in ((rows,), (rows, 1)):
        if given.min() >= 0 and given.max() <= 1:
            return given.reshape(rows, 1)
        given = np.column_stack([1 - given, given])
    if given.shape != (rows, actions):
        raise ValueError(
            f"FromFunction's function must return the shape {(rows, actions)}, a probability for "
            f"each row and action, not {given.shape}"
        )
    sums = given @ np.ones((actions, 1))
    if not (given.min() >= 0 and abs(sums - 1).max() <= _SUM_TOLERANCE):
        right = ((given >= 0) & (abs(sums - 1) <= _SUM_TOLERANCE)).all(axis=1)
        raise ValueError(
            "FromFunction's function must return probabilities that sum to 1, not "
            f"{given[right.argmin()]}: if these are logits, apply a softmax"
        )
    above = given[:, 1:] if actions == 2 else given[:, :0:-1].cumsum(axis=1)[:, ::-1]
    tails: Tails = above / sums
    return tails


class FunctionCohort:
    """What the agents have seen and remember. `actions` is -1 for one who has yet to play."""

    reads_outcomes = False  # the agents learn of a round only the features that `observer` shows

    def __init__(self, policy: FromFunction, observer: Observer) -> None:
        self.observer, self._policy, self._calls = observer, policy, 0
        self._cache: dict[bytes, bytes] = {}
        self.public = observer.public_rows([0])[0]
        self.actions, self.rewards = np.full(policy.n, -1), np.zeros(policy.n)
        self.hidden = None if policy.hidden is None else copy.deepcopy(policy.hidden(policy.n))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Any copy has its own of all that changes, even if that is unpickled as read-only."""
        changing = {name: state[name] for name in ("public", "actions", "rewards", "hidden")}
        vars(self).update(state | copy.deepcopy(changing), _cache={})

    def carry_on_from(self, earlier: "FunctionCohort") -> None:
        """Take its memory, and what its agents saw last unless their game was coded otherwise."""
        self.hidden, kept = copy.deepcopy(earlier.hidden), len(earlier.actions)
        if _coding(self.observer.game) == _coding(earlier.observer.game):
            self.actions[:kept], self.rewards[:kept] = earlier.actions, earlier.rewards
            if len(self.public) == len(earlier.public):  # one-hot ids change with the size
                self.public = self.observer.public_rows([0], earlier.public)[0]

    def act(self, state: int, rng: np.random.Generator) -> NDArray[Any]:
        rows = self.observer.rows(self.public, state, self.actions, self.rewards)
        tails = self._recall(rows) if self._policy.cache else self._ask(rows)
        beyond = rng.random((len(rows), 1)) < tails
        return beyond[:, 0] if tails.shape[1] == 1 else beyond.sum(axis=1)

    def _recall(self, rows: Observations) -> Tails:
        """`_ask` about the new rows only. A full cache forgets all."""
        cache, keys = self._cache, rows.view(f"V{rows[0].nbytes}")[:, 0].tolist()
        try:
            return np.frombuffer(b"".join(map(cache.__getitem__, keys))).reshape(len(rows), -1)
        except KeyError:
            if len(cache) * (rows[0].nbytes + 8 * self.observer.game.actions + 150) > _CACHE_BYTES:
                cache.clear()
        new = {key: row for row, key in enumerate(keys) if key not in cache}
        cache.update(zip(new, map(bytes, self._ask(rows[list(new.values())])), strict=True))
        return self._recall(rows)

    def _ask(self, rows: Observations) -> Tails:
        checking = self._calls < _FIRST_CHECKS or self._calls % _CHECK_EVERY == 0
        repeats = checking if self._calls else _FIRST_CHECKS  # so that most are refused at once
        trials = [self._answer(rows.copy(), copy.deepcopy(self.hidden))[0] for _ in range(repeats)]
        tails, self.hidden = self._answer(rows, self.hidden)
        if any(abs(tails - trial).max() > 1e-5 for trial in trials):  # a GPU adds in any order
            raise ValueError(
                "FromFunction's function gave two answers to the same observations, so a seed "
                "would not repeat its game: keep what it remembers in hidden=, return "
                "probabilities and not draws, and call eval() on any network inside it"
            )
        self._calls += 1
        return tails

    def _answer(self, rows: Observations, hidden: Any) -> tuple[Tails, Any]:
        function, actions = self._policy.function, self.observer.game.actions
        if self._policy.hidden is None:
            return _tails(call(function, rows), len(rows), actions), None
        answer = call(function, rows, hidden)
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise TypeError(
                f"with hidden=, function must return (probabilities, hidden), not {answer!r:.80}"
            )
        return _tails(answer[0], len(rows), actions), answer[1]

    def after_round(self, outcome: Any, actions: NDArray[Any]) -> None:
        self._outcome, self.actions = outcome, actions.astype(np.int64)

    def after_pay(self, rewards: NDArray[np.float64], everyone: NDArray[Any] | None) -> None:
        self.rewards = rewards
        self.observer.note(self.public, self._outcome, everyone)

    def learn(self, outcome: Any, actions: NDArray[Any]) -> None:
        pass


def _coding(game: Game) -> tuple[object, ...]:
    place = (game.graph, game.watch, game.seats.start) if game.local else None
    return game.memory, game.sides, game.actions, game.resources is None, place


@dataclass(frozen=True)
class FromModel(FromFunction):
    """A `function` that is a library's trained model, and has its `width` and its `actions`."""

    function: Any = field(repr=False)
    hidden: Any = field(default=None, kw_only=True, repr=False, compare=False)

    def spawn(self, game: Game, rng: np.random.Generator) -> FunctionCohort:
        cohort, model = super().spawn(game, rng), self.function
        if model.actions != game.actions:
            raise checks.CannotPlay(
                f"the model has {model.actions} actions and this game {game.actions}: "
                "use the resources that it was trained with"
            )
        if model.width != cohort.observer.width:
            raise checks.CannotPlay(
                f"the model takes {model.width} numbers, but {self.observe} with memory "
                f"{game.memory} has {cohort.observer.width}: use the memory it was trained with, "
                "as many agents for one-hot ids, the same highest degree for neighbours, and no "
                "model of stacked frames"
            )
        return cohort

    def footprint(self, game: Game) -> int:
        return super().footprint(game) + 2_000 * self.n  # the activations of a small network
