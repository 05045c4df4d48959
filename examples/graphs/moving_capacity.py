"""Agents who each watch two others follow a moving capacity, and those who watch more do not."""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_agents import Classical
from minority_env import plots

N, PERIOD, ROUNDS, SWING = 501, 1000, 2000, 0.15
# The numbers of agents watched, and the runs.
PLANS = {
    "tiny": ([1, 2, 3, 5], 10),
    "quick": (range(1, 7), 20),
    "standard": (range(1, 7), 40),
    "paper": (range(1, 11), 1000),
}
SWINGS = {"fixed": 0, "moving": SWING}  # of the capacity, as a share of N


def play(watched, swing, seed):
    """The attendance after the burn-in, and the capacity before it was rounded down."""
    capacity = N * (0.5 + swing * np.sin(2 * np.pi * np.arange(PERIOD) / PERIOD))
    sim = mg.Simulation(
        Classical(N),
        watch=mg.Graph.random(N, watched, seed, directed=True),
        capacity=mg.Schedule(capacity.astype(int)),
        seed=seed,
    )
    sim.run(ROUNDS)
    return sim.record(ROUNDS, actions=False).attendance, np.resize(capacity, ROUNDS)


def experiment(watched, swing, seed):
    attendance, capacity = play(watched, swing, seed)
    return {"miss": 4 * np.mean((attendance - capacity) ** 2) / N}


def coin_miss(swing):
    return 1 + 2 * N * swing**2


def ensembles(scale):
    watched, runs = PLANS[scale]
    grid = {"watched": list(watched), "swing": list(SWINGS.values())}
    return [Ensemble("moving-capacity", experiment, grid, runs)]


def replicate(scale, data):
    figure, (rounds, misses) = plots.panels(1, 2, size=(4.6, 3.2))
    for watched, color in {5: plots.ORANGE, 2: plots.GREEN}.items():
        seed = data.seed.sel(watched=watched, swing=SWING, run=0).item()
        attendance, capacity = play(watched, SWING, seed)
        rounds.plot(attendance, color=color, linewidth=0.5, label=f"watching {watched}")
    rounds.plot(capacity, color=plots.BLACK, label="capacity")
    rounds.set(xlabel="round", ylabel=f"attendance, of {N}", ylim=(150, 375))
    plots.legend(rounds, loc="upper center", ncols=3)
    for (label, swing), color in zip(SWINGS.items(), plots.COLORS, strict=False):
        plots.band(misses, data.miss.sel(swing=swing), color=color, label=f"{label} capacity")
        plots.benchmark(misses, coin_miss(swing), None).set_color(color)
    misses.set(xlabel="agents watched", ylabel=r"$4\langle(n - C)^2\rangle / N$", yscale="log")
    plots.legend(misses, loc="lower right")

    moving = {k: Estimate.mean(data.miss.sel(swing=SWING, watched=k)) for k in data.watched.values}
    least = all_of(*((moving[2] - miss).below(0) for k, miss in moving.items() if k != 2))
    claims = [
        Claim(
            "Watching two misses least, and under a tenth as much as coin flipping",
            all_of(least, moving[2].below(coin_miss(SWING) / 10)),
            {f"watching {k}": miss for k, miss in moving.items()},
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
