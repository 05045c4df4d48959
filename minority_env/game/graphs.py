"""Who neighbours whom."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._support.fixed import FixedArray

MAX_EDGES = 2_000_000_000
_BYTES_PER_EDGE = 64  # while a graph is made


@dataclass(frozen=True, init=False, repr=False)
class Graph:
    """The neighbours of each of `n` agents. An arrow from i to j makes j a neighbour of i.

    Args:
        graph: A networkx graph, a SciPy sparse adjacency matrix of 0 and 1, or an (n, k) array of
            each agent's neighbours. Agent i is node i, and other labels go in the graph's order.
            An array's neighbours keep their order, and all others are sorted.

    Attributes:
        starts: (n + 1,): where each agent's neighbours start in `targets`.
        targets: All agents' neighbours, one agent's after another's.
    """

    starts: FixedArray
    targets: FixedArray

    def __init__(self, graph: Any) -> None:
        if isinstance(graph, Graph):
            vars(self).update(vars(graph))
        elif hasattr(graph, "is_directed"):
            self._set(*_of_networkx(graph))
        elif hasattr(graph, "tocoo"):
            self._set(*_of_matrix(graph))
        else:
            self._set(*_of_lists(graph), keep_order=True)

    def _set(self, n: int, edges: NDArray[np.int64], keep_order: bool = False) -> None:
        checks.whole("a graph's number of agents", n, 1, checks.MAX_AGENTS)
        if len(unknown := edges[((edges < 0) | (edges >= n)).any(axis=1)]):
            raise ValueError(
                f"the edge from {unknown[0, 0]} to {unknown[0, 1]} names an unknown agent: "
                f"a graph of {n} has the agents 0 to {n - 1}"
            )
        codes = np.sort(edges[:, 0] * n + edges[:, 1])
        if len(repeated := codes[1:][codes[1:] == codes[:-1]]):
            raise ValueError(
                "agent {} has the neighbour {} twice: list each edge once, in one direction only "
                "if the graph is undirected".format(*divmod(repeated[0], n))
            )
        targets = edges[:, 1] if keep_order else codes % n
        starts = np.searchsorted(codes, np.arange(n + 1) * n)
        vars(self).update(starts=FixedArray(starts), targets=FixedArray(targets.astype(np.int32)))

    @classmethod
    def from_edges(cls, edges: ArrayLike, n: int, directed: bool = False) -> Self:
        """From (edges, 2) pairs of agents. Unless `directed`, each pair links both ways."""
        pairs = _agents(edges) if np.size(edges) else np.zeros((0, 2), np.int64)
        if pairs.shape[1:] != (2,):
            raise ValueError(f"edges must have the shape (edges, 2), not {pairs.shape}")
        if not checks.flag("directed", directed):
            pairs = np.concatenate([pairs, pairs[pairs[:, 0] != pairs[:, 1], ::-1]])
        graph = cls.__new__(cls)
        graph._set(n, pairs)
        return graph

    @classmethod
    def ring(cls, n: int, reach: int = 1) -> Self:
        """Each agent's neighbours are the `reach` before it and the `reach` after it."""
        n = checks.whole("a ring's n", n, 3)
        reach = checks.whole(f"the reach in a ring of {n}", reach, 1, (n - 1) // 2)
        with _allocating(2 * n * reach):
            return cls((np.arange(n)[:, None] + np.r_[-reach:0, 1 : reach + 1]) % n)

    @classmethod
    def torus(cls, rows: int, columns: int) -> Self:
        """A lattice that wraps, row by row. Neighbours are above, left, right and below."""
        shape = checks.whole("a torus's rows", rows, 3), checks.whole("its columns", columns, 3)
        with _allocating(4 * shape[0] * shape[1]):
            agents = np.arange(shape[0] * shape[1]).reshape(shape)
            moves = (1, 0), (1, 1), (-1, 1), (-1, 0)
            return cls(np.stack([np.roll(agents, *move).ravel() for move in moves], axis=1))

    @classmethod
    def random(cls, n: int, degree: float, seed: int, directed: bool = False) -> Self:
        """Edges drawn uniformly, so that the mean degree is `degree` (Erdős and Rényi).

        If `directed`, each agent has just `degree` neighbours, as in a Boolean network.
        """
        n = checks.whole("n", n, 2, checks.MAX_AGENTS)
        rng = np.random.default_rng(checks.whole("seed", seed))
        with _allocating(round(n * checks.real("degree", degree, f"[0, {n - 1}]"))):
            if checks.flag("directed", directed):
                steps = _distinct(rng, n, checks.whole("a directed graph's degree", degree), n - 1)
                return cls((np.arange(n)[:, None] + 1 + steps) % n)
            pairs = rng.choice(n * (n - 1) // 2, round(n * degree / 2), replace=False)
            step, agent = np.divmod(pairs, n)
            return cls.from_edges(np.column_stack([agent, (agent + 1 + step) % n]), n)

    def __repr__(self) -> str:
        return f"Graph(starts={self.starts}, targets={self.targets})"

    @property
    def n(self) -> int:
        """The number of agents."""
        return len(self.starts) - 1

    @property
    def degrees(self) -> NDArray[np.int64]:
        """(n,): each agent's number of neighbours."""
        return np.diff(self.starts.values)

    @property
    def edges(self) -> NDArray[np.int64]:
        """(arrows, 2): each agent and each of its neighbours. An undirected edge stands twice."""
        return np.column_stack([np.repeat(np.arange(self.n), self.degrees), self.targets.values])

    def neighbors(self, agent: int) -> NDArray[np.int32]:
        """One agent's neighbours."""
        agent = checks.whole("agent", agent, 0, self.n - 1)
        return self.targets.values[self.starts[agent] : self.starts[agent + 1]]


def _allocating(edges: int) -> Any:
    checks.whole("the number of edges", edges, 0, MAX_EDGES)
    return checks.allocating(_BYTES_PER_EDGE * edges, f"{edges:,} edges", "use a smaller graph")


def _distinct(rng: np.random.Generator, rows: int, count: int, below: int) -> NDArray[np.int64]:
    """Rows of `count` different numbers."""
    if 2 * count > below:
        return rng.random((rows, below)).argsort(axis=1)[:, :count]
    drawn = np.sort(rng.integers(below, size=(rows, count)))
    while (repeats := drawn[:, 1:] == drawn[:, :-1]).any():
        drawn[:, 1:][repeats] = rng.integers(below, size=repeats.sum())
        drawn.sort()
    return drawn


def _of_networkx(graph: Any) -> tuple[int, NDArray[np.int64]]:
    n = len(graph)
    agents = {node: agent for agent, node in enumerate(graph)}
    if agents.keys() == set(range(n)):
        agents = {node: node for node in graph}
    pairs = [(agents[node], agents[other]) for node in graph for _, other in graph.edges(node)]
    return n, np.array(pairs, np.int64).reshape(-1, 2)


def _of_matrix(matrix: Any) -> tuple[int, NDArray[np.int64]]:
    if matrix.shape != matrix.shape[:1] * 2:
        raise ValueError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
    entries = matrix.tocoo()
    if len(weights := entries.data[(entries.data != 0) & (entries.data != 1)]):
        raise ValueError(
            f"edges have no weights, but the matrix holds {weights[0]}: pass matrix != 0"
        )
    edges = np.column_stack([entries.row, entries.col]).astype(np.int64)
    return matrix.shape[0], edges[entries.data != 0]


def _of_lists(lists: Any) -> tuple[int, NDArray[np.int64]]:
    try:
        given = np.asarray(lists)
    except ValueError:
        raise ValueError(
            "lists of neighbours must be equally long: for other degrees use Graph.from_edges"
        ) from None
    if given.ndim != 2:
        raise TypeError(
            "a graph is a Graph, a networkx graph, a SciPy sparse matrix or an (n, k) array of "
            f"each agent's neighbours, not {lists!r:.80}"
        )
    n, degree = given.shape
    if n == degree and ((given == 0) | (given == 1)).all():
        raise ValueError(
            "an array lists each agent's neighbours, and this one is an adjacency matrix: "
            "pass scipy.sparse.csr_array(matrix)"
        )
    return n, np.column_stack([np.repeat(np.arange(n), degree), _agents(given).ravel()])


def _agents(values: ArrayLike) -> NDArray[np.int64]:
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        raise TypeError(f"agents are numbered by integers, not {array.dtype} values")
    return array.astype(np.int64)
