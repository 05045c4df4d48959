"""Blind scripts, which read only their seat and the clock. The best is a scenario's floor."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import checks
from minority_env._jit.compilation import compiled
from minority_env._support.fixed import FixedArray
from minority_env.benchmark.expert import joint_actions
from minority_env.benchmark.scenarios import Scenario, find_scenario
from minority_env.game.policy import Policy
from minority_env.game.registry import policy_class
from minority_env.game.rules import Game

_MOST_WORDS = 256  # of one length: waves on two sides have periods of up to 8
_COLORINGS, _TURNED = 128, 4
_DWELLS = 5, 6, 8, 16, 32
_GAINS = -100, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2, 100


@dataclass(frozen=True)
class Script(Policy):
    """In its round t, seat i plays `actions[t][i]`. Both the rows and the columns repeat."""

    actions: Any

    plays_resources = plays_graphs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        actions = np.asarray(self.actions)
        if actions.ndim != 2 or actions.dtype.kind not in "biu" or not actions.size:
            raise ValueError(
                "a Script takes whole numbers, a row for each round and a column for each seat, "
                f"such as [[0, 1], [1, 0]], not {self.actions!r:.80}"
            )
        self.store(actions=FixedArray(actions.astype(np.int64)))

    def spawn(self, game: Game, rng: np.random.Generator) -> "Reciters":
        for extreme in self.actions.values.min(), self.actions.values.max():
            checks.whole("a script's action", extreme, 0, game.actions - 1)
        rows = self.actions.values.take(np.arange(self.n), axis=1, mode="wrap")
        return Reciters(rows, np.zeros(1, np.int64))


@compiled(cache=True)
class Reciters(NamedTuple):
    rows: NDArray[np.int64]
    clock: NDArray[np.int64]

    def act(self, state: Any, rng: np.random.Generator) -> Any:
        return self.rows[self.clock[0] % len(self.rows)]

    def after_round(self, outcome: Any, actions: Any) -> None:
        self.clock[0] += 1

    def learn(self, outcome: Any, actions: Any) -> None:
        pass


def blind_scripts(scenario: str | Scenario) -> dict[str, Policy]:
    """The family of blind scripts for a scenario, by name.

    It has coin flipping, every fixed split of the seats, waves in which all the seats move together
    through every short cycle of actions and some slow ones, and splits that follow the capacity.
    On a graph the fixed splits are those that set fewest neighbours on the same side, and waves
    also start from the first few of them.
    """
    found = find_scenario(scenario)
    game, seats = found.game, found.seats
    plans, members = joint_actions(game, slice(seats))
    if game.graph is not None:
        alike = ((plans[:, :, None] == plans[:, None]) * members).sum(axis=2)
        crowding = (alike / np.sqrt(game.graph.degrees[:seats] + 1)).sum(axis=1)
        plans = plans[crowding.argsort(kind="stable")[:_COLORINGS]]
    tables: dict[str, Any] = {f"fixed {_spelled(each)}": [each] for each in plans}
    for word in _cycles(game.actions):
        tables[f"wave {_spelled(word)}"] = np.c_[list(word)]
        for plan in plans[plans[:, 0] == 0][:_TURNED] if game.graph else ():
            turned = (plan + np.c_[list(word)]) % game.actions
            tables[f"wave {_spelled(word)} from {_spelled(plan)}"] = turned
    for dwell in _DWELLS:
        tables[f"wave of {dwell} each"] = np.c_[np.repeat(range(game.actions), dwell)]
    excess = np.roll(game.capacities, -found.burn_in) - game.capacities.mean()
    for gain in _GAINS if excess.any() else ():
        on_side_one = seats / 2 + gain * excess
        tables[f"capacity times {gain}"] = np.arange(seats) + 0.5 < np.c_[on_side_one]
    scripts = {name: Script(seats, table) for name, table in tables.items()}
    return {"coin flipping": policy_class("coin-flip")(seats)} | scripts


def _cycles(actions: int) -> list[tuple[int, ...]]:
    """Each short cycle of actions once: the words that come before all their rotations."""
    lengths = [length for length in range(2, 9) if actions**length <= _MOST_WORDS]
    words = (word for length in lengths for word in product(range(actions), repeat=length))
    return [w for w in words if all(w < w[i:] + w[:i] for i in range(1, len(w)))]


def _spelled(actions: Any) -> str:
    return "-".join(map(str, actions))
