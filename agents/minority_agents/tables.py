"""Draws, reads and scores tables that have an entry for each state."""

import numpy as np

from minority_agents.aliases import AnyOutcome, Integers
from minority_env import Game, compiled, lanes
from minority_env._support.arrays import Floats

# Up to this many actions, a SIMD pass for each action is quicker than a look-up for each agent.
_FEW_ACTIONS = 8


def action_type(game: Game) -> np.dtype[np.int8 | np.int16]:
    """Return the narrowest type of integer that holds every action of `game`."""
    return np.dtype(np.int8) if game.actions < 128 else np.dtype(np.int16)


def random_tables(
    game: Game, shape: tuple[int, ...], n: int, rng: np.random.Generator
) -> lanes.Blocks:
    """Draw `shape` entries for each of `n` agents. Each entry names a side or a resource."""
    dtype = action_type(game)
    return lanes.to_blocks(rng.integers(game.sides, size=(*shape, n), dtype=dtype), dtype)


def tables_bytes(game: Game) -> int:
    """Return the bytes that `random_tables` needs for one entry of a block of agents."""
    return 2 * lanes.LANES * action_type(game).itemsize


@compiled
def highest(values: lanes.Blocks, block: int) -> lanes.Block:
    """Return each agent's highest value in one block of `values`, which is (actions, blocks)."""
    best = values[0, block]
    for action in range(1, len(values)):
        best = lanes.maximum(best, values[action, block])
    return best


@compiled
def credit(scores: lanes.Blocks, advice: lanes.Blocks, outcome: AnyOutcome, n: int) -> None:
    """Add to each table's score the points of the action that the table advised.

    Both `scores` and `advice` are (tables, blocks), and hold `n` agents.
    """
    if len(outcome.rewards) > _FEW_ACTIONS:
        _credit_agent_by_agent(lanes.flat(scores), lanes.flat(advice), outcome, n)
    else:
        _credit_action_by_action(scores, advice, outcome)


@compiled
def _credit_agent_by_agent(scores: Floats, advice: Integers, outcome: AnyOutcome, n: int) -> None:
    for table in range(len(scores)):
        for agent in range(n):
            # An unsigned index spares numba's test for a negative one.
            action = np.uint16(advice[table, agent])
            scores[table, agent] += outcome.of(agent).points_for(action)  # type: ignore[arg-type]


@compiled
def _credit_action_by_action(
    scores: lanes.Blocks, advice: lanes.Blocks, outcome: AnyOutcome
) -> None:
    for action in range(len(outcome.rewards)):
        points = outcome.points_for(action)
        for block in range(scores.shape[1]):
            gain = lanes.like(scores[0, block], lanes.block_of(points, block))
            for table in range(len(scores)):
                lanes.short_loop()
                score = scores[table, block]
                advised = lanes.bits(advice[table, block] == action)
                scores[table, block] = lanes.where(advised, score + gain, score)
