"""A blind script reads only its seat and the clock. The best one's reward is a scenario's floor."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from minority_env import checks
from minority_env._jit.compilation import compiled
from minority_env._support.fixed import FixedArray
from minority_env.benchmark.catalog import find_scenario
from minority_env.benchmark.plans import Integers, all_plans, count_alike, group_members
from minority_env.benchmark.scenarios import Scenario, registered_policy
from minority_env.game.policy import Policy
from minority_env.game.rules import Game

_LONGEST_CYCLE = 8
_MOST_SEQUENCES = 256  # A length of cycle is left out if it has more sequences of actions.
_SPLITS_ON_A_GRAPH = 128
_SPLITS_THAT_START_WAVES = 4
_SLOW_WAVES = 5, 6, 8, 16, 32  # A slow wave stays this many rounds with each action.
# So many seats move to side 1 for each place that the capacity has above its mean.
_CAPACITY_GAINS = -100, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2, 100


@dataclass(frozen=True)
class Script(Policy):
    """In its round t, seat i plays `actions[t][i]`. Both the rows and the columns repeat."""

    actions: ArrayLike

    plays_resources = plays_graphs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        actions = np.asarray(self.actions)
        if actions.ndim != 2 or actions.dtype.kind not in "biu" or not actions.size:
            raise ValueError(
                "a Script takes whole numbers, a row for each round and a column for each seat, "
                f"such as [[0, 1], [1, 0]], not {self.actions!r:.80}"
            )
        checks.whole("a script's action", int(actions.min()))
        self.store(actions=FixedArray(actions.astype(np.int64)))

    def spawn(self, game: Game, rng: np.random.Generator) -> "_ScriptCohort":
        actions = np.asarray(self.actions)
        if actions.max() >= game.actions:
            raise checks.CannotPlay(
                f"a script's action is {actions.max()}, but this game has the actions 0 to "
                f"{game.actions - 1}: use those, or a game with more resources"
            )
        rows = actions.take(np.arange(self.n), axis=1, mode="wrap")
        return _ScriptCohort(rows, np.zeros(1, np.int64))


@compiled(cache=True)
class _ScriptCohort(NamedTuple):
    rows: Integers
    clock: Integers
    """(1,): the number of rounds that the cohort has played."""

    def act(self, state: object, rng: np.random.Generator) -> Integers:
        row: Integers = self.rows[self.clock[0] % len(self.rows)]
        return row

    def after_round(self, outcome: object, actions: object) -> None:
        self.clock[0] += 1

    def learn(self, outcome: object, actions: object) -> None:
        pass


def blind_scripts(scenario: str | Scenario) -> dict[str, Policy]:
    """Return the blind scripts that compete for a scenario's floor, by name.

    They are coin flipping, every fixed split of the seats, waves, and splits that follow a moving
    capacity. In a wave all the seats move together, through a short cycle of actions or a slow one.
    On a graph only the splits that put the fewest neighbours on the same side are kept, and waves
    also start from the first few of those.
    """
    scenario = find_scenario(scenario)
    splits = _fixed_splits(scenario)
    tables = {f"fixed {_as_text(split)}": split[None, :] for split in splits}
    tables |= _waves(scenario.game, splits)
    tables |= _capacity_followers(scenario)
    scripts: dict[str, Policy] = {"coin flipping": registered_policy("coin-flip")(scenario.seats)}
    for name, table in tables.items():
        scripts[name] = Script(scenario.seats, table)
    return scripts


def _fixed_splits(scenario: Scenario) -> Integers:
    game = scenario.game
    seats = range(scenario.seats)
    plans = all_plans(game, seats)
    if game.graph is None:
        return plans
    alike = count_alike(plans, group_members(game, seats))
    # One more neighbour on a seat's side matters less in a large neighbourhood.
    crowding = (alike / np.sqrt(game.graph.degrees[: scenario.seats] + 1)).sum(axis=1)
    least_crowded: Integers = plans[crowding.argsort(kind="stable")[:_SPLITS_ON_A_GRAPH]]
    return least_crowded


def _waves(game: Game, splits: Integers) -> dict[str, Integers]:
    starts = []
    if game.kind.has_group_per_agent:
        # A split's mirror image would start the same waves, so the first seat starts with 0.
        starts = [split for split in splits if split[0] == 0][:_SPLITS_THAT_START_WAVES]
    tables = {}
    for cycle in _short_cycles(game.actions):
        name = f"wave {_as_text(cycle)}"
        wave = np.array(cycle)[:, None]
        tables[name] = wave
        for start in starts:
            tables[f"{name} from {_as_text(start)}"] = (start + wave) % game.actions
    for rounds in _SLOW_WAVES:
        tables[f"wave of {rounds} each"] = np.arange(game.actions).repeat(rounds)[:, None]
    return tables


def _short_cycles(actions: int) -> list[tuple[int, ...]]:
    """List each short cycle of actions once, as the sequence that sorts before its rotations."""
    cycles = []
    for length in range(2, _LONGEST_CYCLE + 1):
        if actions**length > _MOST_SEQUENCES:
            break
        for sequence in product(range(actions), repeat=length):
            rotations = [sequence[shift:] + sequence[:shift] for shift in range(1, length)]
            if sequence < min(rotations):
                cycles.append(sequence)
    return cycles


def _capacity_followers(scenario: Scenario) -> dict[str, Integers]:
    capacities = np.roll(scenario.game.capacities, -scenario.burn_in)
    above_mean = capacities - capacities.mean()
    if not above_mean.any():
        return {}
    tables = {}
    for gain in _CAPACITY_GAINS:
        seats_on_side_one = scenario.seats / 2 + gain * above_mean
        takes_side_one = np.arange(scenario.seats) + 0.5 < seats_on_side_one[:, None]
        tables[f"capacity times {gain}"] = takes_side_one.astype(np.int64)
    return tables


def _as_text(actions: Iterable[object]) -> str:
    return "-".join(map(str, actions))
