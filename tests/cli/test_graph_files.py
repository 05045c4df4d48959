from pathlib import Path

import networkx as nx
import numpy as np
import pandas
import pytest
import scipy.io

import minority_env as mg

KITE = nx.DiGraph([(2, 0), (0, 1), (1, 2), (2, 3), (3, 4)])
TABLE = nx.to_pandas_edgelist(KITE)
PAJEK = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'
MATRIX = "%%MatrixMarket matrix coordinate real"


def text(content):
    return lambda path: path.write_bytes(content.encode())


def arrows_by_label(graph):
    return {(graph.labels[agent], graph.labels[neighbor]) for agent, neighbor in graph.edges}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", lambda path: nx.write_edgelist(KITE, path)),
        ("a.txt", lambda path: nx.write_edgelist(KITE, path, data=False, delimiter="\t")),
        ("a.txt", lambda path: np.savetxt(path, list(KITE.edges), header="from to")),
        ("a.txt", text("#FromNodeId\tToNodeId\r\n2\t0\r\n0\t1\r\n1\t2\r\n2\t3\r\n3\t4\r\n")),
        ("out.a", text("% asym\n% 5 5 5\n3 1 2.5 99\n1  2 1 99\n2\t3 1\n3 4 \n4 5 # last\n")),
        ("a.csv", lambda path: TABLE.to_csv(path)),
        ("a.CSV", lambda path: TABLE.assign(weight=0.5).iloc[:, ::-1].to_csv(path)),
        ("a.tsv", lambda path: (TABLE + 1).to_csv(path, sep="\t", index=False)),
        ("a.csv", text('\ufeff"From";"To";\r\n3;1;\r\n1;2;\r\n;;\r\n2; 3;\r\n3;4;\r\n4;5;\r\n')),
        ("a.graphml", lambda path: nx.write_graphml(KITE, path)),
        ("a.gml", lambda path: nx.write_gml(KITE, path)),
        ("a.net", lambda path: nx.write_pajek(KITE, path)),
        ("a.adjlist", lambda path: nx.write_adjlist(KITE, path)),
        ("a.mtx", lambda path: scipy.io.mmwrite(path, nx.adjacency_matrix(KITE, range(5)) / 2)),
    ],
)
def test_a_graph_as_people_save_it(game_of, name, write):
    write(Path(name))
    assert game_of(f"--graph @{name} directed").graph == mg.Graph(KITE)
    assert game_of(f"--watch @{name} undirected").watch == mg.Graph(KITE.to_undirected())


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.les_miserables_graph()])
def test_names_and_attributes_are_read_as_networkx_reads_them(game_of, graph):
    nx.write_edgelist(graph, "edges.txt")
    read = nx.read_edgelist("edges.txt", nodetype=type(next(iter(graph))))
    assert game_of("--graph @edges.txt undirected").graph == mg.Graph(read)


@pytest.mark.parametrize(
    ("name", "content", "arrows"),
    [
        ("a.csv", "Source,Target\n#rain,%sun\nNA,#rain", {("#rain", "%sun"), ("NA", "#rain")}),
        ("a.csv", 'from,to,note\n"Lee, Ann",Bo Ray', {("Lee, Ann", "Bo Ray")}),
        ("a.txt", '"Ann Lee" C# 0.5', {("Ann Lee", "C#")}),
        ("a.net", f"{PAJEK}*Arcs\n*Edges\n1 3\n", {("a", "c"), ("c", "a")}),
        ("a.net", f"{PAJEK}*Arcs\n1 3\n*Edges\n", {("a", "c")}),
        ("a.gml", "graph [directed 1 node [id 7] node [id 5] edge [source 7 target 5]]", {(7, 5)}),
        ("a.mtx", f"{MATRIX} symmetric\n3 3 2\n3 1 1\n2 1 0\n", {(1, 3), (3, 1)}),
    ],
)
def test_agents_keep_the_files_own_labels(game_of, name, content, arrows):
    Path(name).write_text(content)
    assert arrows_by_label(game_of(f"--graph @{name} directed").graph) == arrows


def test_an_undirected_list_may_give_both_directions(game_of):
    Path("edges.txt").write_text("0 1\n1 0\n2 1")
    assert game_of("--graph @edges.txt undirected").graph == mg.Graph(nx.path_graph(3))


def test_loops_are_dropped_under_graph_and_kept_under_watch(game_of):
    Path("edges.txt").write_text("705 706\n707 707")
    game = game_of("--graph @edges.txt undirected --watch @edges.txt undirected")
    assert arrows_by_label(game.graph) == {(705, 706), (706, 705)}
    assert arrows_by_label(game.watch) == {(705, 706), (706, 705), (707, 707)}


