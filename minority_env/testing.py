"""Checks that a policy keeps the contract. A plug-in's own tests can call it."""

import copy
import dataclasses
import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, Unpack

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace
from minority_env.game import cohorts
from minority_env.game.cohorts import Cohort
from minority_env.game.graphs import Graph
from minority_env.game.outcomes import AnyOutcome
from minority_env.game.policy import Policy, Wrapper
from minority_env.game.rules import Game, GameSettings

__all__ = ["Interpreted", "PolicyError", "check_policy"]

Copied = TypeVar("Copied")


class PolicyError(AssertionError):
    """A policy breaks the contract."""


@dataclasses.dataclass(frozen=True)
class Interpreted(Wrapper):
    """Runs the compiled cohort of `policy` as plain Python, where a debugger can follow it."""

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        return _InterpretedCohort(self.policy.spawn(game, rng))

    def carried_on(self, cohort: "_InterpretedCohort", game: Game) -> Policy:
        return self.around_carried(cohort.inner, game)


@cohorts.wrapping
@dataclasses.dataclass
class _InterpretedCohort:
    """It is not marked as compiled, so the game calls it, and it calls `inner`, from Python."""

    inner: Cohort

    def act(self, state: object, rng: np.random.Generator) -> object:
        return self.inner.act(state, rng)

    def after_round(self, outcome: AnyOutcome, actions: object) -> None:
        cohorts.after_round(self.inner, outcome, actions)

    def learn(self, outcome: AnyOutcome, actions: object, rng: np.random.Generator) -> None:
        cohorts.learn(self.inner, outcome, actions, rng)


@dataclasses.dataclass(frozen=True)
class _Rivals(Policy):
    """Rivals play at random, with other odds each round, so that the winners vary."""

    plays_resources = plays_graphs = True

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        return _RivalCohort(self.n, game.actions)


class _RivalCohort(NamedTuple):
    n: int
    action_count: int

    def act(self, state: object, rng: np.random.Generator) -> NDArray[np.int64]:
        odds = rng.dirichlet(np.ones(self.action_count))
        return rng.choice(self.action_count, self.n, p=odds)

    def learn(self, outcome: AnyOutcome, actions: object) -> None:
        pass


def _pickled_copy(original: Copied) -> Copied:
    """Copy by pickling, but with the very same classes and functions.

    cloudpickle would load a notebook's classes over themselves, cut off from its later edits.
    """
    cloudpickle.dumps(original)  # This fails if the code itself cannot reach another process.
    code: list[object] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            if not isinstance(value, type | FunctionType):
                return None
            code.append(value)
            return len(code) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return code[index]

    stream = io.BytesIO()
    Writer(stream).dump(original)
    stream.seek(0)
    copied: Copied = Reader(stream).load()
    return copied


def check_policy(
    policy: Policy,
    *,
    rounds: int = 200,
    rivals: int | None = None,
    **settings: Unpack[GameSettings],
) -> None:
    """Raise `PolicyError` unless `policy` keeps the contract that simulations and envs rely on.

    The policy must return a legal action for each agent, repeat itself under one seed, share no
    state between its cohorts, survive pickling and copying in mid-run, play split runs as whole
    ones and, if compiled, play as it does interpreted.

    Given the plain two-sided game, a policy that `plays_resources` also plays three resources with
    abstaining, and one that `plays_graphs` an irregular `graph` and `watch`, unless its `spawn`
    refuses them with a ValueError. A wrapper plays only the game given, since it may hold a
    function that was written for that one.

    Args:
        policy: The policy to check.
        rounds: The length of each game.
        rivals: The number of random agents that it plays against. By default they fill the rest of
            a `graph` or `watch`, and in other games they are one more than its own agents.
        **settings: Those of `Game`.
    """
    if not isinstance(policy, Policy):
        raise TypeError(f"check_policy takes a policy, such as QLearning(11), not {policy!r}")
    rounds = checks.whole("rounds", rounds, 2)
    if rivals is None:
        rivals = _default_rivals(policy, settings)
    opponents = _Rivals(checks.whole("rivals", rivals))

    trial = _Trial(policy, opponents, settings, rounds)
    trial.check()
    for name, other_settings in _other_games(policy, trial.game).items():
        if _refuses(policy, trial.game.n, other_settings):
            continue
        try:
            _Trial(policy, opponents, other_settings, rounds).check()
        except PolicyError as error:
            raise PolicyError(f"With {name}, {error}") from error


def _default_rivals(policy: Policy, settings: GameSettings) -> int:
    for graph in settings.get("graph"), settings.get("watch"):
        if graph is not None:
            return max(Graph(graph).n - policy.n, 0)
    return policy.n + 1


