"""The running sums behind `ResourceStatistics`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env.engine.board import (
    ATTENDANCE,
    COUNTS,
    STATE,
    WINNER,
    Row,
)
from minority_env.game import resource_statistics as sums
from minority_env.game.resources import ResourcePayoff
from minority_env.game.rules import Game


@compiled
class ResourceTally(NamedTuple):
    """Sums in float64, which is exact for whole numbers up to 2 ** 53."""

    by_state: NDArray[np.float64]  # (states, 2)
    by_both: NDArray[np.float64]  # (states, 3, resources)
    by_resource: NDArray[np.float64]  # (2, resources)
    attendances: NDArray[np.float64]  # (cohorts, resources)
    products: NDArray[np.float64]  # (cohorts, cohorts, resources): the lower triangle
    points: NDArray[np.float64]  # (cohorts,)

    def add(self, now: Row, payoff: ResourcePayoff, attendance: Any, actions: int) -> None:
        state, winner, squares = np.uint64(now[STATE]), now[WINNER], 0.0
        for resource in range(len(attendance)):
            offset = attendance[resource] - payoff.target(resource, now[ATTENDANCE])
            squares += offset * offset
            self.by_both[state, sums.OFFSETS, resource] += offset
            self.by_both[state, sums.WINS, resource] += (
                offset < 0 if payoff.limited else resource == winner
            )
            self.by_resource[sums.IN_USE, resource] += attendance[resource] > 0
            self.by_resource[sums.SQUARED_EXCESS, resource] += (offset + payoff.limited / 2) ** 2
        self.by_both[state, sums.WINNERS, winner] += 1
        self.by_state[state, sums.STATE_VISITS] += 1
        self.by_state[state, sums.STATE_SQUARES] += squares
        for cohort in range(len(self.points)):
            own = now[COUNTS + cohort * actions :]
            for resource in range(len(attendance)):
                self.attendances[cohort, resource] += own[resource]
            for other in range(cohort + 1):
                theirs = now[COUNTS + other * actions :]
                for resource in range(len(attendance)):
                    self.products[cohort, other, resource] += own[resource] * theirs[resource]

    def clear(self) -> None:
        for part in self:
            part.fill(0)


def empty_tally(game: Game, cohorts: int) -> ResourceTally:
    states, sides = game.states, game.sides
    return ResourceTally(
        by_state=np.zeros((states, 2)),
        by_both=np.zeros((states, 3, sides)),
        by_resource=np.zeros((2, sides)),
        attendances=np.zeros((cohorts, sides)),
        products=np.zeros((cohorts, cohorts, sides)),
        points=np.zeros(cohorts),
    )
