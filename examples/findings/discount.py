"""What the synergy needs at a share of 0.4: which learners calm classical agents, and why.

The control is a cohort with one table each, who are frozen from the start.
"""

from functools import partial

import minority_agents as ma
import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_env import plots

N, MIXED_IN = 301, 120
# How many classical agents join the learners, and how many tables each holds.
CROWDS = {
    "alone": (0, 2),
    "with classical agents": (MIXED_IN, 2),
    "with one-table agents": (MIXED_IN, 1),
}
GAMMAS = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.9]
OTHERS = {  # each has a table for every state, as Q-learners do
    "Exp3": partial(ma.Exp3, per_state=True),
    "Roth-Erev": partial(ma.RothErev, forgetting=0.01, per_state=True),
    "softmax Q, no discount": partial(ma.QLearning, gamma=0, temperature=0.1),
    "softmax Q, gamma 0.9": partial(ma.QLearning, temperature=0.1),
}
# The discounts, the rounds, of which the last tenth are measured, and the runs.
PLANS = {
    "tiny": ([0, 0.9], 300_000, 4),
    "quick": (GAMMAS, 1_000_000, 4),
    "standard": (GAMMAS, 10_000_000, 6),
    "paper": (GAMMAS, 100_000_000, 50),
}


def play(learner, crowd, rounds, seed):
    classical = ma.Classical(*CROWDS[crowd])
    sim = mg.Simulation([classical, learner(N - classical.n)], seed=seed)
    sim.run(rounds - rounds // 10)
    stats = sim.run(rounds // 10)
    after_000, after_111 = stats.win_probability[[0, -1]]
    return {"volatility": stats.volatility, "streak_bias": (after_000 - after_111) / 2}


def q_learning(gamma, crowd, rounds, seed):
    return play(partial(ma.QLearning, gamma=gamma), crowd, rounds, seed)


def other(learner, crowd, rounds, seed):
    return play(OTHERS[learner], crowd, rounds, seed)


def ensembles(scale):
    gammas, rounds, runs = PLANS[scale]
    crowds, settings = {"crowd": list(CROWDS)}, {"rounds": rounds}
    return [
        Ensemble("discount", q_learning, {"gamma": gammas} | crowds, runs, settings=settings),
        Ensemble("learners", other, {"learner": list(OTHERS)} | crowds, runs, settings=settings),
    ]


def judge(name, data):
    values = {f"{name}, {c}": Estimate.mean(data.volatility.sel(crowd=c)) for c in CROWDS}
    alone, mixed, _ = values.values()
    bias = {f"{name}, streak bias": Estimate.mean(data.streak_bias.sel(crowd="alone"))}
    return Claim(f"Classical agents calm them ({name})", (mixed - alone).below(0), values | bias)


def replicate(scale, by_gamma, others):
    claims = [judge(f"gamma {g:g}", by_gamma.sel(gamma=g)) for g in by_gamma.gamma.values]
    claims += [judge(name, others.sel(learner=name)) for name in OTHERS]

    figure, (discount, bias, learners) = plots.panels(1, 3, size=(3.9, 3.5))
    for crowd, color in zip(CROWDS, plots.COLORS, strict=False):
        plots.band(discount, by_gamma.volatility.sel(crowd=crowd), color=color, label=crowd)
        runs = others.volatility.sel(crowd=crowd).transpose("learner", "run")
        learners.plot(
            [name.replace(", ", ",\n") for name in OTHERS], runs, "o", color=color, alpha=0.5
        )
    plots.band(bias, by_gamma.streak_bias.sel(crowd="alone"))
    plots.benchmark(bias, 0, None)
    for axes in discount, bias:
        axes.set_xscale("symlog", linthresh=GAMMAS[1], linscale=0.5)
        axes.set(xlabel=r"discount $\gamma$", xlim=(-2e-4, 1.3))
    for axes in discount, learners:
        plots.benchmark(axes)
        axes.set(ylabel=r"volatility $\psi$", yscale="log", ylim=(4e-4, 1))
    bias.set(ylabel="P(a streak of 3 ends) - 1/2, alone")
    learners.margins(x=0.15)
    learners.tick_params("x", labelsize=8)
    plots.legend(discount, loc="lower left")
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
