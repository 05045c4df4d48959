"""The money in a round's row. It stands after the columns that count heads, as float64."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Floats
from minority_env.game.columns import Row
from minority_env.game.kinds.market.pricing import Book
from minority_env.game.kinds.roles import Place

# These index `Accounts.totals`. The first two also index a cohort's row of `by_cohort`.
DEMAND = 0
VOLUME = 1
OUTSIDE = 2
LOG_PRICE = 3
_TOTALS = 4


@compiled
class Accounts(NamedTuple):
    """Views of the money in one row."""

    totals: Floats
    by_cohort: Floats
    """(cohorts, 2): each cohort's demand and volume."""
    positions: lanes.Blocks
    """Each agent's position. Every cohort starts a new block, and idle lanes hold 0."""

    def book(self) -> Book:
        # A plain Python cohort computes its outcome faster with Python's floats than with NumPy's.
        totals = self.totals
        return Book(float(totals[DEMAND]), float(totals[VOLUME]), float(totals[OUTSIDE]))

    def positions_from(self, block: int) -> Floats:
        """Return a view with a position for each agent, from the start of this block on."""
        return lanes.flat(self.positions)[block * lanes.LANES :]


def first_blocks(places: Sequence[Place]) -> list[int]:
    """Return where each cohort's blocks start in `Accounts.positions`, and where the last ends."""
    return list(accumulate((lanes.blocks_for(place.size) for place in places), initial=0))


def account_columns(places: Sequence[Place]) -> int:
    """Return the number of columns that the accounts take."""
    return _TOTALS + 2 * len(places) + lanes.LANES * first_blocks(places)[-1]


def accounts_in(row: Row, places: Sequence[Place]) -> Accounts:
    """Return views of the accounts at the end of `row`."""
    money = row[-account_columns(places) :].view(np.float64)
    totals, by_cohort, positions = np.split(money, [_TOTALS, _TOTALS + 2 * len(places)])
    blocks = positions.reshape(-1, lanes.LANES).view(lanes.Blocks)
    return Accounts(totals, by_cohort.reshape(-1, 2), blocks)
