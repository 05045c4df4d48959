"""The p-gene: agents split towards the extremes, unless a win is worth less than a loss costs."""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import Evolving
from minority_env import plots

N, ROUNDS, LOOKS = 1001, 10_000, 50
EDGES = np.linspace(0, 1, 21)
SHOWN = 1, 0.97, 0.9
PRIZES = 0.85, 0.9, 0.93, 0.95, 0.96, 0.97, 0.98, 0.99, 1
PLANS = {
    "tiny": (SHOWN, 4),
    "quick": (PRIZES, 10),
    "standard": (PRIZES, 20),
    "paper": (PRIZES, 400),
}


def experiment(prize, seed):
    sim = mg.Simulation(Evolving(N, prize), seed=seed)
    sim.run(ROUNDS)
    looks = [(sim.run(ROUNDS // LOOKS).waste, sim.cohorts[0].genes) for _ in range(LOOKS)]
    waste, genes = map(np.array, zip(*looks, strict=True))
    return {
        "waste": waste.mean(),
        "density": ("p", np.histogram(genes, EDGES, density=True)[0]),
        "extreme": np.mean(abs(genes - 0.5) > 0.4),
    }


def ensembles(scale):
    prizes, runs = PLANS[scale]
    return [Ensemble("genes", experiment, {"prize": prizes}, runs)]


def replicate(scale, data):
    figure, (genes, waste) = plots.panels(1, 2)
    density = data.density.assign_coords(p=(EDGES[:-1] + EDGES[1:]) / 2)
    for prize in SHOWN:
        plots.band(genes, density.sel(prize=prize), label=f"prize {prize}")
    genes.set(xlabel="gene p", ylabel="density")
    plots.legend(genes, loc="upper center")
    plots.band(waste, data.waste, color=plots.BLACK)
    plots.benchmark(waste)
    waste.set(xlabel="prize", ylabel="waste")
    plots.legend(waste, loc="lower left")

    def at(name, prize):
        return {f"{name}, prize {prize}": Estimate.mean(data[name].sel(prize=prize))}

    flat = "than the 0.2 of a flat density"
    claims = [
        Claim.each(f"At a prize of 1 more genes are extreme {flat}", at("extreme", 1), low=0.2),
        Claim.each("The split crowd beats coin flipping (0.25)", at("waste", 1), high=0.25),
        Claim.each("At a prize of 0.9 fewer are extreme", at("extreme", 0.9), high=0.2),
        Claim.each("That crowd does worse than coin flipping", at("waste", 0.9), low=0.25),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
