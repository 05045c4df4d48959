"""Arthur's bar: 100 people forecast the attendance, and go if they expect at most 60."""

import math

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import Forecasters
from minority_env import plots

N, CAPACITY, USUAL = 100, 60, 10
INDEPENDENT = math.sqrt(CAPACITY * (1 - CAPACITY / N))  # if each went with a chance of 0.6
COUNTS = 2, 3, 5, 7, 10, 14, 20
PLANS = {
    "tiny": ((2, 10, 20), 50),
    "quick": (COUNTS, 200),
    "standard": (COUNTS, 400),
    "paper": (COUNTS, 5000),
}


def bar(predictors, seed):
    return mg.Simulation(Forecasters(N, predictors), capacity=CAPACITY, seed=seed)


def experiment(predictors, seed):
    sim = bar(predictors, seed)
    sim.run(200)
    stats = sim.run(1000)
    return {"attendance": stats.mean_attendance, "deviation": math.sqrt(N * stats.variance)}


def ensembles(scale):
    counts, runs = PLANS[scale]
    return [Ensemble("arthur", experiment, {"predictors": counts}, runs)]


def replicate(scale, data):
    figure, (weeks, means, deviations) = plots.panels(1, 3, size=(3.5, 3))
    first = bar(USUAL, data.seed.sel(predictors=USUAL, run=0).item())
    weeks.plot(first.record(100, actions=False).attendance, linewidth=1)
    weeks.set(xlabel="round", ylabel=f"attendance, {USUAL} predictors", ylim=(0, N))
    plots.band(means, data.attendance)
    means.set(xlabel="predictors", ylabel="mean attendance")
    for axes in weeks, means:
        plots.benchmark(axes, CAPACITY, "capacity")
    plots.band(deviations, data.deviation)
    plots.benchmark(deviations, INDEPENDENT, "independent choices").set_linestyle(":")
    deviations.set(xlabel="predictors", ylabel="standard deviation of attendance")
    plots.legend(means, loc="upper right")
    plots.legend(deviations, loc="upper left")

    def at(name, *counts):
        return {
            f"{name}, {k} predictors": Estimate.mean(data[name].sel(predictors=k)) for k in counts
        }

    claims = [
        Claim.each(
            "The mean attendance is within 5 of the capacity",
            at("attendance", 2, USUAL, 20),
            low=CAPACITY - 5,
            high=CAPACITY + 5,
        ),
        Claim.each(
            f"It swings more than independent choices would ({INDEPENDENT:.1f})",
            at("deviation", USUAL, 20),
            low=INDEPENDENT,
        ),
        Claim.each("With two predictors it swings less", at("deviation", 2), high=INDEPENDENT),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
