"""Holds the base class of the learners whose seeds gave games before `Tabular` made the draws."""

from dataclasses import dataclass

import numpy as np

from minority_agents.tabular.picking import ByLot, by_lot
from minority_agents.tabular.policy import Tabular
from minority_env import Game


@dataclass(frozen=True)
class PinnedDraws(Tabular):
    """A seed keeps its game in every release, so such a learner keeps its own way of drawing."""

    def _picker_of_actions(self, game: Game) -> ByLot:
        # It draws by lot even between two actions, where bits would be quicker.
        return by_lot(self._chooser(), self.n, game.actions)

    def _has_rule_of(self, learner: type[Tabular]) -> bool:
        """Tell whether the rule is that of `learner`, from values of 0. A subclass may differ."""
        has_its_methods = (
            type(self).updated is learner.updated and type(self).choice is learner.choice
        )
        return has_its_methods and not np.any(self.initial)
