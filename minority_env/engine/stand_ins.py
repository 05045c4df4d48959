"""Lets a stand-in play the first cohort's seats, so that the other cohorts can settle first."""

from collections.abc import Iterator
from contextlib import contextmanager

from minority_env.engine import interrupts
from minority_env.engine.lineup import spawn
from minority_env.engine.match import Match
from minority_env.game.policy import Policy


def settle(match: Match, stand_in: Policy, rounds: int) -> None:
    """Play `rounds` rounds with `stand_in` as cohort 0, which is the controlled seats if any."""
    with standing_in(match, stand_in):
        interrupts.play(match, rounds, match.play_without_inlining)


@contextmanager
def standing_in(match: Match, stand_in: Policy) -> Iterator[None]:
    """Hold the match, and let `stand_in` be cohort 0 in the rounds that the block plays.

    The stand-in draws from the start of cohort 0's stream, as it would in a simulation of its own.
    Under a delay, cohort 0 is not paid for the stand-in's last actions. The other cohorts are.
    """
    lineup, wiring = match.lineup, match.wiring
    with match.exclusively():
        first_cohorts_stream = len(lineup.seats)
        rng = match.streams.new(first_cohorts_stream)
        cohort = spawn(stand_in, lineup.game.for_seats(lineup.seats[0]), rng)
        usual = wiring.connections
        wiring.use(usual | {0: wiring.connect(0, stand_in, cohort, rng)})
        try:
            yield
        finally:
            match.recent.withhold_first_cohorts_pay()
            wiring.use(usual)
            if not lineup.controlled and lineup.game.capacity_moves:
                _spawn_first_cohort_again(match)


def _spawn_first_cohort_again(match: Match) -> None:
    """Replace the first cohort, which has yet to play, by one that knows the coming capacities."""
    lineup, streams = match.lineup, match.streams
    streams.of_cohorts[0] = streams.new(len(lineup.policies))
    game = lineup.games[0].from_round(match.recent.finished)
    match.cohorts = spawn(lineup.policies[0], game, streams.of_cohorts[0]), *match.cohorts[1:]
    match.wiring.connect_all(match.cohorts, streams.of_cohorts)
