"""Lets a function of an environment's observations play a cohort of agents."""

import copy
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.envs.answers import Tails, are_alike, as_tails
from minority_env.envs.calling import call
from minority_env.envs.features import Observe, as_features, exceeds_state
from minority_env.envs.observations import Observations, Observer
from minority_env.envs.writing import NO_ACTION
from minority_env.game.outcomes import AnyOutcome, State
from minority_env.game.policy import Policy
from minority_env.game.rules import Game

_CACHE_BYTES = 2**25
_BYTES_PER_ENTRY = 150  # This is what Python adds to a row and its answer in the cache.

# To catch a function that draws or remembers by itself, some of its calls are repeated.
_FIRST_REPEATS = 8  # The first call is repeated so often, so that most are refused at once.
_FIRST_CHECKED_CALLS = 8
_CHECK_EVERY = 64


@dataclass(frozen=True)
class FromFunction(Policy):
    """Each of `n` agents draws its action with the probabilities that `function` gives.

    They see just what `n` controlled seats of an environment would, draw from the cohort's own
    random stream, and learn nothing themselves.

    All cohorts share the function, so it may neither remember nor draw anything itself. Its first
    8 calls and every 64th are repeated, and it is refused if the probabilities or the memories that
    it returns differ. `hidden` must give the same each time too.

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

    function: Callable[..., object]
    observe: Observe = "history"
    _: KW_ONLY
    hidden: Callable[[int], object] | None = None
    cache: bool = False
    _earlier: "FunctionCohort | None" = field(default=None, init=False, repr=False)

    plays_resources = plays_graphs = True
    plays_as_given = True  # `check_policy` tries no game but the one that the function is for.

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
            self.store(_earlier=self._cut_to_size(self._earlier))

    def _cut_to_size(self, earlier: "FunctionCohort") -> "FunctionCohort":
        """Return a copy of the cohort to carry on from, with at most `n` agents."""
        if self.hidden is not None and self.n != len(earlier.actions):
            raise ValueError(
                "agents with a hidden state carry on only at their own size: resize the "
                "policy that they came from"
            )
        shorter = copy.copy(earlier)
        shorter.actions = shorter.actions[: self.n]
        shorter.rewards = shorter.rewards[: self.n]
        return shorter

    def spawn(self, game: Game, rng: np.random.Generator) -> "FunctionCohort":
        cohort = FunctionCohort(self, Observer(game, self.observe, self.n))
        if self._earlier is not None:
            cohort.carry_on_from(self._earlier)
        return cohort

    def seen_game(self, game: Game) -> Game:
        if exceeds_state(game, self.observe):
            return game.with_states(game.states)  # This marks the states as the agents' own.
        return game

    def footprint(self, game: Game) -> int:
        width = Observer(game, self.observe, self.n).width
        return self.n * (8 * width + 32 * game.actions + 8 * game.delay)

    def carried_on(self, cohort: "FunctionCohort", game: Game) -> Self:
        carried = copy.copy(self)
        carried.store(_earlier=copy.copy(cohort))
        return carried

    def why_no_attractor(self, game: Game) -> str:
        return "it draws its actions"


class FunctionCohort:
    """Holds what the agents of a `FromFunction` have seen and remember.

    Attributes:
        public: What all the agents have seen, as the `observer` keeps it.
        actions: Each agent's last action, or `NO_ACTION` if it has yet to play.
        rewards: What each agent was paid in the last round.
        hidden: The function's memory, in whatever form the function likes.
    """

    # The agents see only their observations, so they may play where a scenario hides the rest.
    reads_outcomes = False

    def __init__(self, policy: FromFunction, observer: Observer) -> None:
        self.observer = observer
        self.public = observer.public_rows([0])[0]
        self.actions = np.full(policy.n, NO_ACTION)
        self.rewards = np.zeros(policy.n)
        self.hidden = _first_memory(policy)
        self._policy = policy
        self._calls = 0
        self._cache: dict[bytes, bytes] = {}

    def __setstate__(self, state: dict[str, object]) -> None:
        """Give any copy its own of all that changes, even if that is unpickled as read-only."""
        changing = {name: state[name] for name in ("public", "actions", "rewards", "hidden")}
        vars(self).update(state | copy.deepcopy(changing), _cache={})

    def carry_on_from(self, earlier: "FunctionCohort") -> None:
        """Take the memory of `earlier`, and what its agents saw last if it means the same here."""
        self.hidden = copy.deepcopy(earlier.hidden)
        if _coding(self.observer.game) != _coding(earlier.observer.game):
            return
        kept = len(earlier.actions)
        self.actions[:kept] = earlier.actions
        self.rewards[:kept] = earlier.rewards
        if len(self.public) == len(earlier.public):  # One-hot ids change with the size.
            self.public = self.observer.public_rows([0], earlier.public)[0]

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.bool_ | np.int64]:
        rows = self.observer.rows(self.public, state, self.actions, self.rewards)
        tails = self._recall(rows) if self._policy.cache else self._ask(rows)
        # An agent's action is the number of its tails that exceed its draw.
        exceeded = rng.random((len(rows), 1)) < tails
        actions: NDArray[np.bool_ | np.int64]
        actions = exceeded[:, 0] if tails.shape[1] == 1 else exceeded.sum(axis=1)
        return actions

    def _recall(self, rows: Observations) -> Tails:
        """Answer from the cache, after asking the function about the rows that are new to it."""
        keys = rows.view(f"V{rows[0].nbytes}")[:, 0].tolist()  # Each row's bytes are its key.
        try:
            answers = b"".join(map(self._cache.__getitem__, keys))
        except KeyError:
            self._fill_cache(rows, keys)
            answers = b"".join(map(self._cache.__getitem__, keys))
        return np.frombuffer(answers).reshape(len(rows), -1)

    def _fill_cache(self, rows: Observations, keys: list[bytes]) -> None:
        """Add the answers for the rows that the cache lacks. A full cache is emptied first."""
        entry_bytes = rows[0].nbytes + 8 * self.observer.game.actions + _BYTES_PER_ENTRY
        if len(self._cache) * entry_bytes > _CACHE_BYTES:
            self._cache.clear()
        new_rows = {key: row for row, key in enumerate(keys) if key not in self._cache}
        answers = self._ask(rows[list(new_rows.values())])
        self._cache.update(zip(new_rows, map(bytes, answers), strict=True))

    def _ask(self, rows: Observations) -> Tails:
        """Ask the function about `rows`, and keep the memory that it returns."""
        # The function may change its arguments, so each repeat gets copies.
        repeats = [
            self._answer(rows.copy(), copy.deepcopy(self.hidden)) for _ in range(self._repeats_due)
        ]
        answer = self._answer(rows, self.hidden)
        if not all(are_alike(answer, repeat) for repeat in repeats):
            raise ValueError(
                "FromFunction's function gave two answers to the same observations, so a seed "
                "would not repeat its game: keep what it remembers in hidden=, return "
                "probabilities and not draws, put no noise in the memory, and call eval() on any "
                "network inside it"
            )
        self._calls += 1
        tails, self.hidden = answer
        return tails

    @property
    def _repeats_due(self) -> int:
        if self._calls == 0:
            return _FIRST_REPEATS
        if self._calls < _FIRST_CHECKED_CALLS or self._calls % _CHECK_EVERY == 0:
            return 1
        return 0

    def _answer(self, rows: Observations, hidden: object) -> tuple[Tails, object]:
        """Call the function once, and return its checked probabilities and its next memory."""
        function = self._policy.function
        if self._policy.hidden is None:
            probabilities = call(function, rows)
        else:
            answer = call(function, rows, hidden)
            if not (isinstance(answer, tuple) and len(answer) == 2):
                raise TypeError(
                    "with hidden=, function must return (probabilities, hidden), "
                    f"not {answer!r:.80}"
                )
            probabilities, hidden = answer
        return as_tails(probabilities, len(rows), self.observer.game.actions), hidden

    def after_round(self, outcome: AnyOutcome, actions: NDArray[np.integer]) -> None:
        self._outcome = outcome
        self.actions = actions.astype(np.int64)

    def after_pay(self, rewards: NDArray[np.float64], everyone: NDArray[np.integer] | None) -> None:
        self.rewards = rewards
        self.observer.note(self.public, self._outcome, everyone)

    def learn(self, outcome: AnyOutcome, actions: NDArray[np.integer]) -> None:
        pass


def _first_memory(policy: FromFunction) -> object:
    """Return what the agents remember before their first round, as a copy of their own."""
    if policy.hidden is None:
        return None
    memory = copy.deepcopy(call(policy.hidden, policy.n))
    if not all(are_alike(memory, call(policy.hidden, policy.n)) for _ in range(_FIRST_REPEATS)):
        raise ValueError(
            "FromFunction's hidden gave two first memories, so a seed would not repeat its game: "
            "draw from a fixed seed, as in lambda n: np.random.default_rng(0).normal(size=n)"
        )
    return memory


def _coding(game: Game) -> tuple[object, ...]:
    """Return the settings that decide what the columns of an observation mean."""
    place = (game.graph, game.watch, game.seats.start) if game.local else None
    return game.memory, game.sides, game.actions, game.has_resources, place


class Model(Protocol):
    """A library's trained network, as a function from observations to probabilities."""

    @property
    def width(self) -> int:
        """The number of columns in the observations that it takes."""

    @property
    def actions(self) -> int:
        """The number of actions that it chooses from."""

    def __call__(self, observations: Observations, memory: Any = None) -> object: ...


@dataclass(frozen=True)
class FromModel(FromFunction):
    """Plays a trained `Model`, and refuses a game that does not have the model's sizes."""

    function: Model = field(repr=False)
    hidden: Callable[[int], object] | None = field(
        default=None, kw_only=True, repr=False, compare=False
    )

    def spawn(self, game: Game, rng: np.random.Generator) -> FunctionCohort:
        cohort = super().spawn(game, rng)
        model = self.function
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
        return super().footprint(game) + 2_000 * self.n  # A small network's activations take this.
