"""The cohort of a `Tabular` learner in the two-sided game, where an action is one bit."""

from typing import NamedTuple

import numpy as np

from minority_agents.aliases import Actions, State
from minority_agents.tables import highest
from minority_agents.tabular.notes import ChanceNotes
from minority_agents.tabular.picking import ByBits
from minority_agents.tabular.rules import Rule, fields_read, new_value, not_finite
from minority_agents.tabular.seen import Facts, Seen, UnitScale
from minority_agents.tabular.showing import shows_values
from minority_env import Outcome, Parts, compiled, lanes


@compiled(cache=True)
@Parts(per_agent=["tables"], anew=["n", "rule", "picker", "notes", "scale", "best_next"])
@shows_values
class TwoSides(NamedTuple):
    """Updates both of an agent's values in one pass over the agents."""

    n: int
    tables: lanes.Blocks
    """(tables, 2, blocks)."""
    rule: Rule
    picker: ByBits
    notes: ChanceNotes
    scale: UnitScale
    best_next: lanes.Blocks

    @property
    def learns_packed(self) -> bool:
        return True

    def table_for(self, state: State) -> lanes.Blocks:
        return self.tables[state if self.rule.per_state else 0]  # type: ignore[return-value]

    def act(self, state: int, rng: np.random.Generator) -> lanes.Packed:
        wanted = fields_read(self.rule, self.scale)
        chances = self.notes.to_write(wanted.chance)
        return lanes.Packed(
            self.picker.pick_words(self.table_for(state), chances, wanted.chance, rng)
        )

    def after_round(self, outcome: Outcome, actions: Actions) -> None:
        self.notes.chances.advance()

    def learn(self, outcome: Outcome, actions: Actions) -> None:
        wanted = fields_read(self.rule, self.scale)
        if wanted.best_next:
            following = self.table_for(outcome.next_state)
            for block in range(len(self.best_next)):
                self.best_next[block] = highest(following, block)
        best_next = lanes.flat(self.best_next)
        chances = lanes.flat(self.notes.to_read(wanted.chance))
        values = lanes.flat(self.table_for(outcome.state))
        sides = self.picker.unpacked(lanes.words_of(actions, self.picker.words))

        # LLVM turns this loop, with the rule in it, into SIMD. It drops what the rule never reads.
        faults = 0
        for agent in range(self.n):
            zero = values[0, agent]
            one = values[1, agent]
            own_side = 1 if sides[agent] else 0
            of_agent = own_side, zero + one, best_next[agent]
            new_zero = new_value(
                self.rule, agent, zero, self.seen(outcome, 0, chances[0, agent], *of_agent)
            )
            new_one = new_value(
                self.rule, agent, one, self.seen(outcome, 1, chances[1, agent], *of_agent)
            )
            values[0, agent] = new_zero
            values[1, agent] = new_one
            faults |= not_finite(new_zero) | not_finite(new_one)
        if faults:
            self.rule._refuse_values()

    def seen(
        self,
        outcome: Outcome,
        side: int,
        chance: float,
        own_side: int,
        total: float,
        best_next: float,
    ) -> Seen:
        """Return what an agent has seen of one side."""
        # Both answers are asked for, since a look-up by the agent's own side would not be SIMD.
        from_zero = outcome.reward_if_switched(0, side)
        from_one = outcome.reward_if_switched(1, side)
        facts = Facts(
            action=side,
            action_count=2,
            own_action=own_side,
            reward=np.float64(outcome.rewards[side]),
            earned=np.float64(outcome.rewards[1] if own_side == 1 else outcome.rewards[0]),
            reward_if_switched=np.float64(from_one if own_side == 1 else from_zero),
            chance=chance,
            total=total,
            best_next=best_next,
            scale=self.scale,
            tells_switches=1,
        )
        return Seen(facts)
