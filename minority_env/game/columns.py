"""The columns of a round's row.

All that must be remembered to pay a round later stands in one row of int64, so a delay is only a
ring of such rows. The facts named here come first, then each cohort's attendance, and then each
cohort's actions. The kind of game decides how the attendances and the actions are laid out.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Row: TypeAlias = NDArray[np.int64]

# The columns up to `NEXT_CAPACITY` must stay first, since a plain Python player reads just those.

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
"""The number of rounds that have been played to their end."""

ROUNDS_DECIDED = 7
"""The number of rounds that have a winner. It is one ahead while the cohorts learn."""

FIRST_PAID_COHORT = 8
"""The cohorts before this one did not choose the row's actions, and so are not paid for them."""

NEWEST_WAITING_ROW = 9
"""In the row `now` only: the index of the newest of the rows that wait for a delayed reward."""

COHORT_ATTENDANCES = 10
"""Where the cohorts' attendances start. Each has one, or outside the two-sided game one for each
action."""
