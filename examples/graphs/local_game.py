"""The local game: each agent plays in its own neighbourhood, and there most agents can win."""

import math

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import Classical
from minority_env import plots

N, ROUNDS = 100, 2000
GRAPHS = {"ring": mg.Graph.ring(N), "torus": mg.Graph.torus(10, 10)}
# The memories, and the runs.
PLANS = {
    "tiny": ([1, 4], 20),
    "quick": (range(1, 8), 50),
    "standard": (range(1, 8), 200),
    "paper": (range(1, 11), 2000),
}


def experiment(graph, memory, seed):
    sim = mg.Simulation(Classical(N), graph=GRAPHS[graph], memory=memory, seed=seed)
    sim.run(ROUNDS)
    stats = sim.run(ROUNDS)
    return {"win_rate": (1 + stats.cohort_reward[0]) / 2, "fluctuation": 4 * stats.waste}


def coin_win_rate(neighbors):
    """A coin flipper wins half of the rounds in which its neighbours do not split evenly."""
    return (1 - math.comb(neighbors, neighbors // 2) / 2**neighbors) / 2


def ensembles(scale):
    memories, runs = PLANS[scale]
    return [Ensemble("local-game", experiment, {"graph": list(GRAPHS), "memory": memories}, runs)]


def replicate(scale, data):
    figure, panels = plots.panels(1, 2)
    for (name, graph), color in zip(GRAPHS.items(), plots.COLORS, strict=False):
        for axes, measure in zip(panels, ["win_rate", "fluctuation"], strict=True):
            plots.band(axes, data[measure].sel(graph=name), color=color, label=name)
        plots.benchmark(panels[0], coin_win_rate(graph.degrees[0]), None).set_color(color)
    plots.benchmark(panels[1], 1)
    panels[0].set(xlabel="memory", ylabel="share of rounds won")
    panels[1].set(xlabel="memory", ylabel="waste, over that of coin flipping")
    plots.legend(panels[1], loc="lower right")

    def win_rates(graph, memories):
        return {
            f"win rate, {graph}, memory {m}": Estimate.mean(
                data.win_rate.sel(graph=graph, memory=m)
            )
            for m in memories
        }

    long_memories = [m for m in data.memory.values if m >= 4]
    claims = [
        Claim.each(
            "On the torus at memory 1 the agents win over half the rounds",
            win_rates("torus", [1]),
            low=0.5,
        ),
        Claim.each(
            "From memory 4 up, agents on the ring win less than coin flippers",
            win_rates("ring", long_memories),
            high=coin_win_rate(2),
        ),
        Claim.each(
            "From memory 4 up, agents on the torus gain less than 0.01 over coin flippers",
            win_rates("torus", long_memories),
            high=coin_win_rate(4) + 0.01,
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
