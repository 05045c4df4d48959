"""A graph file becomes a `Graph` here. The file's ending says which format it has."""

from argparse import ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from minority_env import checks
from minority_env.cli.readers import edge_lists, networks
from minority_env.cli.readers.edge_lists import Edge
from minority_env.cli.readers.text import parse_integer
from minority_env.game.graphs import Arrows, Graph

_Labels: TypeAlias = Sequence[int] | Sequence[str]


def read_graph(file: Path, *, directed: bool, keep_loops: bool, n: int | None) -> Graph:
    """Return the graph in a file. `n` is the number of agents, if the user has given that."""
    if file.suffix.lower() in networks.READERS:
        labels, arrows = _from_network(file)
    else:
        labels, arrows = _from_edge_list(file, keep_loops, n)
    if not keep_loops:
        arrows = arrows[arrows[:, 0] != arrows[:, 1]]
    if not directed:
        arrows = np.unique(np.sort(arrows, axis=1), axis=0)
    try:
        return Graph.from_edges(arrows, len(labels), directed, labels=labels)
    except ValueError as error:
        raise ArgumentTypeError(f"{file}: {error}") from None


def _from_network(file: Path) -> tuple[_Labels, Arrows]:
    """Return each agent's label and the arrows. Agents who are all numbered go in that order."""
    names, arrows = networks.read_network(file)
    numbers = [number for name in names if (number := parse_integer(name)) is not None]
    if len(numbers) < len(names):
        return names, arrows
    agent_at_position = np.argsort(np.argsort(numbers))
    return sorted(numbers), agent_at_position[arrows]


def _from_edge_list(file: Path, keep_loops: bool, n: int | None) -> tuple[_Labels, Arrows]:
    """Return each agent's label and the arrows."""
    is_table = file.suffix.lower() in (".csv", ".tsv")
    edges = edge_lists.read_table(file) if is_table else edge_lists.read_text_list(file)
    if not edges:
        raise ArgumentTypeError(f"{file} lists no edge")
    first_lines: dict[str, int] = {}
    for line, source, target in edges:
        first_lines.setdefault(source, line)
        first_lines.setdefault(target, line)
    numbers = {name: number for name in first_lines if (number := parse_integer(name)) is not None}
    words = [name for name in first_lines if name not in numbers]
    if numbers and words:
        raise ArgumentTypeError(
            f"{file} numbers its agents, but also has {words[0]!r:.60} on line "
            f"{first_lines[words[0]]}: number all of them or name all of them, and remove any title"
        )
    labels: _Labels
    if words:
        labels = _named_labels(file, words, n)
        agent_of = {name: agent for agent, name in enumerate(words)}
    else:
        labels = _numbered_labels(file, sorted(set(numbers.values())), n)
        agent_of_number = {number: agent for agent, number in enumerate(labels)}
        agent_of = {name: agent_of_number[number] for name, number in numbers.items()}
    arrows = [(agent_of[source], agent_of[target]) for _, source, target in edges]
    _refuse_repeats(file, edges, arrows, keep_loops)
    return labels, np.array(arrows, np.int64)


def _named_labels(file: Path, names: list[str], n: int | None) -> list[str]:
    """Return the names, followed by a label for each further agent that `n` asks for."""
    if n is None:
        return names
    if n < len(names):
        raise ArgumentTypeError(f"{file} names {len(names):,} agents, but --n is {n:,}")
    checks.whole("n", n, 1, checks.MAX_AGENTS)
    return names + [f"unlisted agent {agent}" for agent in range(len(names), n)]


def _numbered_labels(file: Path, numbers: list[int], n: int | None) -> Sequence[int]:
    """Return the sorted `numbers`, or 0 to `n` - 1 if `n` says that some agents have no edge."""
    lowest, highest = numbers[0], numbers[-1]
    if n is None and highest - lowest >= len(numbers):
        raise ArgumentTypeError(
            f"{file} leaves out some agents' numbers: say how many, by --n {len(numbers)} for "
            f"just those that it lists, or --n {highest + 1} for all from 0 to {highest}"
        )
    if n is None or n == len(numbers):
        return numbers
    checks.whole("n", n, 1, checks.MAX_AGENTS)
    if lowest < 0 or highest >= n:
        raise ArgumentTypeError(
            f"{file} has the unknown agent {lowest if lowest < 0 else highest}: it lists "
            f"{len(numbers):,} agents, so --n {n} means the agents 0 to {n - 1}"
        )
    return range(n)


def _refuse_repeats(
    file: Path, edges: list[Edge], arrows: list[tuple[int, int]], keep_loops: bool
) -> None:
    """Refuse an edge that is listed twice in one direction, since a game has no weights."""
    first_lines: dict[tuple[int, int], int] = {}
    for edge, (agent, neighbor) in zip(edges, arrows, strict=True):
        if agent == neighbor and not keep_loops:
            continue
        first_line = first_lines.setdefault((agent, neighbor), edge.line)
        if first_line != edge.line:
            raise ArgumentTypeError(
                f"lines {first_line} and {edge.line} of {file} both have the edge from "
                f"{edge.source:.60} to {edge.target:.60}: list it once"
            )
