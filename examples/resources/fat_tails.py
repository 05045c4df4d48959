"""Many speculators with a small threshold give fat tails and clustered volatility."""

import math

import numpy as np

from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from examples.resources.grand_canonical import market
from minority_env import plots

MEMORY, THRESHOLD, BURN_IN, ROUNDS = 4, 0.01, 20_000, 50_000
RUNS = {"tiny": 8, "quick": 20, "standard": 60, "paper": 1000}
MARKETS = {
    "few speculators": (16, 32),
    "many speculators": (16, 1001),
    "many of both": (1200, 1001),
}
"""The producers and the speculators."""
LAGS = np.array([1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500])
SIZES = np.geomspace(0.5, 32, 25)  # of |A|, in standard deviations


def excess_demand(traders, seed):
    """A in each round after the burn-in."""
    sim = market(*MARKETS[traders], THRESHOLD, MEMORY, seed)
    sim.run(BURN_IN)
    return sim.record(ROUNDS, actions=False).attendance @ [-1.0, 1.0]


def experiment(traders, seed):
    size = abs(excess_demand(traders, seed))
    square, swing = np.mean(size**2), size - size.mean()
    products = [np.mean(swing[lag:] * swing[:-lag]) for lag in LAGS]
    return {
        "log_kurtosis": np.log10(np.mean(size**4) / square**2),
        "autocorrelation": ("lag", products / swing.var()),
        "beyond": ("multiple", np.mean(size[:, None] > SIZES * np.sqrt(square), axis=0)),
    }


def ensembles(scale):
    return [Ensemble("fat-tails", experiment, {"traders": list(MARKETS)}, RUNS[scale])]


def draw(data):
    figure, (series, tails, memory) = plots.panels(1, 3, size=(3.9, 3.3))
    series.plot(excess_demand("many speculators", seed=0), color=plots.RED, linewidth=0.4)
    series.set(xlabel="round after the burn-in", ylabel="excess demand $A$")
    for traders, color in zip(MARKETS, plots.COLORS, strict=False):
        runs = data.sel(traders=traders)
        tail = runs.beyond.mean("run")
        tails.plot(SIZES, tail.where(tail > 0), color=color, label=traders)
        plots.band(memory, runs.autocorrelation, color=color, label=traders)
    gaussian = [math.erfc(size / math.sqrt(2)) for size in SIZES]
    tails.plot(SIZES, gaussian, "--", color=plots.GREY, linewidth=1, label="Gaussian")
    tails.set(xscale="log", yscale="log", ylim=(1e-7, 1))
    tails.set(xlabel=r"$x$", ylabel=r"share of rounds with $|A| > x\sigma$")
    memory.set(xscale="log", xlabel="lag", ylabel="autocorrelation of $|A|$")
    plots.legend(tails, loc="lower left")
    return figure


def replicate(scale, data):
    data = data.assign_coords(lag=LAGS)
    kurtosis = {each: Estimate.mean(data.log_kurtosis.sel(traders=each)) for each in MARKETS}
    lasting = data.autocorrelation.sel(lag=10)
    clustering = {each: Estimate.mean(lasting.sel(traders=each)) for each in MARKETS}
    few, *crowded = MARKETS
    claims = [
        Claim(
            "Tails are fatter than a Gaussian's (log10 kurtosis 0.48) only with many speculators",
            all_of(kurtosis[few].below(0.55), *(kurtosis[each].above(0.55) for each in crowded)),
            {f"log10 kurtosis, {traders}": value for traders, value in kurtosis.items()},
        ),
        Claim(
            "Only then does |A| stay correlated over ten rounds, by more than 0.05",
            all_of(clustering[few].below(0.05), *(clustering[x].above(0.05) for x in crowded)),
            {f"lag 10, {traders}": value for traders, value in clustering.items()},
        ),
    ]
    return Report(draw(data), claims)


if __name__ == "__main__":
    main(__spec__.name)
