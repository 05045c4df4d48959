"""The multi-choice game: with three resources, waste dips with memory as it does with two."""

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_agents import Classical
from minority_env import plots

N, ROUNDS = 101, 5_000
MEMORIES = {2: range(1, 11), 3: range(1, 7), 5: range(1, 5)}  # for each number of resources
RUNS = {"tiny": 20, "quick": 40, "standard": 100, "paper": 1000}


def experiment(memory, resources, seed):
    sim = mg.Simulation(Classical(N), resources=resources, memory=memory, seed=seed)
    sim.run(ROUNDS)
    stats = sim.run(ROUNDS)
    at_random = (1 - 1 / resources) / 2
    return {"relative_waste": stats.waste / at_random, "win_rate": (1 + stats.cohort_reward[0]) / 2}


def ensembles(scale):
    return [
        Ensemble(
            f"multi-choice-{resources}",
            experiment,
            {"memory": list(memories)},
            RUNS[scale],
            settings={"resources": resources},
        )
        for resources, memories in MEMORIES.items()
    ]


def replicate(scale, *datasets):
    figure, (waste, wins) = plots.panels(1, 2)
    games = dict(zip(MEMORIES, datasets, strict=True))
    for resources, data in games.items():
        data = data.assign_coords(memory=resources**data.memory / N)
        plots.band(waste, data.relative_waste, label=f"$K$ = {resources}")
        plots.band(wins, resources * data.win_rate, label=f"$K$ = {resources}")
    plots.benchmark(waste, 1, "random choice")
    waste.set(yscale="log", ylabel="waste / that of random choice")
    wins.set(ylabel=r"win rate $\times\ K$")
    for axes in waste, wins:
        axes.set(xscale="log", xlabel="states per agent $K^m / N$")
        plots.legend(axes)

    three = games[3]
    by_memory = {m: Estimate.mean(three.relative_waste.sel(memory=m)) for m in MEMORIES[3]}
    dip = by_memory[3]
    others = [(value - dip).above(0) for memory, value in by_memory.items() if memory != 3]
    claims = [
        Claim(
            "With three resources waste is above random choice's at memory 1, and least at 3",
            all_of(by_memory[1].above(1), dip.below(1), *others),
            {"memory 1": by_memory[1], "memory 3": dip},
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
