"""The cohort of a `Tabular` learner with resources, or where each agent has a state of its own."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_agents.aliases import AnyOutcome, Integers, State
from minority_agents.tables import highest
from minority_agents.tabular.notes import ChanceNotes
from minority_agents.tabular.picking import ByBits, ByLot
from minority_agents.tabular.rules import Rule, fields_read, new_value, not_finite
from minority_agents.tabular.seen import Facts, Seen, UnitScale, tells_switches
from minority_agents.tabular.showing import shows_values
from minority_env import Game, Parts, compiled, lanes
from minority_env._jit.records import item_at
from minority_env._support.arrays import Floats

_EveryonesFacts: Any = Facts
"""Makes `Facts` whose fields may be arrays, from which `item_at` takes one agent's."""


@compiled(cache=True)
class Workings(NamedTuple):
    """Holds a number for each agent for those fields of `Seen` that take a pass of their own."""

    total: lanes.Blocks
    best_next: lanes.Blocks
    earned: lanes.Blocks
    switched: lanes.Blocks
    switched_by_action: Floats
    """(actions,): room for `switched` by the action played. It is empty if each agent is asked."""
    tells_switches: lanes.Constant

    def add_up(self, values: lanes.Blocks) -> None:
        for block in range(len(self.total)):
            total = values[0, block]
            for action in range(1, len(values)):
                total = total + values[action, block]
            self.total[block] = total

    def find_best(self, values: lanes.Blocks) -> None:
        for block in range(len(self.best_next)):
            self.best_next[block] = highest(values, block)

    def look_up_earnings(self, outcome: AnyOutcome, actions: Integers) -> None:
        earned = lanes.flat(self.earned)
        for agent in range(len(actions)):
            lanes.short_loop()
            # An unsigned index spares numba's test for a negative one.
            earned[agent] = outcome.of(agent).rewards[np.uint16(actions[agent])]

    def ask_about_switch(self, outcome: AnyOutcome, actions: Integers, to: int) -> None:
        """Fill `switched` with what each agent would have got for the action `to`."""
        switched = lanes.flat(self.switched)
        by_action = self.switched_by_action
        if len(by_action):
            for played in range(len(by_action)):
                by_action[played] = outcome.of(0).reward_if_switched(played, to)
            for agent in range(len(actions)):
                lanes.short_loop()
                switched[agent] = by_action[np.uint16(actions[agent])]
        else:
            for agent in range(len(actions)):
                switched[agent] = outcome.of(agent).reward_if_switched(actions[agent], to)


def workings(game: Game, n: int) -> Workings:
    """Return room for the workings of `n` agents."""
    blocks = (lanes.blocks_for(n),)
    # In one group, all who played an action would have gained alike, so it is asked about once.
    asks_by_action = not game.kind.has_group_per_agent and game.actions <= n
    return Workings(
        total=lanes.zeros(blocks, np.float64),
        best_next=lanes.zeros(blocks, np.float64),
        earned=lanes.zeros(blocks, np.float64),
        switched=lanes.zeros(blocks, np.float64),
        switched_by_action=np.zeros(game.actions if asks_by_action else 0),
        tells_switches=lanes.Constant(tells_switches(game)),
    )


@compiled(cache=True)
@Parts(per_agent=["tables"], anew=["n", "rule", "picker", "notes", "scale", "workings", "spare"])
@shows_values
class AnyActions(NamedTuple):
    """Makes a pass over the agents for each action, after those of the `Workings`."""

    n: int
    tables: lanes.Blocks
    """(tables, actions, blocks)."""
    rule: Rule
    picker: ByBits | ByLot
    notes: ChanceNotes
    scale: UnitScale
    workings: Workings
    spare: lanes.Blocks
    """(actions, blocks): room for the values of agents who are in different states."""

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.integer]:
        wanted = fields_read(self.rule, self.scale)
        values = lanes.rows(self.tables, state, self.spare)
        chances = self.notes.to_write(wanted.chance)
        return self.picker.pick(values, state, chances, wanted.chance, rng)

    def after_round(self, outcome: AnyOutcome, actions: Integers) -> None:
        self.notes.chances.advance()

    def learn(self, outcome: AnyOutcome, actions: Integers) -> None:
        wanted = fields_read(self.rule, self.scale)
        workings = self.workings
        if wanted.best_next:
            workings.find_best(lanes.rows(self.tables, outcome.next_state, self.spare))
        values = lanes.rows(self.tables, outcome.state, self.spare)
        if wanted.total:
            workings.add_up(values)
        if wanted.earned:
            workings.look_up_earnings(outcome, actions)
        chances = lanes.flat(self.notes.to_read(wanted.chance))

        all_finite = True
        for action in range(len(values)):
            if wanted.reward_if_switched and workings.tells_switches:
                workings.ask_about_switch(outcome, actions, action)
            everyones_facts = _EveryonesFacts(
                action=action,
                action_count=len(values),
                own_action=actions,
                reward=outcome.reward(action),
                earned=lanes.flat(workings.earned),
                reward_if_switched=lanes.flat(workings.switched),
                chance=chances[action],
                total=lanes.flat(workings.total),
                best_next=lanes.flat(workings.best_next),
                scale=self.scale,
                tells_switches=workings.tells_switches,
            )
            all_finite &= self.update(lanes.flat(values)[action], everyones_facts)
        lanes.put_rows(self.tables, outcome.state, values)
        if not all_finite:
            self.rule._refuse_values()

    def update(self, values: Floats, everyones_facts: Facts) -> bool:
        """Update every agent's value of one action, and tell whether all stay finite."""
        # LLVM turns this loop, with the rule in it, into SIMD.
        faults = 0
        for agent in range(self.n):
            seen = Seen(item_at(everyones_facts, agent))
            value = new_value(self.rule, agent, values[agent], seen)
            values[agent] = value
            faults |= not_finite(value)
        return faults == 0