def _other_games(policy: Policy, game: Game) -> dict[str, GameSettings]:
    """Return the settings of the other kinds of game that the policy claims, by their names."""
    plays_as_given = getattr(policy, "plays_as_given", isinstance(policy, Wrapper))
    if plays_as_given or not game.packable:
        return {}
    # Each is as near to `game` as its kind allows.
    payoff: Any = "sign" if callable(game.payoff) else game.payoff
    rules = GameSettings(delay=game.delay, payoff=payoff)
    memory = min(game.memory, 3)
    games: dict[str, GameSettings] = {}
    if policy.plays_resources:
        resources = GameSettings(memory=memory, resources=3, abstain=True)
        games["resources=3 and abstain=True"] = rules | resources
    if policy.plays_graphs and game.n > 3:
        graph = Graph.random(game.n, 3, seed=0)
        watched = Graph.random(game.n, 3, seed=0, directed=True)
        games["a graph"] = rules | GameSettings(memory=memory, graph=graph)
        games["watch"] = rules | GameSettings(watch=watched, capacity=game.n // 2)
    return games


def _refuses(policy: Policy, n: int, settings: GameSettings) -> bool:
    """Tell whether the policy's `spawn` turns this game down with a ValueError."""
    try:
        _spawn_alone(policy, Game(n, **settings))
    except ValueError:
        return True
    except Exception:  # Any other error recurs in the check, which reports it.
        return False
    return False


def _spawn_alone(policy: Policy, game: Game) -> Cohort:
    """Spawn a cohort for the first seats of `game`, outside any simulation."""
    own_game = policy.own_game(game.for_seats(slice(0, policy.n)))
    return policy.spawn(own_game, np.random.default_rng(0))


class _Trial:
    """Checks a policy in one game, by playing that game from one seed in several ways."""

    def __init__(self, policy: Policy, rivals: Policy, settings: GameSettings, rounds: int) -> None:
        self.policy = policy
        self.rivals = rivals
        self.settings = settings
        self.rounds = rounds
        try:
            self.game = Game(policy.n + rivals.n, **settings)
        except ValueError as error:
            raise ValueError(
                f"check_policy seats the policy's {policy.n:,} agents with {rivals.n:,} others, "
                f"which rivals= can change, and that game is refused: {error}"
            ) from error
        # A payoff that does not fit is refused.
        policy.own_game(self.game.for_seats(slice(0, policy.n)))

    def check(self) -> None:
        """Raise `PolicyError` at the first requirement that the policy fails."""
        with self._must("spawn a cohort that returns one legal action for each agent"):
            # Interpreted, an index out of bounds is an error. Compiled, it may be a crash.
            compiles = cohorts.compiles(_spawn_alone(self.policy, self.game))
            in_python = Interpreted(self.policy) if compiles else self.policy
            expected = self._start(in_python).record(self.rounds)

        with self._must("play the same game from the same seed"):
            mend = "Draw only from `rng`, and give each cohort arrays of its own."
            _expect(expected, self._start(in_python), mend)

        with self._must("play the same game compiled and interpreted"):
            mend = "Look for integer overflow, or a global that changes."
            _expect(expected, self._start(self.policy), mend)

        with self._must("play split runs as it plays whole ones, whatever else is playing"):
            simulation = self._start(self.policy)
            simulation.run(self.rounds // 2)
            self._start(self.policy).run(1)
            with self._must("be picklable, with its cohort"):
                copies = [_pickled_copy(simulation), copy.deepcopy(simulation)]
            _expect(expected, simulation, "Keep all that changes in the cohort.")

        with self._must("play on unchanged when pickled or copied"):
            for copied in copies:
                _expect(expected, copied, "Pickling cuts a view off from the array that it shows.")
            mend = "Keep every setting in a field of the policy."
            _expect(expected, self._start(_pickled_copy(self.policy)), mend)

        with self._must("share no state between its cohorts"):
            self._check_left_alone(simulation)

    def _check_left_alone(self, idle: Simulation) -> None:
        """Check that a game changes nothing that another simulation holds, its policy included.

        This finds shared state that is learned too slowly to change an action in a short game.
        """
        self._start(self.policy).run(
            self.rounds
        )  # This fills any cache, which the next run reuses.
        before = cloudpickle.dumps(idle)
        self._start(self.policy).run(self.rounds)
        if cloudpickle.dumps(idle) != before:
            raise AssertionError(
                "playing one cohort changed another, or the policy. Let `spawn` copy all that the "
                "agents go on to change, such as starting weights."
            )

    def _start(self, policy: Policy) -> Simulation:
        return Simulation([policy, self.rivals], seed=0, **self.settings)

    @contextmanager
    def _must(self, requirement: str) -> Iterator[None]:
        """Report any error as the policy's failure to meet `requirement`."""
        try:
            yield
        except PolicyError:
            raise
        except Exception as error:
            name = type(self.policy).__name__
            raise PolicyError(f"{name} must {requirement}: {error}") from error


def _expect(expected: Trace, simulation: Simulation, mend: str) -> None:
    """Play `simulation` to the end of the `expected` game, and fail if any action differs."""
    first = simulation.rounds
    remaining = expected.actions[first:]
    differs = (simulation.record(len(remaining)).actions != remaining).any(axis=1)
    if differs.any():
        raise AssertionError(f"the games part at round {first + differs.argmax()}. {mend}")
