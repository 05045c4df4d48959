"""Each of the classical agents of Challet and Zhang plays the best of a few fixed tables.

    action = table[state], for the table with the highest score
    score <- (1 - forgetting) score + the reward of table[state], for every table

These are Eqs. 4 and 5 of Zhang et al., arXiv:2509.11161. With resources it is Chow and Chau's
multi-choice game.
"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import Integers, Words
from minority_agents.every_game import EveryGame
from minority_agents.papers.classical.any_actions import AnyActions
from minority_agents.papers.classical.ledgers import (
    ExactLedger,
    FadingLedger,
    Ledger,
    ordering_ledger,
)
from minority_agents.papers.classical.market_impact import Impact, NoImpact
from minority_agents.papers.classical.two_sides import TwoSides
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
# Up to this many strategies, twice the number that are tied fits in a byte.
_MOST_IN_A_BYTE = 63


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
    # Users give any array, and `__post_init__` leaves a `checks.AgentArray` or None.
    tables: Any = None
    scores: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(
            impact=checks.per_agent("impact", self.impact, "[-1e6, 1e6]", self.n),
            forgetting=checks.per_agent("forgetting", self.forgetting, "[0, 1]", self.n),
        )
        if self.inverse_temperature is not None:
            gamma = checks.per_agent(
                "inverse_temperature", self.inverse_temperature, "[0, 1e100]", self.n
            )
            self.store(inverse_temperature=gamma)
        self._check_starting_arrays()

    def _check_starting_arrays(self) -> None:
        """Check `tables` and `scores`, and settle the number of strategies."""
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
        """Return the scores of new agents, as (strategies, agents)."""
        return np.zeros((self.strategies, self.n), np.int64)

    def spawn(self, game: Game, rng: np.random.Generator) -> TwoSides | AnyActions:
        if self.impact != 0 and (game.payoff != "linear" or game.delay):
            raise checks.CannotPlay(
                "market impact corrects the linear payoff for an agent's effect on the attendance "
                "that pays it: set payoff='linear' with no delay, or leave impact at 0"
            )
        if self.impact != 0 and game.kind.has_stakes:
            raise checks.CannotPlay(
                "impact makes up for one head among n, and in a market an agent's effect depends "
                "on its stake: leave impact at 0"
            )
        if game.packable:
            return self._two_sides(game, rng)
        return self._any_actions(game, rng)

    def _two_sides(self, game: Game, rng: np.random.Generator) -> TwoSides:
        entries = self._packed_entries(game, rng)
        points = self.starting_points(game, rng)
        return TwoSides(
            n=self.n,
            strategy_count=self._strategy_count(),
            points_per_reward=float(game.points_per_reward),
            entries=entries,
            ledger=self._ledger(game, points),
            impact=self._impact(game),
            picker=self._picker(game),
            choices=np.zeros(lanes.blocks_for(self.n), np.int64),
        )

    def _any_actions(self, game: Game, rng: np.random.Generator) -> AnyActions:
        # Scores are drawn before tables here, and after them with two sides. Seeds rest on that.
        points = self.starting_points(game, rng)
        entries = self._entries(game, rng)
        blocks = lanes.blocks_for(self.n)
        return AnyActions(
            n=self.n,
            strategy_count=self._strategy_count(),
            points_per_reward=game.points_per_reward,
            entries=entries,
            ledger=self._ledger(game, points),
            impact=self._impact(game),
            picker=self._picker(game),
            choices=lanes.zeros((blocks,), entries.dtype),
            spare=lanes.zeros((self.strategies, blocks), entries.dtype),
        )

    def carried_on(self, cohort: TwoSides | AnyActions, game: Game) -> Policy:
        return replace(self, tables=cohort.tables, scores=cohort.scores)

    def starting_tables(self, game: Game) -> Integers:
        """Return `tables` as (states, strategies, agents), after checking that they fit `game`."""
        tables: Integers = self.tables.values
        highest = tables.max(initial=0)
        if tables.shape[2] != game.states or highest >= game.actions:
            raise checks.CannotPlay(
                f"the tables have {tables.shape[2]} states and actions up to {highest}, "
                f"but the game has {game.states} states and actions up to {game.actions - 1}: use "
                "the settings that they were made for, or wrap the policy in WithMemory"
            )
        return tables.T

    def starting_points(self, game: Game, rng: np.random.Generator) -> NDArray[np.float64]:
        """Return the first scores in the game's points, as (strategies, agents)."""
        points = self.initial_scores(rng).astype(np.float64)
        points *= game.points_per_reward
        if self.scores is not None:
            given_agents = self.scores.agents  # Any others are new.
            units = np.broadcast_to(game.points_per_reward, self.n)[given_agents]
            given = self.scores.values.T * units
            # Scores that were read from a cohort were whole points before they were divided.
            whole = np.rint(given)
            is_whole = abs(given - whole) <= 1e-15 * abs(whole)
            points[:, given_agents] = np.where(is_whole, whole, given)
        return points

    def _packed_entries(self, game: Game, rng: np.random.Generator) -> Words:
        """Return the tables with a bit for each agent, as (states, strategies, blocks)."""
        words = lanes.random_words(rng, (game.states, self.strategies, lanes.blocks_for(self.n)))
        in_last_block = self.n % lanes.LANES
        if in_last_block:  # Idle lanes get equal tables, so they never need a tie-break.
            words[..., -1] &= (1 << in_last_block) - 1
        if self.tables is None:
            return words
        actions = lanes.unpack(words)
        actions[..., self.tables.agents] = self.starting_tables(game)
        return np.ascontiguousarray(lanes.pack(actions.reshape(*words.shape, lanes.LANES)))

    def _entries(self, game: Game, rng: np.random.Generator) -> lanes.Blocks:
        """Return the tables with a number for each agent, as (states, strategies, blocks)."""
        entries = random_tables(game, (game.states, self.strategies), self.n, rng)
        if self.tables is not None:
            lanes.from_blocks(entries, self.n)[..., self.tables.agents] = self.starting_tables(game)
        if self.impact != 0 and entries.max(initial=0) >= game.sides:
            raise checks.CannotPlay(
                "market impact is worked out for tables that always name a resource, and these "
                "abstain: leave impact at 0"
            )
        return entries

    def _ledger(self, game: Game, points: NDArray[np.float64]) -> Ledger:
        if self.forgetting != 0:
            kept = lanes.setting(np.subtract(1, self.forgetting))
            return FadingLedger(lanes.to_blocks(points), kept)
        only_order_matters = self.inverse_temperature is None and self.impact == 0
        starts_whole = self.scores is None or not (points % 1).any()
        if only_order_matters and starts_whole and game.kind.has_whole_points(game):
            unit = game.points_per_reward
            largest_unit = unit if isinstance(unit, float) else unit.max(initial=1)
            largest_reward = max(map(abs, game.reward_range))
            return ordering_ledger(points, largest_reward * largest_unit)
        return ExactLedger(lanes.to_blocks(points))

    def _impact(self, game: Game) -> NoImpact | Impact:
        if self.impact == 0:
            return NoImpact()
        # An idle table would have cost its agent 2 / n wherever it names another resource.
        bonus = 2 * (game.sides - 1) * game.points_per_reward / (game.sides * game.group_sizes)
        blocks = lanes.blocks_for(self.n)
        return Impact(
            bonus=lanes.setting(np.multiply(self.impact, bonus)),
            uses=lanes.zeros((self.strategies, blocks), float),
            in_use=lanes.zeros((blocks,), np.int32),
        )

    def _strategy_count(self) -> int:
        """Return the number of strategies. The usual 2 is compiled in, which unrolls loops."""
        return lanes.Constant(2) if self.strategies == 2 else self.strategies

    def _picker(self, game: Game) -> OneOfTwo | OneOfMany:
        weighting: Best | Thermal
        if self.inverse_temperature is not None:
            per_point = np.divide(self.inverse_temperature, game.points_per_reward)
            weighting = Thermal(lanes.setting(per_point))
        elif self.strategies <= _MOST_IN_A_BYTE:
            weighting = BEST_OF_FEW
        else:
            weighting = BEST_OF_MANY
        return OneOfTwo(weighting) if self.strategies == 2 else OneOfMany(weighting)

    def footprint(self, game: Game) -> int:
        # These are bytes for one strategy of a block of agents.
        if not game.packable:
            per_state = tables_bytes(game)
        elif self.tables is None:
            per_state = 8
        else:
            per_state = 16 + lanes.LANES  # Given tables are unpacked and packed again.
        per_strategy = per_state * game.states + 32 * lanes.LANES
        return lanes.blocks_for(self.n) * self.strategies * per_strategy

    def why_no_attractor(self, game: Game) -> str | None:
        if self.strategies == 1:
            return None
        return "its scores start equal, and ties are broken at random: use DiverseBias"
