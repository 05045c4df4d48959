"""Lets a function of an environment's observations play a cohort of agents."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.envs import memories
from minority_env.envs.answers import are_alike
from minority_env.envs.asking import FIRST_REPEATS, Asker
from minority_env.envs.calling import call
from minority_env.envs.features import Observe, as_features, exceeds_state
from minority_env.envs.observations import Observations, Observer
from minority_env.envs.row_cache import RowCache, entry_bytes
from minority_env.envs.writing import NO_ACTION
from minority_env.game.outcomes import AnyOutcome, State
from minority_env.game.policy import Policy
from minority_env.game.rules import Game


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
        rowwise: Declares that the function treats each row alone, as most networks do. An
            environment then calls it once a step for all its games, and not once for each. Any
            memory must be an array or a tensor with a row for each agent, or a tuple, list or dict
            of those.
        cache: Ask only about rows that have not been met before, which is far quicker for a
            network. It declares all that `rowwise` does, and that the function never changes.
    """

    function: Callable[..., object]
    observe: Observe = "history"
    _: KW_ONLY
    hidden: Callable[[int], object] | None = None
    rowwise: bool = False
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
        self.store(
            observe=as_features(self.observe),
            rowwise=checks.flag("rowwise", self.rowwise),
            cache=checks.flag("cache", self.cache),
        )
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

    def function_for_many_cohorts(self) -> Callable[..., object] | None:
        """Return a function that takes the rows of several cohorts at once, if one is known."""
        return self.function if self.rowwise or self.cache else None

    def seen_game(self, game: Game) -> Game:
        if exceeds_state(game, self.observe):
            return game.with_states(game.states)  # This marks the states as the agents' own.
        return game

    def footprint(self, game: Game) -> int:
        width = Observer(game, self.observe, self.n).width
        cached = entry_bytes(width, game.actions) if self.cache else 0
        return self.n * (12 * width + 40 * game.actions + 8 * game.delay + cached)

    def carried_on(self, cohort: "FunctionCohort", game: Game) -> Self:
        carried = copy.copy(self)
        carried.store(_earlier=copy.copy(cohort))
        return carried

    def why_no_attractor(self, game: Game) -> str:
        return "it draws its actions"


class FunctionCohort:
    """Holds what the agents of a `FromFunction` have seen and remember.

    Attributes:
        policy: The policy that spawned the agents.
        public: What all the agents have seen, as the `observer` keeps it.
        actions: Each agent's last action, or `NO_ACTION` if it has yet to play.
        rewards: What each agent was paid in the last round.
    """

    # The agents see only their observations, so they may play where a scenario hides the rest.
    reads_outcomes = False

    def __init__(self, policy: FromFunction, observer: Observer) -> None:
        self.policy = policy
        self.observer = observer
        self.public = observer.public_rows([0])[0]
        self.actions = np.full(policy.n, NO_ACTION)
        self.rewards = np.zeros(policy.n)
        self._ask_alone(_first_memory(policy))

    def _ask_alone(self, hidden: object) -> None:
        """Take an asker that serves just this cohort, and starts from this memory."""
        self.use_asker(_new_asker(self, self.policy.function, hidden, cohort_count=1), 0)

    def use_asker(self, asker: Asker, index: int) -> None:
        """Leave the agents' memory with `asker`, among whose cohorts this one has that `index`."""
        self._asker = asker
        self._index = index

    @property
    def hidden(self) -> object:
        """The function's memory of these agents, in whatever form the function likes."""
        return self._asker.memory_of(self._index)

    def __getstate__(self) -> dict[str, object]:
        """Leave out the asker, which may serve the cohorts of other games too."""
        return vars(self) | {"_asker": None, "hidden": self.hidden}

    def __setstate__(self, state: dict[str, object]) -> None:
        """Give any copy its own of all that changes, even if that is unpickled as read-only."""
        changing = {name: state[name] for name in ("public", "actions", "rewards", "hidden")}
        vars(self).update(state | copy.deepcopy(changing))
        self._ask_alone(vars(self).pop("hidden"))

    def carry_on_from(self, earlier: "FunctionCohort") -> None:
        """Take the memory of `earlier`, and what its agents saw last if it means the same here."""
        self._ask_alone(copy.deepcopy(earlier.hidden))
        if _coding(self.observer.game) != _coding(earlier.observer.game):
            return
        kept = len(earlier.actions)
        self.actions[:kept] = earlier.actions
        self.rewards[:kept] = earlier.rewards
        if len(self.public) == len(earlier.public):  # One-hot ids change with the size.
            self.public = self.observer.public_rows([0], earlier.public)[0]

    def rows_in(self, state: State) -> Observations:
        """Return what the agents see, if the coming round is played in `state`."""
        return self.observer.rows(self.public, state, self.actions, self.rewards)

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.bool_ | np.int64]:
        tails = self._asker.tails(self.rows_in(state))
        # An agent's action is the number of its tails that exceed its draw.
        exceeded = rng.random((len(tails), 1)) < tails
        actions: NDArray[np.bool_ | np.int64]
        actions = exceeded[:, 0] if tails.shape[1] == 1 else exceeded.sum(axis=1)
        return actions

    def after_round(self, outcome: AnyOutcome, actions: NDArray[np.integer]) -> None:
        self._outcome = outcome
        self.actions = actions.astype(np.int64)

    def after_pay(self, rewards: NDArray[np.float64], everyone: NDArray[np.integer] | None) -> None:
        self.rewards = rewards
        self.observer.note(self.public, self._outcome, everyone)

    def learn(self, outcome: AnyOutcome, actions: NDArray[np.integer]) -> None:
        pass


def share_asker(cohorts: Sequence[FunctionCohort]) -> Asker:
    """Return an asker for all these cohorts of one policy, which takes over their memories."""
    policy = cohorts[0].policy
    function = policy.function_for_many_cohorts()
    assert function is not None
    hidden = None if policy.hidden is None else memories.joined([each.hidden for each in cohorts])
    asker = _new_asker(cohorts[0], function, hidden, len(cohorts))
    for index, cohort in enumerate(cohorts):
        cohort.use_asker(asker, index)
    return asker


def _new_asker(
    cohort: FunctionCohort, function: Callable[..., object], hidden: object, cohort_count: int
) -> Asker:
    """Return an asker for `cohort_count` cohorts that are like this one."""
    policy, observer = cohort.policy, cohort.observer
    return Asker(
        function=function,
        action_count=observer.game.actions,
        remembers=policy.hidden is not None,
        rowwise=policy.rowwise,
        hidden=hidden,
        cache=RowCache(observer.width, observer.game.actions) if policy.cache else None,
        cohort_count=cohort_count,
    )


def _first_memory(policy: FromFunction) -> object:
    """Return what the agents remember before their first round, as a copy of their own."""
    if policy.hidden is None:
        return None
    memory = copy.deepcopy(call(policy.hidden, policy.n))
    if not all(are_alike(memory, call(policy.hidden, policy.n)) for _ in range(FIRST_REPEATS)):
        raise ValueError(
            "FromFunction's hidden gave two first memories, so a seed would not repeat its game: "
            "draw from a fixed seed, as in lambda n: np.random.default_rng(0).normal(size=n)"
        )
    if policy.rowwise:
        memories.require_row_for_each(memory, policy.n)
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
    rowwise: bool = field(default=False, kw_only=True, repr=False)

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
