"""Market impact: agents who allow for their own effect approach a Nash equilibrium."""

import numpy as np

from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from examples.variants.steady_state import LABELS, exact, measure, textbook_game
from minority_agents import Classical
from minority_env import plots

VISITS = np.unique(np.geomspace(1, 500, 24).astype(int))  # to each state, when burn-in is sampled
# The memory, with 2 ** memory + 1 agents so that alpha is about 1; the impacts; and the runs.
PLANS = {
    "tiny": (6, [0, 1], 8),
    "quick": (8, [0, 0.1, 0.25, 0.5, 0.75, 1], 24),
    "standard": (8, [0, 0.05, 0.1, 0.25, 0.5, 0.75, 1], 64),
    "paper": (9, [0, 0.05, 0.1, 0.25, 0.5, 0.75, 1], 512),
}


def regretful_share(cohort):
    """The share of agents who would earn more with their other table, if nobody else changed.

    Everybody plays their best-scoring table. Zero is a Nash equilibrium.
    """
    tables, agents = 2 * cohort.strategies.astype(int) - 1, np.arange(cohort.n)
    played = tables[agents, cohort.scores.argmax(axis=1)]
    others = played.sum(axis=0) - played
    losses = np.einsum("ats,as->at", tables, others)
    return np.mean(losses.min(axis=1) < (played * others).sum(axis=1))


def experiment(impact, memory, seed):
    states = 2**memory
    sim = textbook_game(Classical(states + 1, impact=impact), memory, seed)
    approach = [sim.run(visits * states).waste for visits in np.diff(VISITS, prepend=0)]
    return measure(sim, VISITS[-1] * states) | {
        "approach": ("visits", approach),
        "regretful": regretful_share(sim.cohorts[0]),
    }


def ensembles(scale):
    memory, impacts, runs = PLANS[scale]
    return [
        Ensemble(
            "market-impact", experiment, {"impact": impacts}, runs, settings={"memory": memory}
        )
    ]


def replicate(scale, data):
    data = data.assign_coords(visits=VISITS)
    states = 2 ** PLANS[scale][0]
    naive = exact(states / (states + 1))["waste"]
    figure, (time, variances, agents) = plots.panels(1, 3, size=(3.9, 3.3))
    for impact in sorted({0, 0.25, 1} & {*data.impact.values}):
        plots.band(time, data.approach.sel(impact=impact), label=rf"$\eta$ = {impact:g}")
    plots.benchmark(time, naive, r"replica solution, $\eta$ = 0")
    time.set(xscale="log", xlabel="rounds / $2^m$", ylabel=LABELS["waste"])
    for name, color in ("waste", plots.BLACK), ("predictability", plots.PURPLE):
        plots.band(variances, data[name], label=LABELS[name], color=color)
    plots.band(agents, data.frozen_fraction, label="frozen", color=plots.ORANGE)
    plots.band(agents, data.regretful, label="would gain by switching", color=plots.SKY)
    variances.set(xlabel=r"market impact $\eta$", ylabel="steady state")
    agents.set(xlabel=r"market impact $\eta$", ylabel="share of agents")
    for axes in time, variances, agents:
        plots.legend(axes)

    without, full = data.sel(impact=0), data.sel(impact=1)
    regretful, frozen = Estimate.mean(full.regretful), Estimate.mean(full.frozen_fraction)
    unexplained = Estimate.mean(1 - full.predictability / full.waste)
    before, after = Estimate.mean(without.waste), Estimate.mean(full.waste)
    claims = [
        Claim(
            "At eta = 1 play is all but a Nash equilibrium: under 3% of agents switch or should",
            all_of(regretful.below(0.03), frozen.above(0.97)),
            {
                "frozen fraction": frozen,
                "would gain by switching": regretful,
                "would gain by switching, eta = 0": Estimate.mean(without.regretful),
            },
        ),
        Claim(
            "The state then explains the attendance: predictability is within 5% of waste",
            unexplained.below(0.05),
            {"predictability": Estimate.mean(full.predictability), "unexplained": unexplained},
        ),
        Claim(
            "The waste is lower than without market impact",
            (after - before).below(0),
            {"waste": after, "waste, eta = 0": before},
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
