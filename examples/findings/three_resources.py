"""Whether the synergy of classical agents and Q-learners survives with three resources.

Zhang et al. (arXiv:2509.11161) found it with two sides: a mix wastes less than either kind alone,
because the two kinds' fluctuations cancel. Memory 2 gives 9 states here, beside their 8. The
controls are Q-learners with no discount, and classical agents with one table, who cannot learn.
"""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import mixed_population
from minority_env import plots

N, RESOURCES, MEMORY = 301, 3, 2
MIXES = [0.2, 0.4, 0.5]  # judged: those that settle well within the standard burn-in
# The burn-in, the shares of classical agents, and the runs. A tenth as many rounds are measured.
PLANS = {
    "tiny": (20_000, [0, *MIXES, 1], 2),
    "quick": (1_500_000, [0, *MIXES, 0.7, 1], 4),
    "standard": (2_000_000, [0, *MIXES, 0.6, 0.7, 0.8, 1], 8),
    "paper": (20_000_000, np.linspace(0, 1, 21).round(2).tolist(), 100),
}
SETTLED = 1_500_000
CONTROLS = {"no discount": {"gamma": 0}, "one table": {"strategies": 1}}
CONTROL_SHARES = [0, 0.2, 0.4]


def experiment(f_c, burn_in, seed, control=None):
    who = mixed_population(N, f_c, **CONTROLS.get(control, {}))
    sim = mg.Simulation(who, resources=RESOURCES, memory=MEMORY, seed=seed)
    rounds = burn_in // 10
    sim.run(burn_in - rounds)
    earlier, stats = sim.run(rounds), sim.run(rounds)
    return {
        "waste": stats.waste,
        "drift": stats.waste / earlier.waste - 1,
        # Halved, as waste is, so that two resources would give the paper's cohort volatility.
        "fluctuation": ("cohort", stats.cohort_volatility.sum(axis=1) / 2),
        "correlation": stats.correlation[0, 1].mean(),
    }


def ensembles(scale):
    burn_in, shares, runs = PLANS[scale]
    controls = {"control": list(CONTROLS), "f_c": CONTROL_SHARES}
    return [
        Ensemble(name, experiment, grid, runs, settings={"burn_in": burn_in})
        for name, grid in [("three-resources", {"f_c": shares}), ("three-controls", controls)]
    ]


def draw(data, controls):
    figure, (waste, correlation) = plots.panels(1, 2)
    waste.scatter(
        data.f_c.broadcast_like(data.waste), data.waste, 5, plots.BLUE, alpha=0.4, linewidths=0
    )
    plots.band(waste, data.waste, color=plots.BLUE, label="the mixed population")
    for control, color in zip(CONTROLS, (plots.RED, plots.GREEN), strict=True):
        plots.band(waste, controls.waste.sel(control=control), color=color, label=control)
    plots.benchmark(waste, (1 - 1 / RESOURCES) / 2, "random choice")
    waste.set(yscale="log", ylabel="waste")
    plots.legend(waste, loc="center left")
    plots.band(correlation, data.correlation, color=plots.BLACK)
    correlation.set(ylabel="correlation between the cohorts", ylim=(-1.03, 0))
    for axes in waste, correlation:
        axes.set(xlabel="share of classical agents $f_c$", xlim=(-0.02, 1.02))
    return figure


def replicate(scale, data, controls):
    settled = PLANS[scale][0] >= SETTLED

    def at_mixes(name, values):
        return {f"{name} at f_c = {f_c}": Estimate.mean(values.sel(f_c=f_c)) for f_c in MIXES}

    waste = {f_c: Estimate.mean(data.waste.sel(f_c=f_c)) for f_c in data.f_c.values.tolist()}
    best_alone = min(waste[0], waste[1], key=lambda estimate: estimate.value)
    saved = {f"saved at f_c = {f_c}": best_alone - waste[f_c] for f_c in MIXES}
    lower = Claim.each("A mix wastes less than either kind alone", saved, low=0, settled=settled)
    wastes = {f"waste at f_c = {f_c:g}": value for f_c, value in waste.items()}
    claims = [
        lower._replace(measured=saved | wastes),
        Claim.each(
            "Each kind's own fluctuation is over ten times the waste of the whole",
            at_mixes("ratio", data.fluctuation.min("cohort") / data.waste),
            low=10,
            settled=settled,
        ),
        Claim.each(
            "The two kinds' attendances are correlated by less than -0.9",
            at_mixes("correlation", data.correlation),
            high=-0.9,
            settled=settled,
        ),
        Claim.each(
            "These mixes have settled: waste is within 5% of that in the window before",
            at_mixes("drift", data.drift),
            low=-0.05,
            high=0.05,
        ),
    ]
    for control in CONTROLS:
        alone, mixed = (Estimate.mean(controls.waste.sel(control=control, f_c=f)) for f in (0, 0.4))
        values = {f"{control}, f_c = 0": alone, f"{control}, f_c = 0.4": mixed}
        verdict = (mixed - alone).below(0).given(settled)
        claims.append(Claim(f"With {control} a share of 0.4 still wastes less", verdict, values))
    return Report(draw(data, controls), claims)


if __name__ == "__main__":
    main(__spec__.name)
