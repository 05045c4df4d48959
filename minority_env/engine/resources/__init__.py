"""The engine's part for games with resources or abstaining."""

from minority_env.engine.resources.kind import Resources
from minority_env.engine.resources.rounds import (
    board_at,
    last_outcome,
    play_controlled,
    play_round,
    write_actions,
)

__all__ = [
    "Resources",
    "board_at",
    "last_outcome",
    "play_controlled",
    "play_round",
    "write_actions",
]
