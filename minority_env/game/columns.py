"""The columns of a round's row.

All that is known of a round stands in one row of int64, so a delay is only a ring of such rows. The
facts named here come first, then each cohort's attendance, and then each cohort's actions. The kind
of game decides how the attendances and the actions are laid out.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Row: TypeAlias = NDArray[np.int64]

STATE = 0
"""The state in which the round was played, if all agents share one."""

NEXT_STATE = 1
"""The shared state of the round after this one."""

WINNER = 2
"""The side or resource that won, if all agents play in one group."""

ATTENDANCE = 3
"""The number of agents on side 1, in a game that has a capacity."""

CAPACITY = 4
"""Side 1's capacity in this round."""

NEXT_CAPACITY = 5
"""Side 1's capacity in the round after this one."""

ROUNDS_FINISHED = 6
"""The number of rounds that every cohort has learned from."""

ROUNDS_DECIDED = 7
"""The number of rounds that have a winner. It is one ahead while the cohorts learn."""

FIRST_PAID_COHORT = 8
"""The cohorts before this one did not choose the row's actions, and so are not paid for them."""

NEWEST_WAITING_ROW = 9
"""Where the ring of rows that wait for a delayed reward keeps the index of its newest row."""

COHORT_ATTENDANCES = 10
"""The first cohort's attendance. Those of the other cohorts follow."""
