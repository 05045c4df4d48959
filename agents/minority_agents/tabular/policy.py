"""Holds `Tabular`, the base class of learners that keep a value for each action."""

import inspect
from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from minority_agents.per_state import PerState
from minority_agents.tabular import settings
from minority_agents.tabular.any_actions import AnyActions, workings
from minority_agents.tabular.choices import Choice, Softmax
from minority_agents.tabular.choosers import Chooser
from minority_agents.tabular.notes import chance_notes
from minority_agents.tabular.picking import ByBits, ByLot, by_bits, by_lot
from minority_agents.tabular.rules import Rule, rule_of
from minority_agents.tabular.seen import Seen, unit_scale
from minority_agents.tabular.two_sides import TwoSides
from minority_env import CannotPlay, Cohort, Game, checks, lanes

_FINITE = "(-inf, inf)"


@dataclass(frozen=True)
class Tabular(PerState):
    """Each agent keeps a value for each action, updates it by `updated`, and chooses by `choice`.

    A subclass is a frozen dataclass. Each of its numeric settings may be one number or one for each
    agent. The cohort's `values` is a read-only copy of (agents, tables, actions).

    Attributes:
        per_state: Whether each agent has a table of values for each state, and not one for all.
        initial: The values at first: one number, one for each agent, or an array of
            (agents, tables, actions). Agents beyond such an array, after `resized`, start from 0.
    """

    initial: checks.PerAgent | NDArray[np.floating] = field(default=0.0, kw_only=True)

    _values_name = "values"
    """A second name under which the cohort shows its values."""

    @abstractmethod
    def updated(self, value: float, seen: Seen) -> float:
        """Return one agent's new value of one action. It is called for every action, played or not.

        The method is compiled, so it keeps to plain numbers. Each setting is this agent's own.
        """

    def choice(self) -> Choice:
        """Return how agents choose by their values: `Softmax`, `Proportional` or `EpsilonGreedy`.

        The method is plain Python, and is called when agents are spawned. A setting that has a
        number for each agent is an array here.
        """
        return Softmax(1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_updated()
        self.store(**settings.checked_settings(self, left_out={"n", "per_state", "initial"}))
        if "initial" in vars(self):  # A subclass may have made it a constant.
            self.store(initial=self._checked_initial())

    def _check_updated(self) -> None:
        try:
            inspect.signature(type(self).updated).bind("self", "value", "seen")
        except TypeError:
            raise TypeError(
                f"{type(self).__name__}.updated must be defined as updated(self, value, seen)"
            ) from None

    def _checked_initial(self) -> object:
        if isinstance(self.initial, checks.AgentArray) or np.ndim(self.initial) > 1:
            axes = "tables", "actions"
            return checks.agent_array("initial", self.initial, _FINITE, self.n, axes)
        return checks.per_agent("initial", self.initial, _FINITE, self.n)

    def spawn(self, game: Game, rng: np.random.Generator) -> Cohort:
        blocks = lanes.blocks_for(self.n)
        if game.packable:
            return TwoSides(
                n=self.n,
                tables=self._first_tables(game),
                rule=self._rule(),
                picker=by_bits(self._chooser(), self.n),
                notes=chance_notes(game, self.n),
                scale=unit_scale(game),
                best_next=lanes.zeros((blocks,), np.float64),
            )
        return AnyActions(
            n=self.n,
            tables=self._first_tables(game),
            rule=self._rule(),
            picker=self._picker_of_actions(game),
            notes=chance_notes(game, self.n),
            scale=unit_scale(game),
            workings=workings(game, self.n),
            spare=lanes.zeros((game.actions, blocks), np.float64),
        )

    def footprint(self, game: Game) -> int:
        numbers_per_agent = (game.delay + 1) * game.actions + len(vars(self))
        return super().footprint(game) + 8 * numbers_per_agent * (self.n + lanes.LANES)

    def _first_tables(self, game: Game) -> lanes.Blocks:
        shape = self.tables(game), game.actions
        initial = np.asarray(self.initial)
        if initial.ndim < 2:
            return lanes.to_blocks(np.broadcast_to(initial, (*shape, self.n)))
        if initial.shape[1:] != shape:
            raise CannotPlay(
                f"initial must have the shape (agents, {shape[0]} tables, {shape[1]} actions) in "
                f"this game, not {initial.shape}. There is a table for each state if per_state=True"
            )
        tables = lanes.zeros((*shape, lanes.blocks_for(self.n)), np.float64)
        assert isinstance(self.initial, checks.AgentArray)
        lanes.from_blocks(tables, self.n)[..., self.initial.agents] = np.moveaxis(initial, 0, -1)
        return tables

    @staticmethod
    def _python_methods() -> set[str]:
        """Return the names of the methods that are no part of the compiled rule."""
        return set(dir(Tabular)) - {"updated"}

    def _rule(self) -> Rule:
        left_out = {"plays_resources", "plays_graphs"}
        return rule_of(type(self), settings.numbers_of(settings.with_arrays(self), left_out))

    def _chooser(self) -> Chooser:
        choice = settings.with_arrays(self).choice()
        if not isinstance(choice, Choice):
            raise TypeError(
                f"{type(self).__name__}.choice must return Softmax(inverse_temperature), "
                f"Proportional() or EpsilonGreedy(epsilon), not {choice!r}"
            )
        return choice.chooser(self.n)

    def _picker_of_actions(self, game: Game) -> ByBits | ByLot:
        """Return what draws the actions in a game that is not `packable`."""
        if game.actions == 2:
            return by_bits(self._chooser(), self.n)
        return by_lot(self._chooser(), self.n, game.actions)
