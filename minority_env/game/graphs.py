"""Graphs say which agents are each agent's neighbours."""

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minority_env import checks
from minority_env._support.fixed import FixedArray

MAX_EDGES = 2_000_000_000
_BYTES_PER_EDGE = 64  # This is the peak, while a graph is being made.

Arrows: TypeAlias = NDArray[np.int64]
"""An array of shape (arrows, 2). Each row holds an agent and one of its neighbours."""


@dataclass(frozen=True, init=False, repr=False)
class Graph:
    """A graph lists the neighbours of `n` agents. An arrow from i to j makes j a neighbour of i.

    Args:
        graph: A networkx graph, a SciPy sparse adjacency matrix of 0 and 1, or an (n, k) array of
            each agent's neighbours. If the nodes are 0 to n - 1, agent i is node i. Nodes with
            other labels become agents in the graph's order. An array's neighbours keep their
            order, and all others are sorted.

    Attributes:
        starts: (n + 1,): where each agent's neighbours start in `targets`.
        targets: All agents' neighbours, one agent's after another's.
        labels: Each agent's name, such as its node in a networkx graph, or None if agents have only
            numbers. Graphs that differ only in their labels are equal.
    """

    starts: FixedArray
    targets: FixedArray
    labels: Sequence[Hashable] | None = field(default=None, compare=False, repr=False)

    def __init__(self, graph: Any) -> None:
        if isinstance(graph, Graph):
            vars(self).update(vars(graph))
        elif hasattr(graph, "is_directed"):
            labels, arrows = _read_networkx(graph)
            self._build(len(labels), arrows, labels)
        elif hasattr(graph, "tocoo"):
            self._build(*_read_matrix(graph))
        else:
            self._build(*_read_neighbor_lists(graph), keep_order=True)

    def _build(
        self,
        n: int,
        arrows: Arrows,
        labels: Sequence[Hashable] | None = None,
        keep_order: bool = False,
    ) -> None:
        """Check and store the arrows. With `keep_order` they must come agent by agent."""
        checks.whole("a graph's number of agents", n, 1, checks.MAX_AGENTS)
        vars(self).update(labels=labels)
        unknown = arrows[((arrows < 0) | (arrows >= n)).any(axis=1)]
        if unknown.size:
            raise ValueError(
                f"the edge from {unknown[0, 0]} to {unknown[0, 1]} names an unknown agent: "
                f"a graph of {n} has the agents 0 to {n - 1}"
            )
        # One number stands for each arrow, so that one sort orders both agents and neighbours.
        codes = np.sort(arrows[:, 0] * n + arrows[:, 1])
        repeated = codes[1:][codes[1:] == codes[:-1]]
        if repeated.size:
            agent, neighbor = divmod(repeated[0], n)
            raise ValueError(
                f"agent {self._name(agent)} has the neighbour {self._name(neighbor)} twice: "
                "list each edge once, in one direction only if the graph is undirected"
            )
        targets = arrows[:, 1] if keep_order else codes % n
        starts = np.searchsorted(codes, np.arange(n + 1) * n)
        vars(self).update(starts=FixedArray(starts), targets=FixedArray(targets.astype(np.int32)))

    def _name(self, agent: int) -> str:
        """Return what the user calls an agent, for use in an error."""
        if self.labels is None:
            return str(agent)
        return f"{self.labels[agent]!r:.60}"

    @classmethod
    def from_edges(
        cls,
        edges: ArrayLike,
        n: int,
        directed: bool = False,
        *,
        labels: Sequence[Hashable] | None = None,
    ) -> Self:
        """Make a graph from (edges, 2) pairs of agents. Unless `directed`, each links both ways.

        `labels` names the agents 0 to n - 1, as the nodes of a networkx graph do.
        """
        arrows = _agent_numbers(edges) if np.size(edges) else np.zeros((0, 2), np.int64)
        if arrows.shape[1:] != (2,):
            raise ValueError(f"edges must have the shape (edges, 2), not {arrows.shape}")
        if not checks.flag("directed", directed):
            is_loop = arrows[:, 0] == arrows[:, 1]
            arrows = np.concatenate([arrows, arrows[~is_loop, ::-1]])
        graph = cls.__new__(cls)
        graph._build(n, arrows, None if labels is None else _checked_labels(labels, n))
        return graph

    @classmethod
    def ring(cls, n: int, reach: int = 1) -> Self:
        """Make a ring. An agent's neighbours are the `reach` before it and the `reach` after it."""
        n = checks.whole("a ring's n", n, 3)
        reach = checks.whole(f"the reach in a ring of {n}", reach, 1, (n - 1) // 2)
        with _allocating(2 * n * reach):
            steps = np.concatenate([np.arange(-reach, 0), np.arange(1, reach + 1)])
            return cls((np.arange(n)[:, None] + steps) % n)

    @classmethod
    def torus(cls, rows: int, columns: int) -> Self:
        """Make a lattice that wraps, row by row. Neighbours are above, left, right and below."""
        rows = checks.whole("a torus's rows", rows, 3)
        columns = checks.whole("its columns", columns, 3)
        with _allocating(4 * rows * columns):
            agents = np.arange(rows * columns).reshape(rows, columns)
            above, below = np.roll(agents, 1, axis=0), np.roll(agents, -1, axis=0)
            left, right = np.roll(agents, 1, axis=1), np.roll(agents, -1, axis=1)
            return cls(np.stack([above, left, right, below], axis=-1).reshape(-1, 4))

    @classmethod
    def random(cls, n: int, degree: float, seed: int, directed: bool = False) -> Self:
        """Draw edges uniformly, so that the mean degree is `degree` (Erdős and Rényi).

        If `directed`, each agent has exactly `degree` neighbours, as in a Boolean network.
        """
        n = checks.whole("n", n, 2, checks.MAX_AGENTS)
        rng = np.random.default_rng(checks.whole("seed", seed))
        with _allocating(round(n * checks.real("degree", degree, f"[0, {n - 1}]"))):
            if checks.flag("directed", directed):
                degree = checks.whole("a directed graph's degree", degree)
                steps = 1 + _draw_distinct(rng, rows=n, count=degree, below=n - 1)
                return cls((np.arange(n)[:, None] + steps) % n)
            # Each pair of agents has one number: that of an agent, and of how many it skips on
            # the short way round a ring to the other.
            pairs = rng.choice(n * (n - 1) // 2, round(n * degree / 2), replace=False)
            skipped, agents = np.divmod(pairs, n)
            return cls.from_edges(np.column_stack([agents, (agents + 1 + skipped) % n]), n)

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
    def edges(self) -> Arrows:
        """(arrows, 2): each agent and each of its neighbours. An undirected edge stands twice."""
        return np.column_stack([np.repeat(np.arange(self.n), self.degrees), self.targets.values])

    def neighbors(self, agent: int) -> NDArray[np.int32]:
        """Return one agent's neighbours."""
        agent = checks.whole("agent", agent, 0, self.n - 1)
        return self.targets.values[self.starts[agent] : self.starts[agent + 1]]

    def shuffled(self, seed: int) -> Self:
        """Return this graph with its nodes dealt to the agents at random, so that cohorts mix.

        Each node keeps its label and the order of its neighbours. One seed shuffles all graphs of
        one size alike.
        """
        agent_of_node = np.random.default_rng(checks.whole("seed", seed)).permutation(self.n)
        arrows = agent_of_node[self.edges]
        arrows = arrows[np.argsort(arrows[:, 0], kind="stable")]
        labels = self.labels
        if labels is not None:
            labels = tuple(labels[node] for node in np.argsort(agent_of_node))
        graph = type(self).__new__(type(self))
        graph._build(self.n, arrows, labels, keep_order=True)
        return graph


def checked_graphs(graph: object, watch: object, n: int) -> tuple[Graph | None, Graph | None]:
    """Return the `graph` and `watch` of a game of `n` agents, with each label as one agent."""
    graph = _checked_size("graph", graph, n)
    watch = _checked_size("watch", watch, n)
    if graph is not None:
        _refuse_loops(graph)
        if watch is not None:
            watch = _numbered_like(graph, watch)
    return graph, watch


def _checked_labels(labels: Sequence[Hashable], n: int) -> Sequence[Hashable]:
    if len(labels) != n:
        raise ValueError(f"a graph of {n} agents needs {n} labels, not {len(labels)}")
    repeated = [label for label, count in Counter(labels).items() if count > 1]
    if repeated:
        raise ValueError(f"two agents have the label {repeated[0]!r:.60}: give each its own")
    return range(n) if list(labels) == list(range(n)) else tuple(labels)


def _checked_size(setting: str, given: object, n: int) -> Graph | None:
    if given is None:
        return None
    graph = Graph(given)
    if graph.n != n:
        raise ValueError(
            f"{setting} has {graph.n:,} agents and the game {n:,}: make them equal. An array has a "
            "row for each agent, and a list of edges needs Graph.from_edges"
        )
    return graph


def _refuse_loops(graph: Graph) -> None:
    agents, neighbors = graph.edges.T
    loops = agents[agents == neighbors]
    if loops.size:
        raise ValueError(
            f"agent {graph._name(loops[0])} is its own neighbour in graph, but each is counted in "
            "its neighbourhood already: remove such loops"
        )


def _numbered_like(graph: Graph, watch: Graph) -> Graph:
    """Return `watch` with each label as the agent that the label is in `graph`, of equal size.

    A graph without labels is about the agents' numbers, so it needs no matching.
    """
    if graph.labels is None or watch.labels is None or graph.labels == watch.labels:
        return watch
    agent_of = {label: agent for agent, label in enumerate(graph.labels)}
    strangers = [label for label in watch.labels if label not in agent_of]
    if strangers:
        raise ValueError(
            f"watch has the agent {strangers[0]!r:.60}, which graph lacks: "
            "give both the same nodes, with the same labels"
        )
    agents = np.array([agent_of[label] for label in watch.labels], np.int64)
    if np.array_equal(agents, np.arange(graph.n)):
        return watch
    matched = Graph.__new__(Graph)
    matched._build(graph.n, agents[watch.edges], graph.labels)
    return matched


def _allocating(edge_count: int) -> AbstractContextManager[None]:
    """Refuse a graph that is too large for the limit or for the machine's memory."""
    checks.whole("the number of edges", edge_count, 0, MAX_EDGES)
    return checks.allocating(
        _BYTES_PER_EDGE * edge_count, f"{edge_count:,} edges", "use a smaller graph"
    )


def _draw_distinct(
    rng: np.random.Generator, rows: int, count: int, below: int
) -> NDArray[np.int64]:
    """Draw `rows` rows, each of `count` different numbers from 0 to `below` - 1."""
    if 2 * count > below:  # Most draws would be repeats, so shuffle all the numbers instead.
        return rng.random((rows, below)).argsort(axis=1)[:, :count]
    drawn = np.sort(rng.integers(below, size=(rows, count)))
    while (repeats := drawn[:, 1:] == drawn[:, :-1]).any():
        drawn[:, 1:][repeats] = rng.integers(below, size=repeats.sum())
        drawn.sort()
    return drawn


def _read_networkx(graph: Any) -> tuple[Sequence[Hashable], Arrows]:
    """Return each agent's label, and the arrows, of a networkx graph."""
    labels: Sequence[Hashable] = tuple(graph)
    if set(labels) == set(range(len(labels))):
        labels = range(len(labels))
    agent_of = {label: agent for agent, label in enumerate(labels)}
    pairs = [(agent_of[node], agent_of[other]) for node in graph for _, other in graph.edges(node)]
    return labels, np.array(pairs, np.int64).reshape(-1, 2)


def _read_matrix(matrix: Any) -> tuple[int, Arrows]:
    """Return the number of agents, and the arrows, of a SciPy sparse matrix."""
    n = matrix.shape[0]
    if matrix.shape != (n, n):
        raise ValueError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
    entries = matrix.tocoo()
    weights = entries.data[(entries.data != 0) & (entries.data != 1)]
    if weights.size:
        raise ValueError(
            f"edges have no weights, but the matrix holds {weights[0]}: pass matrix != 0"
        )
    arrows = np.column_stack([entries.row, entries.col]).astype(np.int64)
    return n, arrows[entries.data != 0]


def _read_neighbor_lists(lists: ArrayLike) -> tuple[int, Arrows]:
    """Return the number of agents, and the arrows, of an array with a row for each agent."""
    try:
        neighbors = np.asarray(lists)
    except ValueError:
        raise ValueError(
            "lists of neighbours must be equally long: for other degrees use Graph.from_edges"
        ) from None
    if neighbors.ndim != 2:
        raise TypeError(
            "a graph is a Graph, a networkx graph, a SciPy sparse matrix or an (n, k) array of "
            f"each agent's neighbours, not {lists!r:.80}"
        )
    n, degree = neighbors.shape
    if n == degree and ((neighbors == 0) | (neighbors == 1)).all():
        raise ValueError(
            "an array lists each agent's neighbours, and this one is an adjacency matrix: "
            "pass scipy.sparse.csr_array(matrix)"
        )
    agents = np.repeat(np.arange(n), degree)
    return n, np.column_stack([agents, _agent_numbers(neighbors).ravel()])


def _agent_numbers(values: ArrayLike) -> NDArray[np.int64]:
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        raise TypeError(f"agents are numbered by integers, not {array.dtype} values")
    return array.astype(np.int64)
