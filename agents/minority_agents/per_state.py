"""Holds the base class of learners that ignore the state unless they are asked not to."""

from dataclasses import dataclass, field

from minority_env import Game, Policy, checks, lanes


@dataclass(frozen=True)
class PerState(Policy):
    """Such a learner plays every kind of game, and keeps what it learns in one table or in many.

    Attributes:
        per_state: Whether each agent has a table for each state, and so learns in each state as if
            it were another game.
    """

    per_state: bool = field(default=False, kw_only=True)

    plays_resources = plays_graphs = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(per_state=checks.flag("per_state", self.per_state))

    def tables(self, game: Game) -> int:
        """Return how many tables an agent holds."""
        return game.states if self.per_state else 1

    def footprint(self, game: Game) -> int:
        numbers_per_agent = (self.tables(game) + 2) * game.actions + 5
        return 16 * numbers_per_agent * lanes.blocks_for(self.n) * lanes.LANES
