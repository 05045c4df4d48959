import json

import networkx
import pytest

import minority_env as mg
from minority_agents import Classical
from minority_env.cli import datasets

SHORT = "--burn-in 100 --rounds 400 --quiet"
KITE = networkx.DiGraph([(2, 0), (0, 1), (1, 2), (2, 3), (3, 4)])


@pytest.mark.parametrize(
    ("flags", "rules"),
    [
        ("--graph ring", {"graph": mg.Graph.ring(25)}),
        ("--graph ring reach=2 --memory 2", {"graph": mg.Graph.ring(25, 2), "memory": 2}),
        ("--watch torus", {"watch": mg.Graph.torus(5, 5)}),
        ("--graph random degree=2.5 seed=7", {"graph": mg.Graph.random(25, 2.5, 7)}),
        (
            "--watch random degree=2 directed seed=7 --graph ring",
            {"watch": mg.Graph.random(25, 2, 7, directed=True), "graph": mg.Graph.ring(25)},
        ),
        ("--history random --states 20", {"history": "random", "states": 20}),
    ],
)
def test_flags_give_the_game_that_python_gives(game_of, flags, rules):
    assert game_of(f"--n 25 {flags}") == mg.Game(25, **rules)


def test_a_random_graph_follows_from_the_runs_seed(game_of):
    flags = "--n 21 --graph random degree=2 --watch random degree=2"
    assert game_of(flags, 1) == game_of(flags, 1)
    assert len({game_of(flags, 1).graph, game_of(flags, 1).watch, game_of(flags, 9).graph}) == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--graph edges.csv", "if not @FILE"),
        ("--graph ring degree=2", "has no setting 'degree': use reach"),
        ("--graph random", "needs its mean degree"),
        ("--graph torus", "rows=N"),
        ("--graph ring reach=1,2", "one value for graph_reach"),
        ("--watch ring --memory 5", "give either a memory"),
        ("--seating shuffled", "only on a graph"),
        ("--graph ring --seating mixed", "'blocks' or 'shuffled'"),
    ],
)
def test_bad_graph_flags(refusal, flags, cause):
    assert cause in refusal(f"run {flags}")


@pytest.mark.slow
@pytest.mark.parametrize("more", ["", "--resources 3"])
def test_a_local_game_is_played_reported_and_drawn(command, more):
    line = f"run --cohort classical 12 forgetting=0.1 --graph torus rows=3 --seed 1 {SHORT} {more}"
    who, graph = Classical(12, forgetting=0.1), mg.Graph.torus(3, 4)
    sim = mg.Simulation(who, graph=graph, resources=3 if more else None, seed=1)
    sim.run(100)
    report = json.loads(command(f"{line} --json").out)
    assert report["waste"] == sim.run(400).waste
    assert report["game"]["graph"]["edges"] == graph.edges.tolist()
    status, out, _ = command(f"{line} --plot run.png")
    assert (status, "playing 4 neighbours each" in out, "volatility" in out) == (0, True, False)


@pytest.mark.slow
def test_graphs_are_swept_stored_and_drawn(command, figures):
    line = f"sweep --cohort classical 21 --graph none,ring reach=1:2 {SHORT} --store s.db"
    assert command(f"{line} --runs 1").status == 0
    status, out, _ = command(f"{line} --runs 2 --plot s.png")
    assert (status, " waste " in out, len(figures)) == (0, True, 1)
    cell = mg.load_sweep("s.db").sel(graph="ring", graph_reach=2, run=1)
    sim = mg.Simulation(Classical(21), graph=mg.Graph.ring(21, 2), seed=cell.seed.item())
    sim.run(100)
    assert cell.waste == sim.run(400).waste


@pytest.mark.slow
def test_a_files_graph_is_resumed_by_its_content(command):
    networkx.write_edgelist(KITE, "a.txt")
    networkx.to_pandas_edgelist(KITE)[::-1].to_csv("same.csv")
    networkx.write_edgelist(networkx.cycle_graph(7), "b.txt")
    line = f"sweep --cohort classical {SHORT} --runs 1 --graph"
    assert command(f"{line} @a.txt undirected --store one.db").status == 0
    assert command(f"{line} @same.csv undirected --store one.db").status == 0
    assert "graph was" in command(f"{line} @a.txt directed --store one.db").err
    assert command(f"{line} @a.txt,@b.txt undirected --store two.db").status == 0
    labels = mg.load_sweep("two.db").graph.values.tolist()
    assert [label.partition(",")[0] for label in labels] == ["Graph(n=5", "Graph(n=7"]


@pytest.mark.slow
def test_alpha_counts_the_states_that_the_agents_see(command):
    line = f"sweep {SHORT} --runs 1 --cohort classical"
    command(f"{line} 11,21 memory=2,5 --store own.db")
    alpha = datasets.states_per_agent(mg.load_sweep("own.db"))
    assert alpha.sel(classical_n=21).values.tolist() == [4 / 21, 32 / 21]
    command(f"{line} 11 --history random --states 5,20 --store states.db")
    assert datasets.states_per_agent(mg.load_sweep("states.db")).values.tolist() == [
        5 / 11,
        20 / 11,
    ]
    mixed = f"{line} 5 memory=2,5 --cohort classical 6 --against states-per-agent --plot a.png"
    assert "all see the same states" in command(mixed).err


def test_shuffled_seats_mix_the_cohorts_and_follow_from_the_runs_seed(game_of):
    """A random edge joins cohorts of 400 and 600 with chance 0.48, +/- 0.016 over 1,000 edges."""
    flags = "--n 1000 --graph ring --watch ring --seating"

    def share_between_cohorts(graph):
        in_first_cohort = graph.edges < 400
        return (in_first_cohort[:, 0] != in_first_cohort[:, 1]).mean()

    shuffled = game_of(f"{flags} shuffled", 1)
    assert share_between_cohorts(game_of(f"{flags} blocks").graph) == 2 / 1000
    assert share_between_cohorts(shuffled.graph) == pytest.approx(0.48, abs=4 * 0.016)
    assert shuffled.watch == shuffled.graph
    assert game_of(f"{flags} shuffled", 1) == shuffled != game_of(f"{flags} shuffled", 2)


@pytest.mark.slow
def test_the_output_names_the_seating_and_a_store_keeps_to_it(command):
    line = f"--cohort classical 12 --graph ring {SHORT}"
    assert "seating: cohorts sit in blocks" in command(f"run {line}").out
    assert "seating: cohorts are shuffled" in command(f"run {line} --seating shuffled").out
    assert json.loads(command(f"run {line} --seating shuffled --json").out)["seating"] == "shuffled"
    line = f"sweep {line} --runs 1 --store"
    assert "sit in blocks" in command(f"{line} blocks.db").out
    assert command(f"{line} blocks.db --seating blocks").status == 0
    assert "seating is new" in command(f"{line} blocks.db --seating shuffled").err
    command(f"{line} shuffled.db --seating shuffled")
    assert "are shuffled" in command("show shuffled.db").out
    assert "seating=[blocks, shuffled]" in command(f"{line} both.db --seating blocks,shuffled").out
