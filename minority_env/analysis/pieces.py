"""Long runs, a piece at a time."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env.engine.simulation import Simulation
from minority_env.engine.trace import Trace

Traces: TypeAlias = Trace | Iterable[Trace]
"""One trace, or several that follow one another."""

Actions: TypeAlias = ArrayLike | Iterator[ArrayLike]
"""A (rounds, agents) array of 0 and 1, or a generator of such arrays."""

_PIECE = 2**21  # agent-rounds


def traces(simulation: Simulation, rounds: int, *, actions: bool = True) -> Iterator[Trace]:
    """Play `rounds` more rounds as they are asked for, in traces of a few megabytes.

    `actions=False` leaves out what has a value for each agent, as in `Simulation.record`.
    """
    if not isinstance(simulation, Simulation):
        raise TypeError(f"simulation must be a Simulation, not {type(simulation).__name__}")
    rounds = checks.whole("rounds", rounds)
    simulation.match.require_rounds(rounds)
    game = simulation.game
    bytes_per_agent = 1 + 16 * game.sides if game.local else 1
    if game.kind.has_stakes:
        bytes_per_agent += 16
    agents = game.n if actions else 0
    length = _rounds_in_a_piece(agents * bytes_per_agent + 32 * (game.sides - 2))
    return (
        simulation.record(min(length, rounds - start), actions=actions)
        for start in range(0, rounds, length)
    )


def _rounds_in_a_piece(agents: int) -> int:
    return max(1, _PIECE // max(agents, 64))


def as_actions(actions: ArrayLike, agents: int | None = None) -> NDArray[np.int8]:
    """Check a (rounds, agents) array of 0 and 1."""
    if isinstance(actions, Trace):
        raise TypeError("actions must be an array, not a whole trace: pass trace.actions")
    array = np.asarray(actions)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"actions must be an array of 0 and 1, not of {array.dtype} values")
    if array.ndim != 2:
        raise ValueError(f"actions must have the shape (rounds, agents), not {array.shape}")
    if agents is not None and array.shape[1] != agents:
        raise ValueError(f"every piece must have {agents} agents, not {array.shape[1]}")
    in_range = array.min(initial=0) >= 0 and array.max(initial=0) <= 1
    if not in_range or (array.dtype.kind == "f" and (array % 1).any()):
        raise ValueError(
            f"actions must be 0 or 1, not {array[(array != 0) & (array != 1)][0]}: this measure "
            "is for two sides. With resources, pass actions == k for one of them against the rest"
        )
    return array.astype(np.int8, copy=False)


def action_pieces(actions: Actions, length: int | None = None) -> Iterator[NDArray[np.int8]]:
    """Checked pieces of a few megabytes, or of `length` rounds. There is at least one round."""
    agents, rounds = None, 0
    for given in actions if isinstance(actions, Iterator) else [actions]:
        array = as_actions(given, agents)
        agents, rounds = array.shape[1], rounds + len(array)
        step = length or _rounds_in_a_piece(agents)
        yield from (array[start : start + step] for start in range(0, len(array), step))
    require_some_rounds(rounds)


def each_trace(recorded: Traces) -> Iterator[Trace]:
    """Yield the one trace or each of several, and refuse anything else."""
    several = isinstance(recorded, Iterable) and not isinstance(recorded, Trace)
    for trace in recorded if several else [recorded]:
        if not isinstance(trace, Trace):
            raise TypeError(
                "this measure takes a Trace or several, from Simulation.record or "
                f"analysis.traces, not {type(trace).__name__}"
            )
        yield trace


def trace_pieces(recorded: Traces) -> Iterator[Trace]:
    """Checked traces of a few megabytes. There is at least one round."""
    agents, rounds = None, 0
    for trace in each_trace(recorded):
        if trace.two_sided:
            trace = trace._replace(actions=as_actions(trace.actions, agents))
        if agents not in (None, trace.actions.shape[1]):
            raise ValueError(f"every piece must have {agents} agents, not {trace.actions.shape[1]}")
        length, agents = trace.actions.shape
        if agents == 0:
            raise ValueError("the trace holds no actions: record it with actions=True")
        if any(len(field) != length for field in trace):
            raise ValueError("every field of a trace must have one row for each round")
        rounds, step = rounds + length, _rounds_in_a_piece(agents)
        for start in range(0, length, step):
            yield Trace._make(np.asarray(field)[start : start + step] for field in trace)
    require_some_rounds(rounds)


def require_some_rounds(rounds: int) -> None:
    """Refuse to measure no rounds at all."""
    if rounds == 0:
        raise ValueError("there are no rounds to measure: a generator can be read only once")
