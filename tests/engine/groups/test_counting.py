"""Both ways of counting give the product of the adjacency matrix and the actions."""

import numpy as np
import pytest
from scipy import sparse

import minority_agents as ma
import minority_env as mg
from minority_env.game.kinds.graph.counting import EdgeCounter, TileCounter, counter_for

GRAPHS = {
    "small": (lambda: mg.Graph.random(131, 6, seed=0), TileCounter),
    "dense": (lambda: mg.Graph.random(700, 300, seed=0), TileCounter),
    "no edges": (lambda: mg.Graph.from_edges([], 64), TileCounter),
    "a lattice of several pieces": (lambda: mg.Graph.torus(300, 256), TileCounter),
    "sparse": (lambda: mg.Graph.random(3001, 3, seed=0), EdgeCounter),
    "edges that fill whole words": (lambda: mg.Graph.random(2048, 4, 0, True), EdgeCounter),
}


@pytest.mark.parametrize("rules", [{}, {"abstain": True}, {"resources": 5}])
@pytest.mark.parametrize("case", GRAPHS)
def test_each_neighborhood_is_counted(case, rules):
    make, counter = GRAPHS[case]
    graph = make()
    assert type(counter_for(graph)) is counter
    sim = mg.Simulation(ma.CoinFlip(graph.n), seed=0, graph=graph, **rules)
    trace = sim.record(3)
    adjacency = sparse.csr_array((np.ones(len(graph.edges)), graph.edges.T), (graph.n, graph.n))
    for side in range(sim.game.sides) if rules else [1]:
        chose = (trace.actions == side).astype(int)
        found = trace.attendance[:, side] if rules else trace.attendance
        assert (found == chose + (adjacency @ chose.T).T).all()
