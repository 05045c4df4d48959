"""Fig. 1: the variance against diversity, with the scaling law, kinetic sampling and waiting."""

import math

import numpy as np

import minority_env as mg
from examples.diversity.games import game
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_env import plots, theory

SIZES = 127, 511, 2047, 8191, 32767
PAPER = SIZES, 1, 1024  # the sizes, the step between exponents, and the samples
PLANS = {"tiny": ((127, 2047), 4, 64), "quick": (SIZES, 2, 384), "standard": PAPER, "paper": PAPER}
BATCHES = 16  # of the Monte Carlo, which takes twice the samples of the game in all


def attractor(n, draws, seed):
    return mg.find_attractor(game(n, draws, seed), actions=False)


def many_waits(n, draws, samples, seed):
    return {"variance": theory.many_waits_variance(n, draws / n, samples=samples, seed=seed).mean}


def cost(n, draws):
    return (2000 + n) * (1000 + 3.5 * math.sqrt(draws / n))


def ensembles(scale):
    """For each size, the game and the Monte Carlo at R = 2 ** e - 1, up to a diversity of 1e6."""
    sizes, step, samples = PLANS[scale]
    needed = []
    for n in sizes:
        exponents = sorted({1, *range(n.bit_length() + 20, 0, -step)})
        grid = {"n": [n], "draws": [2**exponent - 1 for exponent in exponents]}
        batch = {"samples": 2 * samples // BATCHES}
        needed.append(Ensemble(f"attractors-{n}", attractor, grid, samples, cost=cost))
        needed.append(
            Ensemble(f"many-waits-{n}", many_waits, grid, BATCHES, cost=cost, settings=batch)
        )
    return needed


def by_diversity(data):
    data = data.squeeze()
    return data.assign_coords(diversity=data.draws / data.n).swap_dims(draws="diversity")


def replicate(scale, *data):
    games = {data.n.item(): by_diversity(data) for data in data[::2]}
    waits = {data.n.item(): by_diversity(data).variance for data in data[1::2]}
    return Report(draw(games, waits), judge(games, waits))


def draw(games, waits):
    figure, (whole, diverse) = plots.panels(1, 2, size=(4.8, 4.0))
    for (n, data), color, marker in zip(games.items(), plots.COLORS, "os^Dv", strict=False):
        rho, (mean, error) = data.diversity.values, plots.mean_and_error(data.variance)
        symbols = {"fmt": marker, "color": color, "markersize": 3.5, "markerfacecolor": "none"}
        line = {"color": color, "linewidth": 1}
        whole.errorbar(rho, mean, error, label=f"N = {n:,}", **symbols)
        substitute = waits[n].mean("run")
        whole.plot(rho, substitute, **line)
        if n <= 2047:
            far = rho > 30
            diverse.errorbar(rho[far], mean[far], error[far], **symbols)
            diverse.plot(rho[far], substitute[far], **line)
            smooth = np.geomspace(rho[far][0], rho[-1])
            diverse.plot(smooth, theory.kinetic_variance(n, smooth), "--", **line)
            diverse.plot(smooth, theory.one_wait_variance(n, smooth), "-.", **line)
            diverse.plot(2 * rho[-1], 0.43 / n, "<", color=color, markersize=5)
    key, rho = {"color": plots.BLACK, "linewidth": 1}, np.geomspace(3e-5, 1e4)
    whole.plot(rho, theory.scaling_variance(rho), ":", label=r"$f(\rho)/2\pi\rho$", **key)
    diverse.plot([], [], "--", label="kinetic sampling (Eq. 8)", **key)
    diverse.plot([], [], "-.", label="one wait", **key)
    diverse.plot([], [], "<", label="0.43/N (Wong et al.)", markersize=5, **key)
    for axes in whole, diverse:
        axes.plot([], [], label="many waits (Monte Carlo substitute)", **key)
        axes.set(xscale="log", yscale="log", xlabel=r"diversity $\rho$", ylabel=r"$\sigma^2/N$")
        plots.legend(axes, loc="upper right")
    return figure


def ratio(data, curve, low, high):
    """The game's variance over a theory's, from all samples with a diversity in this range."""
    return Estimate.mean((data.variance / curve).sel(diversity=slice(low, high)))


def ratio_of_means(data, monte_carlo):
    """The same at each diversity, against a theory that has a standard error of its own."""
    (mean, error), (theirs, their_error) = map(plots.mean_and_error, (data.variance, monte_carlo))
    return mean / theirs, mean / theirs * np.hypot(error / mean, their_error / theirs)


def judge(games, waits):
    scaling, kinetic, beyond, limit, waiting = {}, {}, {}, {}, {}
    for n, data in games.items():
        rho = data.diversity
        law = rho.copy(data=theory.scaling_variance(rho))
        equation_8 = rho.copy(data=theory.kinetic_variance(n, rho))
        one_wait = rho.copy(data=theory.one_wait_variance(n, rho))
        scaling[f"game / scaling law, N = {n}"] = ratio(data, law, 0.2, 2.1)
        kinetic[f"game / Eq. 8, N = {n}"] = ratio(data, equation_8, n / 10, 1.1 * n)
        if n <= 2047:
            beyond[f"game / one wait, N = {n}"] = ratio(data, one_wait, 1e5, None)
            limit[f"N x variance, N = {n}"] = ratio(data, 1 / n, 5e5, None)
            ratios, errors = ratio_of_means(data.sel(diversity=slice(2 * n, None)), waits[n])
            pooled = Estimate.normal(ratios.mean(), np.linalg.norm(errors) / len(errors))
            waiting[f"game / many waits, N = {n}"] = pooled
    largest = max(games)
    reach = games[largest].sel(diversity=slice(30 / largest, None))
    ratios, errors = ratio_of_means(reach, waits[largest])
    fits = sorted(map(Estimate.normal, ratios, errors), key=lambda fit: abs(fit.value - 1))
    periods = np.concatenate([data.period.values.ravel() for data in games.values()])
    fours = Estimate.share(periods == 4)
    return [
        Claim.each(
            "Near rho = 1 (0.25 to 2) the variance follows the scaling law within 10%, for every N",
            scaling,
            low=0.9,
            high=1.1,
        ),
        Claim.each(
            "Near rho = N (N/8 to N) it follows kinetic sampling within 10%",
            kinetic,
            low=0.9,
            high=1.1,
        ),
        Claim.each("Above rho = 1e5 it exceeds the one-wait curve, and so Eq. 8", beyond, low=1),
        Claim.each(
            "Above rho = 2 N it follows many waits (our substitute for that theory) within 5%",
            waiting,
            low=0.95,
            high=1.05,
        ),
        Claim(
            "It approaches 0.43/N (within 0.02/N at N = 127, which is the nearest to its limit)",
            limit["N x variance, N = 127"].near(0.43, 0.02),
            limit,
        ),
        Claim(
            f"Theory (many waits) holds over nine decades of rho: within 20% at N = {largest}",
            all_of(*(fit.near(1, 0.2) for fit in fits)).given(largest == SIZES[-1]),
            {
                "decades of rho, from R = 31": math.log10(reach.diversity[-1] / reach.diversity[0]),
                "game / many waits, at its worst": fits[-1],
            },
        ),
        Claim(
            "The attractor has period 4 (in over 98% of samples)",
            fours.above(0.98),
            {
                "share of period 4": fours,
                "samples": len(periods),
                "samples left out for want of a cycle": np.isnan(periods).sum(),
            },
        ),
    ]


if __name__ == "__main__":
    main(__spec__.name)
