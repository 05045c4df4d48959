"""Lets one call of a function serve its `FromFunction` cohorts in all of an environment's games.

Such a cohort is played by arrays, much as controlled seats are. Before a round, Python turns all
the cohorts' observations into chances. In the round, a compiled substitute draws each cohort's
actions, and writes its next observations.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Floats, Integers
from minority_env.engine.match import Match
from minority_env.envs import memories
from minority_env.envs.answers import Tails
from minority_env.envs.from_function import FunctionCohort, share_asker
from minority_env.envs.stepping import write_round
from minority_env.envs.writing import Observations, Plan, news_of, write_own
from minority_env.game.cohorts import Cohort
from minority_env.game.columns import Row
from minority_env.game.kinds.roles import Referee
from minority_env.game.outcomes import AnyOutcome, State


class Member(NamedTuple):
    """A cohort whose function is called for it and for others at once."""

    cohort: FunctionCohort
    match: Match
    number: int
    """The cohort's number in the match's lineup."""


def shared_calls(matches: Sequence[Match]) -> list["SharedCall"]:
    """Put substitutes in place of all the cohorts that may share a call, and return the calls.

    From now on, each call must be made before each round of these matches.
    """
    members: dict[Hashable, list[Member]] = defaultdict(list)
    for match in matches:
        for number, cohort in enumerate(match.cohorts, match.lineup.first_policy):
            if _may_share(cohort):
                members[_call_needed_by(cohort)].append(Member(cohort, match, number))
    return list(map(SharedCall, members.values()))


def _may_share(cohort: Cohort) -> TypeGuard[FunctionCohort]:
    # A wrapper or a subclass may change what the agents see, and a substitute always stakes 1.
    if type(cohort) is not FunctionCohort or hasattr(cohort, "stakes"):
        return False
    return cohort.policy.n > 0 and cohort.policy.function_for_many_cohorts() is not None


def _call_needed_by(cohort: FunctionCohort) -> Hashable:
    """Return a key for the cohort. One call can serve all the cohorts that have the same key.

    The key includes the form of the memory, since a first memory may differ from later ones.
    """
    memory = None if cohort.policy.hidden is None else memories.form_of(cohort.hidden)
    return id(cohort.policy), cohort.observer.width, memory


class SharedCall:
    """Holds the observations and chances of some cohorts of one policy, and asks about them all."""

    def __init__(self, members: Sequence[Member]) -> None:
        observer = members[0].cohort.observer
        agents = len(members) * observer.seats
        self._asker = share_asker([member.cohort for member in members])
        self._rows = np.empty((agents, observer.width), np.float32)
        self._tails = np.zeros((agents, observer.game.actions - 1))
        for index, member in enumerate(members):
            own = slice(index * observer.seats, (index + 1) * observer.seats)
            _substitute(member, self._rows[own], self._tails[own])

    def ask(self) -> None:
        """Work out every agent's chances in the coming round, by the function as it is now."""
        self._tails[:] = self._asker.tails(self._rows.copy())


def _substitute(member: Member, rows: Observations, tails: Tails) -> None:
    """Let a `Substitute` play for the cohort, and write what its agents see now into `rows`."""
    cohort, match, number = member
    state = match.state
    if isinstance(state, np.ndarray):
        state = state[match.lineup.seats[number]]
    rows[:] = cohort.rows_in(state)
    board = match.wiring.board
    substitute = Substitute(
        tails=tails,
        chosen=np.zeros(len(rows), np.int16),
        rows=rows.reshape(-1),
        plan=cohort.observer.plan,
        public=cohort.public,
        actions=cohort.actions,
        rewards=cohort.rewards,
        referee=board.referee,
        now=board.now,
        paid=board.paid,
        number=number,
        n=cohort.observer.game.n,
    )
    match.substitute(number, substitute)


@compiled(cache=True)
class Substitute(NamedTuple):
    """Plays as a `FunctionCohort` would, and keeps that cohort's own arrays up to date."""

    tails: Tails
    """The agents' chances, which Python writes before each round."""
    chosen: NDArray[np.int16]
    rows: Observations
    """What the agents see before the coming round, laid end to end."""
    plan: Plan
    public: Observations
    actions: NDArray[np.int64]
    rewards: Floats
    referee: Referee
    now: Row
    paid: Row
    number: int
    """The cohort's number in the lineup."""
    n: int
    """The number of seats in the game."""

    def act(self, state: State, rng: np.random.Generator) -> NDArray[np.int16]:
        for agent in range(len(self.chosen)):
            draw = rng.random()
            action = 0
            for above in range(self.tails.shape[1]):
                if draw < self.tails[agent, above]:
                    action += 1
            self.chosen[agent] = action
        return self.chosen

    def after_round(self, outcome: AnyOutcome, actions: Integers) -> None:
        for agent in range(len(actions)):
            self.actions[agent] = actions[agent]
        self.referee.write_pay(self.now, self.paid, self.number, self.rewards)
        news = news_of(outcome, self.n)
        state = outcome.next_state
        write_round(self.plan, self.public, news, state, self.referee, self.now, self.rows)
        write_own(self.plan, self.actions, self.rewards, self.rows)

    def learn(self, outcome: AnyOutcome, actions: Integers) -> None:
        pass
