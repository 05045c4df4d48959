"""The classical agents of Challet and Zhang. Each plays the best of a few fixed tables.

    action = table[state], for the table with the highest score
    score <- (1 - forgetting) score + the reward of table[state], for every table

These are Eqs. 4 and 5 of Zhang et al., arXiv:2509.11161. With resources it is Chow and Chau's
multi-choice game.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_agents.every_game import EveryGame
from minority_agents.papers.classical.cohorts import ClassicalCohort, TwoSides
from minority_agents.papers.classical.ledgers import (
    ExactLedger,
    FadingLedger,
    Ledger,
    ordering_ledger,
)
from minority_agents.papers.classical.market_impact import Impact, NoImpact
from minority_agents.papers.picking import (
    BEST_OF_FEW,
    BEST_OF_MANY,
    Best,
    OneOfMany,
    OneOfTwo,
    Thermal,
)
from minority_agents.tables import random_tables, tables_bytes
from minority_env import Game, Policy, checks, lanes

MAX_STRATEGIES = 1_000_000
_MOST_IN_A_BYTE = 63  # strategies: twice the count of tied ones must fit


class _Default(int):
    """A setting's default, which its type tells apart from the same number given by the user.

    It is a number, and not None, because sweeps label a policy by the settings that differ from
    their defaults, and derive their seeds from those labels.
    """


@dataclass(frozen=True)
class Classical(EveryGame):
    """Each agent holds random tables from state to action, and plays the one that scores best.

    Every table, played or not, scores the reward that it would have earned. Ties are broken at
    random afresh each round. With resources a table names one of them, and never abstains.

    Attributes:
        strategies: The number of tables that each agent draws, with replacement. If it is left
            out, `tables` or `scores` decide it, and without those it is 2.
        inverse_temperature: Gamma. If given, a table is played with probability proportional to
            exp(Gamma * score). One number, or one for each agent.
        impact: eta. The table in use scores an extra eta / n a round, which at 1 makes up for the
            agent's own effect on the attendance. It needs the linear payoff. One number, or one
            for each agent.
        forgetting: The share by which scores decay in a round. One number, or one for each agent.
        tables: (agents, strategies, states): the tables to start with, in place of random ones.
        scores: (agents, strategies): the scores to start with.
    """

    strategies: int = _Default(2)
    _: KW_ONLY
    inverse_temperature: checks.PerAgent | None = None
    impact: checks.PerAgent = 0.0
    forgetting: checks.PerAgent = 0.0
    tables: Any = None
    scores: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            impact=checks.per_agent("impact", self.impact, "[-1e6, 1e6]", self.n),
            forgetting=checks.per_agent("forgetting", self.forgetting, "[0, 1]", self.n),
        )
        if (gamma := self.inverse_temperature) is not None:
            gamma = checks.per_agent("inverse_temperature", gamma, "[0, 1e100]", self.n)
            self.store(inverse_temperature=gamma)
        self._check_starting_arrays()

    def _check_starting_arrays(self) -> None:
        tables = checks.agent_array(
            "tables", self.tables, "[0, 3e4]", self.n, ("strategies", "states")
        )
        scores = checks.agent_array("scores", self.scores, "[-1e18, 1e18]", self.n, ("strategies",))
        counts = {given.shape[1] for given in (tables, scores) if given is not None}
        if not (counts and isinstance(self.strategies, _Default)):
            counts.add(checks.whole("strategies", self.strategies, 1, MAX_STRATEGIES))
        if len(counts) > 1:
            raise ValueError(
                f"tables, scores and strategies must agree on one number, not {sorted(counts)}"
            )
        if tables is not None and tables.values.dtype.kind == "f" and (tables.values % 1).any():
            raise ValueError("tables must hold actions, which are whole numbers")
        strategies = checks.whole("strategies", counts.pop(), 1, MAX_STRATEGIES)
        self.store(tables=tables, scores=scores, strategies=strategies)

    def initial_scores(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """(strategies, agents): the scores of new agents."""
        return np.zeros((self.strategies, self.n), np.int64)

    def spawn(self, game: Game, rng: np.random.Generator) -> ClassicalCohort:
        if self.impact != 0 and (game.payoff != "linear" or game.delay):
            raise checks.CannotPlay(
                "market impact corrects the linear payoff for an agent's effect on the attendance "
                "that pays it: set payoff='linear' with no delay, or leave impact at 0"
            )
        blocks, usual = lanes.blocks_for(self.n), self.strategies == 2
        if game.packable:
            entries, points = self._words(game, rng), self.starting_points(game, rng)
            choices, spare = np.zeros(blocks, np.int64), None
        else:
            points, entries = self.starting_points(game, rng), self._entries(game, rng)
            choices = lanes.zeros((blocks,), entries.dtype)
            spare = lanes.zeros((self.strategies, blocks), entries.dtype)
        return (TwoSides if game.packable else ClassicalCohort)(
            n=self.n,
            strategy_count=lanes.Constant(2) if usual else self.strategies,
            points_per_reward=game.points_per_reward,
            entries=entries,
            ledger=self._ledger(game, points),
            impact=self._impact(game, blocks),
            picker=(OneOfTwo if usual else OneOfMany)(self._choice(game)),
            choices=choices,
            spare=spare,
        )

    def carried_on(self, cohort: Any, game: Game) -> Policy:
        return replace(self, tables=cohort.tables, scores=cohort.scores)

    def starting_tables(self, game: Game) -> NDArray[Any]:
        """(states, strategies, agents): `tables`, checked against `game`."""
        tables = self.tables.values
        highest = tables.max(initial=0)
        if tables.shape[2] != game.states or highest >= game.actions:
            raise checks.CannotPlay(
                f"the tables have {tables.shape[2]} states and actions up to {highest}, "
                f"but the game has {game.states} states and actions up to {game.actions - 1}: use "
                "the settings that they were made for, or wrap the policy in WithMemory"
            )
        transposed: NDArray[Any] = tables.T
        return transposed

    def starting_points(self, game: Game, rng: np.random.Generator) -> NDArray[np.float64]:
        """(strategies, agents): the scores before the first round, in the game's points."""
        points = self.initial_scores(rng).astype(np.float64)
        points *= game.points_per_reward
        if self.scores is not None:
            units = np.broadcast_to(game.points_per_reward, self.n)[: len(self.scores)]
            given = self.scores.values.T * units
            whole = np.rint(given)  # which they were, if read from a cohort, before a division
            points[:, : len(self.scores)] = np.where(
                abs(given - whole) <= 1e-15 * abs(whole), whole, given
            )
        return points

    def _words(self, game: Game, rng: np.random.Generator) -> NDArray[np.int64]:
        words = lanes.random_words(rng, (game.states, self.strategies, lanes.blocks_for(self.n)))
        if self.n % lanes.LANES:  # idle lanes get equal tables, so they never need a tie-break
            words[..., -1] &= (1 << self.n % lanes.LANES) - 1
        if self.tables is None:
            return words
        actions = lanes.unpack(words)
        actions[..., : len(self.tables)] = self.starting_tables(game)
        return np.ascontiguousarray(lanes.pack(actions.reshape(*words.shape, lanes.LANES)))

    def _entries(self, game: Game, rng: np.random.Generator) -> lanes.Blocks:
        entries = random_tables(game, (game.states, self.strategies), self.n, rng)
        if self.tables is not None:
            lanes.from_blocks(entries, len(self.tables))[...] = self.starting_tables(game)
        if self.impact != 0 and entries.max(initial=0) >= game.sides:
            raise checks.CannotPlay(
                "market impact is worked out for tables that always name a resource, and these "
                "abstain: leave impact at 0"
            )
        return entries

    def _ledger(self, game: Game, points: NDArray[np.float64]) -> Ledger:
        if self.forgetting != 0:
            return FadingLedger(
                lanes.to_blocks(points), lanes.setting(np.subtract(1, self.forgetting))
            )
        whole = self.scores is None or not (points % 1).any()
        whole &= game.kind.has_whole_points(game)
        if self.inverse_temperature is None and self.impact == 0 and whole:
            unit = game.points_per_reward
            most = unit if isinstance(unit, float) else unit.max(initial=1)
            return ordering_ledger(points, max(map(abs, game.reward_range)) * most)
        return ExactLedger(lanes.to_blocks(points))

    def _impact(self, game: Game, blocks: int) -> NoImpact | Impact:
        """An idle table would have cost its agent 2 / n wherever it names another resource."""
        if self.impact == 0:
            return NoImpact()
        bonus = 2 * (game.sides - 1) * game.points_per_reward / (game.sides * game.group_sizes)
        uses, in_use = (
            lanes.zeros((self.strategies, blocks), float),
            lanes.zeros((blocks,), np.int32),
        )
        return Impact(lanes.setting(np.multiply(self.impact, bonus)), uses, in_use)

    def _choice(self, game: Game) -> Best | Thermal:
        if self.inverse_temperature is None:
            return BEST_OF_FEW if self.strategies <= _MOST_IN_A_BYTE else BEST_OF_MANY
        return Thermal(lanes.setting(np.divide(self.inverse_temperature, game.points_per_reward)))

    def footprint(self, game: Game) -> int:
        per_state = 8 if self.tables is None else 16 + lanes.LANES
        if not game.packable:
            per_state = tables_bytes(game)
        return (
            lanes.blocks_for(self.n)
            * self.strategies
            * (per_state * game.states + 32 * lanes.LANES)
        )

    def why_no_attractor(self, game: Game) -> str | None:
        if self.strategies == 1:
            return None
        return "its scores start equal, and ties are broken at random: use DiverseBias"
