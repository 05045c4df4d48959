import networkx as nx
import numpy as np
import pytest

import minority_env as mg

FRIENDS = [("ann", "bob"), ("ann", "cy"), ("ann", "dee"), ("dee", "eve")]


def by_label(graph, labels):
    return {(labels[agent], labels[neighbor]) for agent, neighbor in graph.edges}


@pytest.mark.parametrize("form", [nx.DiGraph, mg.Graph])
@pytest.mark.parametrize("names", ["abcde", [5, 3, 1, 2, 4], [(0, 1), "x", 7, 2.5, (1, 0)]])
def test_a_label_is_the_same_agent_in_graph_and_in_watch(form, names):
    a, b, c, d, e = names
    arrows = [(e, a), (c, e), (c, b), (d, d)]
    game = mg.Game(5, graph=form(nx.path_graph(names)), watch=form(nx.DiGraph(arrows)))
    assert game.graph.degrees.tolist() == [1, 2, 2, 2, 1]
    assert game.watch.edges.tolist() == [[2, 1], [2, 4], [3, 3], [4, 0]]


def test_a_graph_without_labels_goes_by_the_agents_numbers():
    ring = mg.Graph.ring(5)
    assert mg.Game(5, graph=nx.Graph(FRIENDS), watch=ring).watch == ring
    assert mg.Game(5, graph=ring, watch=nx.Graph(FRIENDS)).watch.degrees.tolist() == [3, 1, 1, 2, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"graph": nx.Graph(FRIENDS), "watch": nx.path_graph("vwxyz")}, "'v', which graph lacks"),
        ({"graph": nx.path_graph(range(1, 6)), "watch": nx.path_graph(5)}, "agent 0, which graph"),
        ({"graph": nx.Graph([*FRIENDS, ("cy", "cy")])}, "agent 'cy' is its own neighbour"),
        ({"watch": nx.MultiGraph([*FRIENDS, ("eve", "dee")])}, "'dee' has the neighbour 'eve'"),
    ],
)
def test_errors_name_the_users_own_labels(settings, message):
    with pytest.raises(ValueError, match=message):
        mg.Game(5, **settings)


def test_shuffling_moves_the_nodes_and_keeps_their_edges():
    graph = mg.Graph(nx.les_miserables_graph())
    shuffled = graph.shuffled(0)
    assert graph != shuffled == graph.shuffled(0) != graph.shuffled(1)
    assert by_label(shuffled, shuffled.labels) == by_label(graph, graph.labels)


def test_a_shuffled_ring_keeps_the_order_of_its_neighbours():
    before, after = np.reshape(mg.Graph.ring(21).shuffled(0).targets, (21, 2)).T
    assert before[after].tolist() == list(range(21))


def test_a_store_tells_graphs_apart_that_differ_only_in_their_labels(tmp_path):
    def sweep(names):
        settings = {"graph": nx.path_graph("abc"), "watch": nx.path_graph(names)}
        return mg.sweep(lambda graph, watch, seed: 0, {}, settings=settings, store=tmp_path / "s")

    sweep("abc")
    sweep("abc")
    with pytest.raises(ValueError, match=r"watch was .* with labels"):
        sweep("bac")


def test_an_edge_list_can_be_given_labels():
    watch = mg.Graph.from_edges([(0, 1)], 3, directed=True, labels=["c", "a", "b"])
    assert mg.Game(3, graph=nx.path_graph("abc"), watch=watch).watch.edges.tolist() == [[2, 0]]
    with pytest.raises(ValueError, match="needs 3 labels"):
        mg.Graph.from_edges([], 3, labels="ab")
