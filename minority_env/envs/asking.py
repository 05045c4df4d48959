"""Asks the function of a `FromFunction` about its agents' observations, and checks the answers."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

from minority_env.envs import memories
from minority_env.envs.answers import Tails, are_alike, as_tails
from minority_env.envs.calling import call
from minority_env.envs.row_cache import RowCache
from minority_env.envs.writing import Observations

# To catch a function that draws or remembers by itself, some of its calls are repeated.
FIRST_REPEATS = 8  # The first call is repeated so often, so that most are refused at once.
_FIRST_CHECKED_CALLS = 8
_CHECK_EVERY = 64


@dataclass(eq=False)
class Asker:
    """Calls a function for the agents of one cohort, or for those of several cohorts at once.

    Attributes:
        remembers: Whether the function takes a memory, and returns the next.
        rowwise: Whether that memory must have a row for each agent.
        hidden: The memory of all the cohorts, which is joined if there are several.
        cache: The answers so far, if they may be kept.
        cohort_count: The number of cohorts. Their rows come one cohort after another.
    """

    function: Callable[..., object]
    action_count: int
    remembers: bool
    rowwise: bool
    hidden: object
    cache: RowCache | None
    cohort_count: int
    calls: int = 0

    def tails(self, rows: Observations) -> Tails:
        """Return the chances of the agents who see `rows`, and move their memory on a round.

        The function may keep or change `rows`.
        """
        if self.cache is None:
            return self._ask(rows)
        return self.cache.recall(rows, self._ask)

    def memory_of(self, cohort: int) -> object:
        """Return the memory of the cohort with this index."""
        if self.cohort_count == 1 or not self.remembers:
            return self.hidden
        return memories.part_of(self.hidden, cohort, self.cohort_count)

    def _ask(self, rows: Observations) -> Tails:
        # The function may change its arguments, so each repeat gets copies.
        repeats = [
            self._answer(rows.copy(), copy.deepcopy(self.hidden)) for _ in range(self._repeats_due)
        ]
        answer = self._answer(rows, self.hidden)
        if not all(are_alike(answer, repeat) for repeat in repeats):
            raise ValueError(
                "FromFunction's function gave two answers to the same observations, so a seed "
                "would not repeat its game: keep what it remembers in hidden=, return "
                "probabilities and not draws, put no noise in the memory, and call eval() on any "
                "network inside it"
            )
        self.calls += 1
        tails, self.hidden = answer
        return tails

    @property
    def _repeats_due(self) -> int:
        if self.calls == 0:
            return FIRST_REPEATS
        if self.calls < _FIRST_CHECKED_CALLS or self.calls % _CHECK_EVERY == 0:
            return 1
        return 0

    def _answer(self, rows: Observations, hidden: object) -> tuple[Tails, object]:
        """Call the function once, and return its checked probabilities and its next memory."""
        if self.remembers:
            answer = call(self.function, rows, hidden)
            if not (isinstance(answer, tuple) and len(answer) == 2):
                raise TypeError(
                    "with hidden=, function must return (probabilities, hidden), "
                    f"not {answer!r:.80}"
                )
            probabilities, hidden = answer
            if self.rowwise:
                memories.require_row_for_each(hidden, len(rows))
        else:
            probabilities = call(self.function, rows)
        return as_tails(probabilities, len(rows), self.action_count), hidden
