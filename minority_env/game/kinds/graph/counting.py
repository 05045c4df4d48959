"""Two ways to count, in every neighbourhood, the agents who played one action.

Both give the same counts. `counter_for` picks the one that is quicker on a graph.
"""

import weakref
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minority_env import lanes
from minority_env._jit.compilation import compiled
from minority_env._support.arrays import Integers
from minority_env.game.graphs import Graph

_BITS = 32
"""The number of agents whose actions one mask can pick from."""

_EDGES_PER_TILE = 12
"""A tile costs about as much as this many edges: half as many with AVX-512, and more without."""

_BLOCKS_AT_ONCE = 1024
_EDGES_AT_ONCE = 4096


@compiled
class TileCounter(NamedTuple):
    """Counts by rows of bits, which suits a graph that is small, dense or a lattice.

    The adjacency matrix, with its diagonal set, is cut into tiles of 64 agents by 32. Only tiles
    that hold an edge are kept.
    """

    first_tiles: NDArray[np.int64]
    """(blocks + 1,): where the tiles of each block of agents start."""
    sources: NDArray[np.int32]
    """(tiles,): which 32 agents a tile's masks pick from."""
    masks: lanes.Blocks
    """(tiles,): for each agent of the block, a bit for each member of its neighbourhood."""
    words: NDArray[np.int64]
    """(blocks,): room for a bit for each agent."""

    def count_action(self, played: NDArray[np.int16], action: int, counts: lanes.Blocks) -> None:
        """Write how many in each neighbourhood played `action`, which must not be 0."""
        chose = _mark_players(played, action, self.words)
        for block in range(len(self.words)):
            total = lanes.like(counts[block], 0)
            first, stop = self.first_tiles[block], self.first_tiles[block + 1]
            for tile in range(np.uint64(first), np.uint64(stop)):
                lanes.short_loop()
                source = np.uint32(self.sources[tile])
                total = total + lanes.count_shared(self.masks[tile], chose[source])
            counts[block] = total


@compiled
class EdgeCounter(NamedTuple):
    """Counts along the list of edges, which suits a large and sparse graph."""

    starts: NDArray[np.int64]
    """(n + 1,): where each agent's neighbours start in `neighbors`."""
    neighbors: NDArray[np.int32]
    words: NDArray[np.int64]
    """(blocks,): room for a bit for each agent. Bits stay in the processor's cache."""
    flags: NDArray[np.int8]
    """Room for whether the neighbour played the action, for `_EDGES_AT_ONCE` edges."""
    edge_words: NDArray[np.int64]
    """Room for the same as a bit for every edge."""
    earlier: NDArray[np.int64]
    """Room for the number of set bits before each of those words."""

    def count_action(self, played: NDArray[np.int16], action: int, counts: lanes.Blocks) -> None:
        self.mark_edges(_mark_players(played, action, self.words))
        # The difference of two running counts needs no loop whose length is an agent's degree,
        # which the processor would guess wrong.
        before = 0
        for block in range(len(counts)):
            first = block * lanes.LANES
            found = lanes.flat(counts)[first:]
            stops = self.starts[first + 1 : first + 1 + lanes.LANES]
            for agent in range(len(stops)):
                lanes.short_loop()
                total = self.marked_before(np.uint64(stops[agent]))
                found[agent] = total - before
                before = total
            itself = lanes.where(self.words[block], lanes.like(counts[block], 1), 0)
            counts[block] = counts[block] + itself

    def mark_edges(self, chose: Integers) -> None:
        """Set the bit of each edge whose neighbour has its bit set in `chose`."""
        marked = 0
        for first in range(0, len(self.neighbors), _EDGES_AT_ONCE):
            neighbors = self.neighbors[first : first + _EDGES_AT_ONCE]
            flags = self.flags[: len(neighbors)]
            for edge in range(len(neighbors)):
                neighbor = np.uint32(neighbors[edge])
                bits = np.uint32(chose[np.uint32(neighbor // _BITS)])
                flags[edge] = bits >> np.uint32(neighbor % _BITS) & 1
            for block in range(lanes.blocks_for(len(flags))):
                word = lanes.word_at(flags, block)
                marked += lanes.count(word)
                self.edge_words[first // lanes.LANES + block] = word
                self.earlier[first // lanes.LANES + block + 1] = marked

    def marked_before(self, edge: np.uint64) -> int:
        """Return the number of marked edges before this one."""
        word = edge // np.uint64(lanes.LANES)
        lower_bits = ~(lanes.EVERYONE << np.int64(edge % np.uint64(lanes.LANES)))
        return int(self.earlier[word] + lanes.count(self.edge_words[word] & lower_bits))


@compiled
def _mark_players(played: NDArray[np.int16], action: int, words: NDArray[np.int64]) -> Integers:
    """Set a bit in `words` for each agent who played `action`. Return those bits, 32 to an item."""
    for block in range(len(words)):
        words[block] = lanes.bits(lanes.block_of(played, block) == action)
    return words.view(np.int32)


_Tiles = tuple[NDArray[np.int64], NDArray[np.int32], lanes.Blocks]
_tiles_by_graph: weakref.WeakKeyDictionary[Graph, _Tiles | None] = weakref.WeakKeyDictionary()


def counter_for(graph: Graph) -> TileCounter | EdgeCounter:
    """Return the quicker counter for this graph. All the matches on a graph share its tiles."""
    if graph not in _tiles_by_graph:
        _tiles_by_graph[graph] = _tiles_if_few(graph)
    tiles = _tiles_by_graph[graph]
    words = np.zeros(lanes.blocks_for(graph.n), np.int64)
    if tiles is not None:
        return TileCounter(*tiles, words=words)
    edge_words = lanes.blocks_for(len(graph.targets)) + 1
    return EdgeCounter(
        starts=graph.starts.values,
        neighbors=graph.targets.values,
        words=words,
        flags=np.zeros(_EDGES_AT_ONCE, np.int8),
        edge_words=np.zeros(edge_words, np.int64),
        earlier=np.zeros(edge_words, np.int64),
    )


def _tiles_if_few(graph: Graph) -> _Tiles | None:
    """Cut the graph into tiles, a piece at a time. Give up once edges would be quicker."""
    blocks = lanes.blocks_for(graph.n)
    tiles_left = max((len(graph.targets) + graph.n) // _EDGES_PER_TILE, 2)
    degrees = graph.degrees
    keys, masks = [], []
    for first in range(0, graph.n, _BLOCKS_AT_ONCE * lanes.LANES):
        stop = min(first + _BLOCKS_AT_ONCE * lanes.LANES, graph.n)
        own = np.arange(first, stop)
        agents = np.concatenate([own, own.repeat(degrees[first:stop])])
        members = np.concatenate([own, graph.targets[graph.starts[first] : graph.starts[stop]]])
        # A tile's key is its block and its source, as one number that sorts by the block.
        found, tile = np.unique(
            agents // lanes.LANES * graph.n + members // _BITS, return_inverse=True
        )
        tiles_left -= len(found)
        if tiles_left < 0:
            return None
        bits = np.zeros((len(found), lanes.LANES), np.uint32)
        np.bitwise_or.at(bits, (tile, agents % lanes.LANES), 1 << (members % _BITS).astype("u4"))
        keys.append(found)
        masks.append(bits.view(np.int32).ravel())
    block_of_tile, sources = np.divmod(np.concatenate(keys), graph.n)
    first_tiles = np.searchsorted(block_of_tile, np.arange(blocks + 1))
    return first_tiles, sources.astype(np.int32), lanes.to_blocks(np.concatenate(masks), np.int32)
