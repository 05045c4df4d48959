"""The ways in which the agents of a `Tabular` learner choose by their values.

Each public class holds settings. Its `chooser` is the same choice for compiled code.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from minority_agents.tabular import choosers
from minority_agents.tabular.choosers import Chooser
from minority_env import checks, lanes


class Choice(ABC):
    """`Tabular.choice` returns one of these."""

    @abstractmethod
    def chooser(self, n: int) -> Chooser:
        """Check the settings for `n` agents, and return the choice as compiled code makes it."""


@dataclass(frozen=True)
class Softmax(Choice):
    """An action is picked in proportion to exp(inverse_temperature * value).

    Attributes:
        inverse_temperature: From 0, which picks at random, up to 1e100.
        epsilon: If it is given, this share of the choices is made at random instead, as in Exp3.
    """

    inverse_temperature: checks.PerAgent = 1.0
    epsilon: checks.PerAgent | None = None

    def chooser(self, n: int) -> Chooser:
        name = "Softmax's inverse_temperature"
        softly = choosers.Softly(_setting(name, self.inverse_temperature, "[0, 1e100]", n))
        if self.epsilon is None:
            return softly
        return choosers.Exploring(softly, _setting("Softmax's epsilon", self.epsilon, "[0, 1]", n))


@dataclass(frozen=True)
class Proportional(Choice):
    """An action is picked in proportion to its value, where a negative value counts as 0.

    If no value is positive, all actions are equally likely.
    """

    def chooser(self, n: int) -> Chooser:
        return choosers.InProportion()


@dataclass(frozen=True)
class EpsilonGreedy(Choice):
    """The action with the highest value is picked, and a tie is broken at random.

    Attributes:
        epsilon: This share of the choices is made at random instead, among all the actions.
    """

    epsilon: checks.PerAgent

    def chooser(self, n: int) -> Chooser:
        epsilon = _setting("EpsilonGreedy's epsilon", self.epsilon, "[0, 1]", n)
        return choosers.Exploring(choosers.Greedily(), epsilon)


def _setting(name: str, value: checks.PerAgent, interval: str, n: int) -> lanes.Setting:
    return lanes.setting(np.asarray(checks.per_agent(name, value, interval, n)))
