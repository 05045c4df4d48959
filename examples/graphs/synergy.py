"""On which graphs does a mix of classical agents and Q-learners waste less than either kind?

On rings and random graphs the neighbourhoods grow until they hold everyone, which is the paper's
game. Two cliques that share one agent are far from complete, yet nearly two copies of that game.
Win-stay-lose-shift, which reads no history, is the baseline for the Q-learners' share of wins.
"""

import itertools

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_agents import WinStayLoseShift, mixed_population
from minority_env import plots, theory

N, MIX = 101, 0.4
CLIQUE = (N + 1) // 2
BASELINE = "win-stay-lose-shift"
CROWDS = {
    "Q-learners": mixed_population(N, 0),
    "classical": mixed_population(N, 1),
    "mix": mixed_population(N, MIX),
    BASELINE: WinStayLoseShift(N),
    "Q-learners, no discount": mixed_population(N, 0, gamma=0),
    "mix, no discount": mixed_population(N, MIX, gamma=0),
}
STYLES = {
    "Q-learners": {"color": plots.BLUE},
    "classical": {"color": plots.RED},
    "mix": {"color": plots.GREEN},
    BASELINE: {"color": plots.PURPLE},
    "Q-learners, no discount": {"color": plots.BLUE, "linestyle": ":"},
    "mix, no discount": {"color": plots.GREEN, "linestyle": ":"},
}
MAIN_CROWDS = ["Q-learners", "classical", "mix", BASELINE]
SIZES = [3, 11, 31, 71, 99, N]
# The mean sizes of a neighbourhood, the rounds, of which the last quarter are measured, the runs,
# and the runs on the two cliques, where the crowds differ least.
PLANS = {
    "tiny": ([3], 20_000, 3, 2),
    "quick": (SIZES, 60_000, 3, 6),
    "standard": (SIZES, 300_000, 6, 120),
    "paper": (range(3, N + 1, 2), 10_000_000, 50, 400),
}


def graph_of(kind, size, seed):
    """Return a graph whose neighbourhoods hold `size` agents, with the cohorts mixed over it."""
    if kind == "random":
        return mg.Graph.random(N, size - 1, seed)
    if kind == "ring":
        return mg.Graph.ring(N, size // 2).shuffled(seed)
    cliques = range(size), range(size - 1, N)  # Agent size - 1 is in both.
    pairs = [pair for clique in cliques for pair in itertools.combinations(clique, 2)]
    return mg.Graph.from_edges(pairs, N).shuffled(seed)


def experiment(kind, crowd, size, rounds, seed):
    sim = mg.Simulation(CROWDS[crowd], graph=graph_of(kind, size, seed), seed=seed)
    sim.run(rounds // 2)
    earlier, stats = sim.run(rounds // 4), sim.run(rounds // 4)
    return {
        "waste": stats.waste,
        "earlier_waste": earlier.waste,
        "win_rate": (1 + np.nansum(stats.cohort_reward * stats.cohort_sizes) / N) / 2,
        "coin_waste": theory.coin_flip(sim.game)["waste"],
    }


def ensembles(scale):
    sizes, rounds, runs, clique_runs = PLANS[scale]

    def ensemble(kind, crowds, sizes, runs):
        return Ensemble(
            f"synergy-{kind}",
            experiment,
            {"crowd": list(crowds), "size": list(sizes)},
            runs,
            cost=lambda crowd, size: 20 + size,
            settings={"kind": kind, "rounds": rounds},
        )

    return [
        ensemble("ring", CROWDS, sizes, runs),
        ensemble("random", MAIN_CROWDS, sizes, runs),
        ensemble("cliques", MAIN_CROWDS, [CLIQUE], clique_runs),
    ]


def judge(place, data):
    """Judge whether the mix beats each kind alone, and whether Q-learners beat the baseline."""
    wastes, wins = (
        {crowd: Estimate.mean(values.sel(crowd=crowd)) for crowd in data.crowd.values.tolist()}
        for values in (data.waste, data.win_rate)
    )
    alone = "Q-learners", "classical"
    drift = Estimate.mean(data.waste.sel(crowd="mix") / data.earlier_waste.sel(crowd="mix") - 1)
    lead = wins["Q-learners"] - wins[BASELINE]
    return [
        Claim(
            f"The mix wastes less than either kind alone ({place})",
            all_of(*((wastes["mix"] - wastes[crowd]).below(0) for crowd in alone)),
            {f"waste, {crowd}, {place}": value for crowd, value in wastes.items()}
            | {f"drift of the mix, {place}": drift},
        ),
        Claim(
            f"The mix wins more than either kind alone ({place})",
            all_of(*((wins["mix"] - wins[crowd]).above(0) for crowd in alone)),
            {f"wins, {crowd}, {place}": value for crowd, value in wins.items()},
        ),
        Claim(
            f"Q-learners win more than {BASELINE} ({place})",
            lead.above(0),
            {f"lead over the baseline, {place}": lead},
        ),
    ]


def replicate(scale, rings, random_graphs, cliques):
    by_kind = {"ring": rings, "random": random_graphs}
    cliques = cliques.sel(size=CLIQUE)
    claims = [
        claim
        for kind, data in by_kind.items()
        for size in data["size"].values
        for claim in judge(f"{kind} of {size}", data.sel(size=size))
    ]
    return Report(draw(by_kind, cliques), claims + judge("two cliques", cliques))


def draw(by_kind, cliques):
    figure, panels = plots.panels(
        2, 3, size=(3.7, 3.2), sharex="col", sharey="row", width_ratios=[3, 3, 2]
    )
    waste_panels, win_panels = panels[:3], panels[3:]
    for (kind, data), wastes, wins in zip(by_kind.items(), waste_panels, win_panels, strict=False):
        evenly = data.assign_coords(size=data["size"].values.astype(str))
        for crowd in data.crowd.values.tolist():
            runs = evenly.sel(crowd=crowd)
            plots.band(wastes, runs.waste, label=crowd, **STYLES[crowd])
            plots.band(wins, runs.win_rate, **STYLES[crowd])
        plots.benchmark(wastes, data.coin_waste.mean().item())
        wastes.set(title=f"{kind} graphs", yscale="log")
        wins.set(xlabel=f"agents in a neighbourhood, of {N}")

    wastes, wins = waste_panels[-1], win_panels[-1]
    for place, crowd in enumerate(MAIN_CROWDS):
        runs = cliques.sel(crowd=crowd)
        spread = place + np.linspace(-0.25, 0.25, runs.sizes["run"])
        wastes.scatter(spread, runs.waste, 5, **STYLES[crowd])
        wins.scatter(spread, runs.win_rate, 5, **STYLES[crowd])
    plots.benchmark(wastes, cliques.coin_waste.mean().item())
    wastes.set(title="two cliques")
    wins.set_xticks(range(len(MAIN_CROWDS)), MAIN_CROWDS, rotation=20, ha="right")

    for axes in win_panels:
        plots.benchmark(axes, 0.5, None)
    waste_panels[0].set(ylabel="waste in a neighbourhood")
    win_panels[0].set(ylabel="share of rounds won")
    plots.legend(waste_panels[0], loc="lower left")
    return figure


if __name__ == "__main__":
    main(__spec__.name)
