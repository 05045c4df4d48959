"""This module plays the measured rounds so that they are both measured and seen one by one."""

from collections.abc import Callable, Sequence
from typing import Protocol

from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace
from minority_env.game.statistics import Statistics

_NUMBERS_IN_A_PIECE = 2**18
_OTHER_NUMBERS_IN_A_ROUND = 8


class Observer(Protocol):
    """An observer is shown the measured rounds in order, a piece at a time."""

    longest_piece: float
    """The most rounds that may pass between two calls of `see`."""

    def see(self, trace: Trace) -> None:
        """Take the rounds that have just been played. The trace holds no actions."""


def recording_player(sim: Simulation, observers: Sequence[Observer]) -> Callable[[int], Statistics]:
    """Return a function that does what `sim.run` does, and shows the rounds to the observers."""
    # For each side a round has every cohort's attendance, their total and a payoff.
    numbers_in_a_round = sim.game.sides * (len(sim.policies) + 2) + _OTHER_NUMBERS_IN_A_ROUND
    fitting = max(_NUMBERS_IN_A_PIECE // numbers_in_a_round, 1)
    length = int(min(fitting, *(observer.longest_piece for observer in observers)))

    def play(rounds: int) -> Statistics:
        sim.match.tally.clear()
        for start in range(0, rounds, length):
            trace = sim.record(min(length, rounds - start), actions=False)
            for observer in observers:
                observer.see(trace)
        return sim.match.statistics()

    return play
