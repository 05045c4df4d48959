"""Tables from state to resource: how they are drawn, and how they are scored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minority_env import Game, compiled, lanes

_FEW_ACTIONS = 8  # up to which a pass in SIMD for each is quicker than a look-up for each agent


def action_type(game: Game) -> np.dtype[Any]:
    """The narrowest that holds every action."""
    return np.dtype(np.int8 if game.actions < 128 else np.int16)


def random_tables(
    game: Game, shape: tuple[int, ...], n: int, rng: np.random.Generator
) -> lanes.Blocks:
    """`shape` entries for each of `n` agents, each of which names a resource."""
    kind = action_type(game)
    return lanes.to_blocks(rng.integers(game.sides, size=(*shape, n), dtype=kind), kind)


def tables_bytes(game: Game) -> int:
    """What `random_tables` needs for one entry of a block of agents."""
    return 2 * lanes.LANES * action_type(game).itemsize


@compiled
def credit(scores: lanes.Blocks, said: lanes.Blocks, points: NDArray[np.float64]) -> None:
    """Add to each agent's score the points of the action that its table `said`."""
    if len(points) > _FEW_ACTIONS:
        each, actions = lanes.flat(scores), lanes.flat(said)
        for agent in range(len(each)):
            each[agent] += points[np.uint16(actions[agent])]
        return
    for block in range(len(scores)):
        old = scores[block]
        gain = lanes.like(old, points[0])
        for action in range(1, len(points)):
            named = lanes.bits(said[block] == action)
            gain = lanes.where(named, lanes.like(old, points[action]), gain)
        scores[block] = old + gain