def test_n_says_whether_missing_numbers_are_agents(game_of):
    Path("edges.txt").write_text("0 1\n1 3\n")
    assert game_of("--n 5 --graph @edges.txt undirected").graph.degrees.tolist() == [1, 2, 0, 1, 0]
    assert game_of("--n 3 --graph @edges.txt undirected").graph.degrees.tolist() == [1, 2, 1]


def test_a_name_is_the_same_agent_in_both_files(game_of, refusal):
    Path("play.txt").write_text("ann bob\nann cy")
    Path("watch.csv").write_text("source,target\ncy,bob\nbob,ann")
    flags = "--graph @play.txt undirected --watch @watch.csv directed"
    assert game_of(flags).watch.edges.tolist() == [[1, 0], [2, 1]]
    shuffled = game_of(f"{flags} --seating shuffled", seed=1)
    assert shuffled.watch.labels == shuffled.graph.labels
    assert arrows_by_label(shuffled.watch) == {("cy", "bob"), ("bob", "ann")}
    Path("watch.csv").write_text("source,target\ndee,bob\nbob,ann")
    assert "'dee', which graph lacks" in refusal(f"run {flags}")


@pytest.mark.parametrize(
    ("name", "content", "flags", "cause"),
    [
        ("a.txt", "0 1\n1 2", "", "followed by directed or by undirected"),
        ("a.txt", "0 1\n1 3", "undirected", "say how many, by --n"),
        ("a.txt", "0 1\n1 7", "undirected --n 5", "unknown agent 7"),
        ("a.txt", "a b\nb c", "undirected --n 2", "names 3 agents"),
        ("a.txt", "0 1\n\n2", "directed", "line 3 of a.txt, '2', must name two agents"),
        ("a.txt", "0 1\n1 two", "directed", "numbers its agents, but also has 'two' on line 2"),
        ("a.txt", "0 1\n1 2.5", "directed", "numbers its agents, but also has '2.5'"),
        ("a.txt", "node1 node2\n0 1", "directed", "also has 'node1' on line 1"),
        ("a.txt", '"from" "to"\n"1" 2 6\n"2" 3 6', "directed", "is a header"),
        ("a.txt", "Ann Lee\tBo Ray", "directed", "names with spaces"),
        ("a.txt", "ann, bob\nbob, cy", "directed", "use a .csv"),
        ("a.txt", "#rain ann\nbob #rain", "directed", "a comment in place of its second agent"),
        ("a.txt", 'ann bob\n"cy dee\ndee eve', "directed", "cannot read line 2"),
        ("a.txt", "705 706\n#\n705 706", "undirected", "lines 1 and 3 of a.txt both have the edge"),
        ("a.txt", "\n", "directed", "is empty"),
        ("a.csv", pandas.DataFrame([[1, 2], [2, 0]]).to_csv(index=False), "directed", "a header"),
        ("a.csv", "person,friend\nAnn,Bo", "directed", "head the two columns source and target"),
        ("a.csv", "source,target", "directed", "lists no edge"),
        ("a.csv", "source,target\n#N/A,1\n0,1", "directed", "also has '#N/A'"),
        ("a.csv", '"from","to"\n"1",2,6', "directed", "line 2 of a.csv has more cells"),
        ("a.csv", "source,target\na,b\nc", "directed", "line 3 of a.csv must name a source and"),
        ("a.csv", "from,to\na,b\nfrom,to\nb,c", "directed", "line 3 of a.csv repeats the header"),
        ("a.graphml", "<graphml", "directed", "cannot read a.graphml"),
        ("a.gml", 'graph [node [id 0 label "x"] node [id 1 label "x"]]', "directed", "label 'x'"),
        ("a.net", f"{PAJEK}*Arcslist\n1 2 3\n", "directed", "in one section"),
        ("a.net", f"{PAJEK}*Arcs\n1 2\n*Edges\n2 3\n", "directed", "in one section"),
        ("a.net", f"{PAJEK.replace('b', 'a')}*Arcs\n1 3\n", "directed", "a label of its own"),
        ("a.mtx", f"{MATRIX} general\n2 3 1\n1 3 1\n", "directed", "must be square"),
    ],
)
def test_an_ambiguous_or_bad_file_is_refused(refusal, name, content, flags, cause):
    Path(name).write_text(content)
    assert cause in refusal(f"run --graph @{name} {flags}")
