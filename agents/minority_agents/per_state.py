"""The base of learners that ignore the state unless asked not to."""

from dataclasses import dataclass, field

from minority_env import Game, Policy, checks, lanes


@dataclass(frozen=True)
class PerState(Policy):
    """With `per_state=True` each agent learns apart in each state, as if it were another game.

    Each such learner has two cohorts. One is the rule for any number of actions, agent by agent.
    The other plays two sides, 64 agents at once.
    """

    per_state: bool = field(default=False, kw_only=True)

    plays_resources = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(per_state=checks.flag("per_state", self.per_state))

    def tables(self, game: Game) -> int:
        """How many tables an agent holds. In a state it uses number `state * per_state`."""
        return game.states if self.per_state else 1

    def footprint(self, game: Game) -> int:
        numbers = self.tables(game) * game.actions + 5
        return 16 * numbers * lanes.blocks_for(self.n) * lanes.LANES
