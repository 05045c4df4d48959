"""The phase diagram: predictability, waste and frozen fraction against alpha = 2^m / N."""

import numpy as np

from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from examples.variants.steady_state import LABELS, exact, measure, textbook_game
from minority_agents import Classical
from minority_env import plots, theory

# The sizes, the largest alpha, the runs, and the visits to each state in burn-in and in measuring.
PLANS = {
    "tiny": ((65, 129), 2, 8, 200),
    "quick": ((65, 101, 161, 257), 8, 12, 300),
    "standard": ((65, 101, 161, 257, 513), 8, 16, 500),
    "paper": ((65, 101, 161, 257, 513), 16, 128, 2000),
}


def experiment(n, memory, visits, seed):
    sim = textbook_game(Classical(n), memory, seed)
    sim.run(visits * sim.game.states)
    return measure(sim, visits * sim.game.states)


def cost(n, memory):
    return n * 2**memory


def ensembles(scale):
    sizes, largest, runs, visits = PLANS[scale]
    memories = {n: [m for m in range(3, 16) if 0.03 < 2**m / n < largest] for n in sizes}
    grids = {n: {"n": [n], "memory": memories[n]} for n in sizes}
    return [
        Ensemble(f"phases-{n}", experiment, grids[n], runs, cost=cost, settings={"visits": visits})
        for n in sizes
    ]


def by_alpha(data):
    data = data.squeeze()
    return data.assign_coords(alpha=2**data.memory / data.n).swap_dims(memory="alpha")


def replicate(scale, *data):
    games = {each.n.item(): by_alpha(each) for each in data}
    critical = theory.critical_alpha()
    alpha = np.geomspace(critical, PLANS[scale][1], 200)
    figure, panels = plots.panels(1, 3, size=(3.9, 3.4))
    for axes, (name, label) in zip(panels, LABELS.items(), strict=True):
        for n, game in games.items():
            plots.band(axes, game[name], label=f"N = {n}", linewidth=0.5)
        axes.plot(
            alpha, exact(alpha)[name], color=plots.BLACK, linewidth=1.2, label="replica solution"
        )
        axes.axvline(critical, color=plots.GREY, linestyle=":", label=r"$\alpha_c$")
        axes.set(xscale="log", xlabel=r"$\alpha = 2^m/N$", ylabel=label)
    plots.benchmark(panels[1])
    panels[1].annotate("coin flipping", (1, 0.27), color=plots.GREY, fontsize=8)
    panels[1].set(yscale="log")
    plots.legend(panels[0], loc="upper left")
    return Report(figure, judge(games))


def judge(games):
    largest = games[max(games)]
    above = largest.sel(alpha=slice(0.45, None))
    solution = exact(above.alpha)
    ratios = {
        f"{name} / theory": Estimate.mean(above[name].mean("alpha") / solution[name].mean())
        for name in LABELS
    }
    # Sizes 2^j + 1 meet at nearly the same alphas.
    small, large = games[min(games)].waste, largest.waste
    gaps = np.log(small / large.sel(alpha=small.alpha, method="nearest").values)
    collapse = Estimate.mean(gaps)
    below = largest.sel(alpha=slice(None, 0.2))
    explained = Estimate.mean(below.predictability / below.waste)
    herding = Estimate.mean(below.waste.isel(alpha=0))
    dip = {
        f"waste at alpha = {alpha}": Estimate.mean(large.sel(alpha=alpha, method="nearest"))
        for alpha in (0.25, 0.5, 1)
    }
    left, lowest, right = dip.values()
    return [
        Claim.each(
            f"From alpha = 0.5 up, N = {max(games)} meets the replica solution within 10%",
            ratios,
            low=0.9,
            high=1.1,
        ),
        Claim(
            f"N = {min(games)} and {max(games)} share one waste curve, within 10% on average",
            collapse.near(0, 0.1),
            {"mean log ratio": collapse},
        ),
        Claim(
            "Well below alpha_c nothing is predictable, and herds do worse than coin flipping",
            all_of(explained.near(0, 0.01), herding.above(0.25)),
            {"predictability / waste": explained, "waste at the least alpha": herding},
        ),
        Claim(
            f"The waste is least near alpha_c = {theory.critical_alpha():.4f}",
            all_of((left - lowest).above(0), (right - lowest).above(0)),
            dip,
        ),
    ]


if __name__ == "__main__":
    main(__spec__.name)
