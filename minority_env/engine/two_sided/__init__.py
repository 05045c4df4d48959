"""The engine's part for the two-sided game."""

from minority_env.engine.two_sided.kind import TwoSided
from minority_env.engine.two_sided.rounds import (
    board_at,
    last_outcome,
    play_controlled,
    play_round,
    write_actions,
)

__all__ = [
    "TwoSided",
    "board_at",
    "last_outcome",
    "play_controlled",
    "play_round",
    "write_actions",
]
