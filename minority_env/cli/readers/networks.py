"""A network file declares its agents as well as its edges. networkx and SciPy read these.

Both libraries load slowly, so each reader imports its own.
"""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from minority_env import checks
from minority_env.cli.readers.text import read_text
from minority_env.game.graphs import Arrows

if TYPE_CHECKING:
    import networkx

_EMPTY_PAJEK_SECTION = re.compile(r"^\*(arcs|edges).*\s*(?=^\*|\Z)", re.IGNORECASE | re.MULTILINE)


class Network(NamedTuple):
    """These are a file's agents, and its arrows between positions in `labels`."""

    labels: list[str]
    arrows: Arrows


def read_network(file: Path) -> Network:
    """Read a file that has one of the endings in `READERS`."""
    ending = file.suffix.lower()
    try:
        return READERS[ending](file)
    except ArgumentTypeError:
        raise
    except Exception as error:  # The libraries report a bad file by errors of many classes.
        raise ArgumentTypeError(f"cannot read {file} as {ending}: {error}") from None


def _read_graphml(file: Path) -> Network:
    import networkx

    graph = networkx.read_graphml(file)
    return Network([str(node) for node in graph], _arrows_of(graph))


def _read_gml(file: Path) -> Network:
    import networkx

    graph = networkx.parse_gml(read_text(file), label=None)  # Some files give ids and no labels.
    labels = [str(attributes.get("label", node)) for node, attributes in graph.nodes.items()]
    return Network(labels, _arrows_of(graph))


def _read_adjacency_list(file: Path) -> Network:
    import networkx

    lines = read_text(file).strip().split("\n")
    graph = networkx.parse_adjlist(lines, create_using=networkx.DiGraph)
    return Network(list(graph), _arrows_of(graph))


def _read_pajek(file: Path) -> Network:
    import networkx

    # networkx takes every section for one more part of the first, and every list for one edge.
    text = _EMPTY_PAJEK_SECTION.sub("", read_text(file))
    sections = re.findall(r"^\s*\*(arcs\w*|edges\w*|matrix)", text.lower(), re.MULTILINE)
    if sections not in (["arcs"], ["edges"], ["matrix"]):
        raise ValueError("it must have its edges in one section: *Arcs, *Edges or *Matrix")
    graph = networkx.parse_pajek(text)
    # It also merges vertices that share a label, and adds any that an edge names.
    if not re.search(rf"\*vertices\s+{len(graph)}\b", text.lower()):
        raise ValueError("each vertex must be listed under *Vertices, with a label of its own")
    return Network(list(graph), _arrows_of(graph))


def _read_matrix_market(file: Path) -> Network:
    from scipy import io, sparse

    rows, columns, *_ = io.mminfo(file)
    if rows != columns:
        raise ValueError(f"an adjacency matrix must be square, not {rows} by {columns}")
    checks.whole("its number of rows", rows, 1, checks.MAX_AGENTS)
    arrows = np.column_stack(sparse.coo_array(io.mmread(file)).nonzero())
    return Network([str(row) for row in range(1, rows + 1)], arrows.astype(np.int64))


def _arrows_of(graph: "networkx.Graph") -> Arrows:
    position_of = {node: position for position, node in enumerate(graph)}
    pairs = [(position_of[node], position_of[other]) for node in graph for other in graph[node]]
    return np.array(pairs, np.int64).reshape(-1, 2)


READERS: Mapping[str, Callable[[Path], Network]] = {
    ".adjlist": _read_adjacency_list,
    ".gml": _read_gml,
    ".graphml": _read_graphml,
    ".mtx": _read_matrix_market,
    ".net": _read_pajek,
}
