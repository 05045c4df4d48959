"""One game in progress, and the one function that plays a round of it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from minority_env import checks, lanes
from minority_env._jit.compilation import compiled, is_compiled, kernel
from minority_env._jit.native import Handle, borrow, call, numba_type, writable
from minority_env.engine.seating import Seating, seat
from minority_env.game.policy import Policy
from minority_env.game.rules import Game, Outcome, Rules, settle
from minority_env.game.statistics import Statistics, Tally, empty_tally

Seed: TypeAlias = int | np.random.SeedSequence | None

_ACT, _LEARN, _HANDLE = range(3)
_PLAYED, _DECIDED = range(2)
_REMADE = "address", "_lent", "_seatings", "_lock"  # by `_lend`, in a copy
_UNSEATED = Seating(0, 0, 0, None)


class Table(NamedTuple):
    """A match as compiled code sees it. The controlled seats, if any, count as the first cohort."""

    rules: Rules
    rng: np.random.Generator
    state: NDArray[np.int64]  # (1,)
    rounds: NDArray[np.int64]  # those played, and those that cohorts have begun to learn from
    actions: NDArray[np.int8]  # the last round's, for n seats and a block of room to spare
    attendances: NDArray[np.int64]  # the last round's, for each cohort
    seatings: NDArray[np.int64]  # (cohorts, 3); zeros for an empty or controlled cohort
    tally: Tally


def _new_table(game: Game, sizes: list[int], rng: np.random.Generator) -> Table:
    return Table(
        rules=game.rules,
        rng=rng,
        state=np.zeros(1, np.int64),
        rounds=np.zeros(2, np.int64),
        actions=np.zeros(game.n + lanes.LANES, np.int8),
        attendances=np.zeros(len(sizes), np.int64),
        seatings=np.zeros((len(sizes), 3), np.int64),
        tally=empty_tally(game, sizes),
    )


_TABLE = numba_type(Handle(_new_table(Game(1), [1], np.random.default_rng(0))).layout)


@compiled
def table_at(address: int) -> Table:
    """The table of the match with this `address`. For use in compiled code."""
    table: Table = borrow(address, _TABLE)
    return table


@compiled
def play_round(table: Table) -> Outcome:
    """Play one round. With controlled seats, first set their actions and `attendances[0]`."""
    state, seatings, attendances = table.state[0], table.seatings, table.attendances
    attendance = 0
    for cohort in range(len(seatings)):
        if seatings[cohort, _HANDLE]:
            attendances[cohort] = call(seatings[cohort, _ACT], (seatings[cohort, _HANDLE], state))
        attendance += attendances[cohort]
    outcome = settle(table.rules, state, attendance, table.rng)
    table.rounds[_DECIDED] += 1
    for cohort in range(len(seatings)):
        if seatings[cohort, _HANDLE]:
            call(seatings[cohort, _LEARN], (seatings[cohort, _HANDLE], outcome))
    table.tally.add(outcome, attendances)
    table.state[0] = outcome.next_state
    table.rounds[_PLAYED] += 1
    return outcome


@kernel("void(int64)")
def _sum_log(address: int) -> None:
    table_at(address).tally.sum_log()


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """`seed` as a SeedSequence. None draws a new one from the system."""
    if isinstance(seed, np.random.SeedSequence):
        return seed
    return np.random.SeedSequence(None if seed is None else checks.whole("seed", seed))


def _stream(seed: np.random.SeedSequence, index: int) -> np.random.Generator:
    # Not `seed.spawn`, which changes `seed`, so that using it again would give another game.
    child = np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, index))
    return np.random.Generator(np.random.SFC64(child))


def footprint(game: Game, policies: Sequence[Policy]) -> int:
    """The most bytes that a match needs, with one set of statistics."""
    tally = 3 * 64 * game.states + 128 * len(policies) ** 2
    return game.n + tally + sum(policy.footprint(game) for policy in policies)


class Match:
    """The cohorts of `policies` in the last seats of `game`. Seats left over are controlled.

    The game and each cohort have their own random stream. Streams are numbered from the last
    cohort, so cohorts draw the same whether the seats before them are controlled or not.

    Attributes:
        address: What compiled code passes to `table_at`. It is valid while the match lives, and
            a copied or unpickled match has another.
    """

    def __init__(self, game: Game, policies: Sequence[Policy], seed: Seed = None) -> None:
        self.game, self.policies, self.seed = game, tuple(policies), seed_sequence(seed)
        sizes = [policy.n for policy in policies]
        self.controlled = game.n - sum(sizes)
        if self.controlled < 0:
            raise ValueError(
                f"the cohorts have {sum(sizes)} agents but the game has {game.n} seats: "
                "raise n or shrink a cohort"
            )
        self._streams = [_stream(self.seed, index) for index in range(len(policies), 0, -1)]
        with checks.allocating(
            footprint(game, policies),
            f"tables for {game.n:,} agents with memory {game.memory}",
            "use fewer agents or strategies, or a shorter memory",
        ):
            self.cohorts: tuple[Any, ...] = tuple(
                policy.spawn(game, rng) for policy, rng in zip(policies, self._streams, strict=True)
            )
            sizes = [self.controlled, *sizes] if self.controlled else sizes
            self.table = _new_table(game, sizes, _stream(self.seed, 0))
        self.draw_state()
        self._lend()

    def _lend(self) -> None:
        self._seat_cohorts()
        self._lent, self._lock = Handle(self.table), threading.Lock()
        self.address = self._lent.address

    def _seat_cohorts(self) -> None:
        seatings = [_UNSEATED] if self.controlled else []
        first = self.controlled
        for policy, cohort, rng in zip(self.policies, self.cohorts, self._streams, strict=True):
            row = self.table.actions[first:]
            seatings.append(seat(policy, cohort, rng, row) if policy.n else _UNSEATED)
            first += policy.n
        self.table.seatings[:] = [seating[:3] for seating in seatings]
        self._seatings = seatings

    def follow_edits(self) -> None:
        """Recompile a user's cohort if a function or global that it reads has changed."""
        if any(seating.editable for seating in self._seatings):
            self._seat_cohorts()

    def __getstate__(self) -> dict[str, Any]:
        if self._lock.locked():
            raise RuntimeError("this game is running: copy or pickle it between runs")
        state = {key: value for key, value in vars(self).items() if key not in _REMADE}
        return state | {"table": self.table._replace(seatings=np.zeros_like(self.table.seatings))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.table, self.cohorts = writable((self.table, self.cohorts))
        self._lend()

    @property
    def state(self) -> int:
        """The state in which the next round will be played."""
        return int(self.table.state[0])

    @property
    def rounds(self) -> int:
        """The number of rounds played."""
        return int(self.table.rounds[_PLAYED])

    @property
    def actions(self) -> NDArray[np.int8]:
        """(n,): a view of every seat's action in the last round."""
        return self.table.actions[: self.game.n]

    @cached_property
    def calls_python(self) -> bool:
        """Whether any cohort runs as plain Python."""
        return not all(is_compiled(type(cohort)) for cohort in self.cohorts)

    def draw_state(self) -> None:
        """Replace the history with a random one."""
        self.table.state[0] = lanes.random_word(self.table.rng) & (self.game.states - 1)

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Hold the match while compiled code, which has no GIL to protect it, plays."""
        if not self._lock.acquire(blocking=False):
            raise RuntimeError("this game is already running: give each thread one of its own")
        try:
            if self.table.rounds[_DECIDED] != self.rounds:
                raise RuntimeError(
                    "an error in `learn` left a round half learned: make a new simulation"
                )
            self.follow_edits()
            yield
        finally:
            self._lock.release()

    def statistics(self) -> Statistics:
        """Measures of the rounds since `clear_statistics`."""
        _sum_log()(self.address)
        return Statistics(self.game, self.table.tally)

    def clear_statistics(self) -> None:
        self.table.tally.clear()
