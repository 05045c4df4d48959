"""Mixed memories: a longer memory wins more often, up to about six rounds."""

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import Classical, WithMemory
from minority_env import plots

N, ROUNDS = 1001, 2000
AGENTS = dict.fromkeys(range(1, 10), 100) | {10: 101}  # with each memory
RUNS = {"tiny": 20, "quick": 100, "standard": 200, "paper": 2000}


def experiment(seed):
    who = [WithMemory(Classical(n, strategies=5), memory) for memory, n in AGENTS.items()]
    sim = mg.Simulation(who, memory=max(AGENTS), seed=seed)
    sim.run(ROUNDS)
    stats = sim.run(ROUNDS)
    return {"win_rate": ("memory", (1 + stats.cohort_reward) / 2), "waste": stats.waste}


def ensembles(scale):
    return [Ensemble("mixed-memories", experiment, {}, RUNS[scale])]


def replicate(scale, data):
    wins = data.win_rate.assign_coords(memory=list(AGENTS))
    figure, (axes,) = plots.panels(size=(5.2, 3.3))
    plots.band(axes, wins, label="simulation")
    plots.benchmark(axes, 0.5, "winning half the rounds")
    axes.set(xlabel="the agent's memory", ylabel="share of rounds won", xticks=list(AGENTS))
    plots.legend(axes, loc="lower right")

    steps = wins.diff("memory")
    claims = [
        Claim.each(
            "A memory of 1 wins less than half of the rounds",
            {"win rate, memory 1": Estimate.mean(wins.sel(memory=1))},
            high=0.5,
        ),
        Claim.each(
            "A memory of 7 wins more than half of the rounds",
            {"win rate, memory 7": Estimate.mean(wins.sel(memory=7))},
            low=0.5,
        ),
        Claim.each(
            "Each bit of memory up to the sixth wins more",
            {f"gain from bit {m}": Estimate.mean(steps.sel(memory=m)) for m in range(2, 7)},
            low=0,
        ),
        Claim.each(
            "The longest memory wins less than a memory of 7",
            {"from 7 to 10": Estimate.mean(wins.sel(memory=10) - wins.sel(memory=7))},
            high=0,
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
