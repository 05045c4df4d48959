"""A tournament: each learner alone, and ten of each among 91 of every other."""

import functools

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_env import plots

INVADERS, CROWD = 10, 91
BURN_IN, ROUNDS = 3000, 2000
COMPILED = [
    "coin-flip",
    "classical",
    "q-learning",
    "roth-erev",
    "exp3",
    "hedge",
    "regret-matching",
    "win-stay-lose-shift",
    "evolving",
    "forecasters",
]
DEEP = "independent-dqn"
# The runs of a pair of compiled learners, and of a pair with networks, which need PyTorch.
PLANS = {"tiny": (4, 0), "quick": (20, 0), "standard": (50, 3), "paper": (1000, 100)}

learner = functools.cache(mg.policy_class)  # looking one up takes longer than a run


def experiment(invader, crowd, seed):
    teams = [learner(invader)(INVADERS), learner(crowd)(CROWD)]
    sim = mg.Simulation(teams, seed=seed)
    sim.run(BURN_IN)
    stats = sim.run(ROUNDS)
    return {"waste": stats.waste, "advantage": stats.cohort_reward[0] - stats.cohort_reward[1]}


def ensembles(scale):
    return [
        Ensemble(
            "tournament",
            experiment,
            {"invader": names, "crowd": names},
            runs,
            cost=lambda invader, crowd: 500 if DEEP in (invader, crowd) else 1,
        )
        for names, runs in zip((COMPILED, [*COMPILED, DEEP]), PLANS[scale], strict=True)
        if runs
    ]


def replicate(scale, compiled, everyone=None):
    data = compiled if everyone is None else compiled.combine_first(everyone)
    alone = {
        name: Estimate.mean(data.waste.sel(invader=name, crowd=name))
        for name in data.crowd.values.tolist()
    }
    names = sorted(alone, key=lambda name: alone[name].value)
    advantage = {
        (invader, crowd): Estimate.mean(data.advantage.sel(invader=invader, crowd=crowd))
        for invader in names
        for crowd in names
    }
    return Report(draw(names, alone, advantage), judge(names, alone, advantage))


def draw(names, alone, advantage):
    figure, (above, table) = plots.panels(2, 1, size=(9, 4), sharex=True, height_ratios=(1, 2.6))
    value, low, high = np.transpose([(e.value, e.low, e.high) for e in map(alone.get, names)])
    above.errorbar(range(len(names)), value, (value - low, high - value), fmt="o", color="black")
    plots.benchmark(above)
    plots.benchmark(above, 0.25 / (INVADERS + CROWD), "the best possible").set_linestyle(":")
    above.set(yscale="log", ylabel="waste, alone")
    plots.legend(above, loc="upper left")

    means = [[advantage[invader, crowd].value for crowd in names] for invader in names]
    image = table.imshow(means, cmap="RdBu", vmin=-0.5, vmax=0.5, aspect="auto")
    for (row, column), mean in np.ndenumerate(means):
        cell = advantage[names[row], names[column]]
        table.text(
            column,
            row,
            f"{mean:+.3f}\n±{cell.high - mean:.3f}",
            ha="center",
            va="center",
            size=8,
            color="white" if abs(mean) > 0.3 else "black",
            weight="bold" if cell.low * cell.high > 0 else "normal",
        )
    table.set_xticks(range(len(names)), names, rotation=30, ha="right")
    table.set_yticks(range(len(names)), names)
    table.set(xlabel=f"crowd of {CROWD}", ylabel=f"{INVADERS} invaders")
    figure.colorbar(image, label="invaders' reward a round, less the crowd's", extend="both")
    return figure


def judge(names, alone, advantage):
    herding = "classical", "hedge", "forecasters"
    calm = [name for name in names if name not in (*herding, "coin-flip")]
    return [
        Claim.each(
            "Alone, these learners waste less than coin flippers (0.25)",
            {f"waste of {name}": alone[name] for name in calm},
            high=0.25,
        ),
        Claim.each(
            "These herd, and waste more",
            {f"waste of {name}": alone[name] for name in herding},
            low=0.25,
        ),
        Claim.each(
            "Coin flippers do better than a crowd that herds",
            {f"coin-flip among {name}": advantage["coin-flip", name] for name in herding},
            low=0,
        ),
    ]


if __name__ == "__main__":
    main(__spec__.name)
