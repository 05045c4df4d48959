"""The grand-canonical game: speculators remove predictability, as the closed form has it."""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import Classical, Speculators
from minority_env import plots, theory

MEMORY, STATES, ROUNDS = 7, 128, 25_600
# For each threshold, the speculators per state; and the runs.
PLANS = {
    "tiny": ({0: [2], 0.1: [5]}, 20),
    "quick": ({0: [1, 2, 3, 4, 5], 0.1: [1, 3, 5]}, 20),
    "standard": ({0: [0.5, 1, 2, 3, 4, 5], 0.1: [0.5, 1, 2, 3, 4, 5]}, 200),
    "paper": (dict.fromkeys((0, 0.1), tuple(np.arange(1, 21) / 4)), 400),
}
LABELS = {
    "predictability": "predictability $H/P$",
    "waste": r"fluctuations $\sigma^2/P$",
    "active": "active speculators / $P$",
}
# The thresholds and the speculators per state at which the closed form is judged.
JUDGED = (0, 1), (0, 2), (0, 3), (0.1, 5)


def market(producers, speculators, threshold, memory, seed):
    population = [Classical(producers, strategies=1), Speculators(speculators, threshold)]
    return mg.Simulation(
        population, memory=memory, payoff="linear", history="random", abstain=True, seed=seed
    )


def in_units_of_a(waste, predictability, active_fraction, n_s):
    """The literature's measures, with one producer per state: A squared, over the states."""
    scale = 4 * (n_s + 1)
    return {
        "predictability": scale * predictability,
        "waste": scale * waste,
        "active": n_s * active_fraction,
    }


def experiment(n_s, threshold, seed):
    sim = market(STATES, round(n_s * STATES), threshold, MEMORY, seed)
    sim.run(ROUNDS)
    stats = sim.run(ROUNDS)
    active = stats.cohort_attendance[1].sum() / stats.cohort_sizes[1]
    return in_units_of_a(stats.waste, stats.predictability, active, n_s)


def closed_form(n_s, threshold):
    return in_units_of_a(*theory.grand_canonical_solution(n_s, threshold=threshold), n_s)


def ensembles(scale):
    grids, runs = PLANS[scale]
    return [
        Ensemble(
            f"grand-canonical-{threshold}",
            experiment,
            {"n_s": list(sizes)},
            runs,
            settings={"threshold": threshold},
        )
        for threshold, sizes in grids.items()
    ]


def replicate(scale, *datasets):
    games = dict(zip(PLANS[scale][0], datasets, strict=True))
    figure, panels = plots.panels(1, 3, size=(3.7, 3.2))
    sizes = np.linspace(0.25, 5, 96)
    for (threshold, data), color in zip(games.items(), plots.COLORS, strict=False):
        curves = closed_form(sizes, threshold)
        for axes, name in zip(panels, LABELS, strict=True):
            axes.plot(sizes, curves[name], color=color, linewidth=1)
            mean, error = plots.mean_and_error(data[name])
            label = rf"$\epsilon$ = {threshold}"
            axes.errorbar(data.n_s, mean, error, fmt="o", color=color, markersize=4, label=label)
            axes.set(xlabel="speculators per state $n_s$", ylabel=LABELS[name])
    panels[0].plot([], [], color=plots.GREY, linewidth=1, label="closed form")
    plots.legend(panels[0])

    ratios = {name: {} for name in LABELS}
    for threshold, n_s in JUDGED:
        if n_s in games[threshold].n_s:
            for name in LABELS:
                runs, exact = games[threshold][name].sel(n_s=n_s), closed_form(n_s, threshold)[name]
                where = f"{name} at epsilon = {threshold}, n_s = {n_s}"
                ratios[name][f"{where} / theory"] = Estimate.mean(runs / exact)
    claims = [
        Claim.each(f"The closed form for {name!r} is within 15%", each, low=0.85, high=1.15)
        for name, each in ratios.items()
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
