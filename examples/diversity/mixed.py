"""Beyond both papers: does diversity move or remove the mixed population's transition?

The population is that of Zhang et al. (arXiv:2509.11161), with biases for its classical cohort.
"""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_agents import DiverseBias, mixed_population
from minority_env import analysis, plots

N, FULL_BURN_IN = 301, 20_000_000
DIVERSITIES = [0, 0.1, 1, 100, 1_000_000]  # 0 stands for plain classical agents
BEFORE, AFTER = 0.7, 0.9  # values of f_c on the two sides of the transition
THRESHOLD = 0.01  # about the volatility of Q-learners alone, and three times the best mix's
COARSE = [0.6, BEFORE, 0.725, 0.75, 0.775, 0.8, 0.85, AFTER, 1.0]
# The values of f_c, the runs, and the burn-in. A tenth as many rounds are then measured.
PLANS = {
    "tiny": ([0.6, BEFORE, AFTER, 1.0], 3, 200_000),
    "quick": (COARSE, 6, 1_500_000),
    "standard": (COARSE, 10, FULL_BURN_IN),
    "paper": (sorted({*COARSE, *(np.arange(50, 100, 2) / 100)}), 100, FULL_BURN_IN),
}


def experiment(diversity, f_c, burn_in, seed):
    classical, learners = mixed_population(N, f_c)
    if diversity:
        classical = DiverseBias(classical.n, diversity=diversity)
    sim = mg.Simulation([classical, learners], seed=seed)
    sim.run(burn_in)
    return {"volatility": sim.run(burn_in // 10).volatility}


def ensembles(scale):
    shares, runs, burn_in = PLANS[scale]
    grid = {"diversity": DIVERSITIES, "f_c": shares}
    return [Ensemble("mixed", experiment, grid, runs, settings={"burn_in": burn_in})]


def jump(volatility):
    """How many times larger the volatility is after the transition, as a geometric mean."""
    before, after = (Estimate.mean(np.log(volatility.sel(f_c=f_c))) for f_c in (BEFORE, AFTER))
    logarithm = after - before
    return Estimate(*np.exp([logarithm.value, logarithm.low, logarithm.high]))


def transition(volatility):
    return Estimate(*analysis.transition_point(volatility.f_c, volatility, THRESHOLD))


def replicate(scale, data):
    curves = {rho: data.volatility.sel(diversity=rho) for rho in DIVERSITIES}
    figure, (axes,) = plots.panels(size=(5.6, 4.0))
    for rho, curve in curves.items():
        plots.band(axes, curve, label=rf"$\rho$ = {rho:,}" if rho else "no diversity")
    plots.benchmark(axes)
    axes.set(xlabel="share of classical agents $f_c$", ylabel=r"volatility $\psi$", yscale="log")
    plots.legend(axes, loc="upper left")

    settled = PLANS[scale][2] == FULL_BURN_IN
    points = {rho: transition(curves[rho]) for rho in DIVERSITIES[:3]}
    jumps = {rho: jump(curve) for rho, curve in curves.items()}
    extreme = DIVERSITIES[-1]
    highest = max(map(Estimate.mean, curves[extreme]), key=lambda level: level.high)
    shifts = [points[rho] - points[0] for rho in points if rho]
    claims = [
        Claim(
            "Up to rho = 1 the transition stays where it is, within 0.03",
            all_of(*(shift.near(0, 0.03) for shift in shifts)).given(settled),
            {f"transition, rho = {rho:g}": point for rho, point in points.items()},
        ),
        Claim(
            f"Diversity shrinks the jump from f_c = {BEFORE} to {AFTER}: tenfold by rho = 1",
            jumps[1].below(jumps[0].low / 10).given(settled),
            {f"jump, rho = {rho:g}": each for rho, each in jumps.items()},
        ),
        Claim(
            f"At rho = {extreme:g} it is gone: no jump of 20%, and no volatility above {THRESHOLD}",
            all_of(jumps[extreme].near(1, 0.2), highest.below(THRESHOLD)).given(settled),
            {"highest volatility": highest},
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
