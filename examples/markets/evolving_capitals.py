"""Speculators who stake a share of their wealth remove predictability, and fatten the tails."""

import numpy as np

import minority_agents as ma
import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_env import analysis, plots, theory

SHARE = 0.1  # of its wealth, which a speculator stakes
SURVIVOR = 0.001  # A speculator whose stake ends above this has survived.
CAPITALS_STATES = 64
TAILS_STATES = 32
ROUNDS = 50_000

# Each scale has the speculators per state and the runs: for the capitals, and then for the tails.
PLANS = {
    "tiny": (([1.0], 30), ([2], 8)),
    "quick": (([0.25, 0.5, 1.0, 1.5, 2.0, 2.5], 100), ([0.5, 1, 2, 4, 8], 20)),
    "standard": (([0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5], 200), ([0.5, 1, 2, 4, 8], 40)),
    "paper": ((list(np.arange(1, 25) / 8), 2000), ([0.5, 1, 1.5, 2, 3, 4, 6, 8], 400)),
}
# The first control stakes what a speculator with wealth starts with. The second matches a producer.
FIXED_STAKES = {"fixed at 0.1": SHARE, "fixed at 1": 1.0}
STAKES = "wealth", *FIXED_STAKES
GAUSSIAN = np.log10(3)
FAT = 0.55  # A log10 kurtosis above this counts as fat tails.


def market(speculators, states, seed, **rules):
    """Return a market of these speculators, and of a producer for each state who stakes 1."""
    return mg.Simulation(
        [ma.Classical(states, strategies=1), speculators],
        market=mg.Market(),
        payoff="linear",
        history="random",
        states=states,
        seed=seed,
        **rules,
    )


def in_producers_units(predictability, n_s):
    """Return H / N_p, which is 1 without speculators."""
    return 4 * (n_s + 1) * predictability


def capitals(n_s, seed):
    speculators = ma.Classical(round(n_s * CAPITALS_STATES), strategies=1)
    sim = market(ma.WithWealth(speculators, SHARE), CAPITALS_STATES, seed)
    sim.run(2 * ROUNDS)
    stats = sim.run(ROUNDS)
    return {
        "predictability": in_producers_units(stats.predictability, n_s),
        "survivors": np.mean(SHARE * sim.cohorts[1].wealth > SURVIVOR),
    }


def trace_after_burn_in(n_s, stakes, seed):
    """Record a market whose speculators have two tables, and stay out while both lose."""
    speculators = ma.Speculators(round(n_s * TAILS_STATES), strategies=2)
    if stakes == "wealth":
        speculators = ma.WithWealth(speculators, SHARE)
    else:
        speculators = ma.WithStakes(speculators, FIXED_STAKES[stakes])
    sim = market(speculators, TAILS_STATES, seed, abstain=True)
    sim.run(ROUNDS)
    return sim.record(ROUNDS, actions=False)


def tails(n_s, stakes, seed):
    trace = trace_after_burn_in(n_s, stakes, seed)
    facts = analysis.stylized_facts(trace, lags=[10])
    earlier, later = np.split(trace.returns, 2)
    return {
        "log_kurtosis": np.log10(facts.kurtosis),
        "clustering": facts.size_autocorrelation.item(),
        "calming": later.std() / earlier.std(),
    }


def ensembles(scale):
    (sizes, runs), (tail_sizes, tail_runs) = PLANS[scale]
    return [
        Ensemble("capitals", capitals, {"n_s": sizes}, runs),
        Ensemble("tails", tails, {"n_s": tail_sizes, "stakes": list(STAKES)}, tail_runs),
    ]


def draw_capitals(axes, data):
    sizes = np.linspace(0.01, 2, 50)
    solution = theory.evolving_capitals_solution(sizes)
    curves = {
        "predictability": ("$H/N_p$", in_producers_units(solution.predictability, sizes)),
        "survivors": ("share of speculators who survive", solution.surviving_fraction),
    }
    for (name, (label, curve)), color in zip(
        curves.items(), (plots.BLACK, plots.PURPLE), strict=True
    ):
        mean, error = plots.mean_and_error(data[name])
        axes.errorbar(data.n_s, mean, error, fmt="o", color=color, markersize=4, label=label)
        axes.plot(sizes, curve, color=color, linewidth=1)
    axes.plot([], [], color=plots.GREY, linewidth=1, label="closed form")
    axes.set(xlabel="speculators per state $n_s$", ylabel="steady state")
    plots.legend(axes, loc="upper right")


def draw(capitals_data, tails_data):
    figure, (steady, kurtosis, price, returns) = plots.panels(2, 2, size=(5, 3.3))
    draw_capitals(steady, capitals_data)
    colors = dict(zip(STAKES, plots.COLORS, strict=False))
    for stakes, color in colors.items():
        plots.band(kurtosis, tails_data.log_kurtosis.sel(stakes=stakes), color=color, label=stakes)
    plots.benchmark(kurtosis, GAUSSIAN, "Gaussian")
    kurtosis.set_xscale("log", base=2)
    kurtosis.set(xlabel="speculators per state $n_s$", ylabel=r"$\log_{10}$ kurtosis of returns")
    plots.legend(kurtosis, loc="upper left")
    for stakes in "wealth", "fixed at 0.1":
        trace = trace_after_burn_in(2, stakes, seed=0)
        # The two markets move on different scales, and each has a steady trend of its own.
        moves = (trace.returns - trace.returns.mean()) / trace.returns.std()
        price.plot(moves.cumsum(), color=colors[stakes], linewidth=0.7, label=stakes)
        returns.plot(moves, color=colors[stakes], linewidth=0.4)
    price.set(xlabel="round after the burn-in", ylabel=r"log price less its trend / $\sigma$")
    returns.set(xlabel="round after the burn-in", ylabel=r"return less its mean / $\sigma$")
    plots.legend(price, title="$n_s = 2$", title_fontsize=8)
    return figure


def capitals_claims(data):
    gaps, survivors = {}, {}
    for n_s in data.n_s.to_numpy():
        if n_s <= 1.5:  # Nearer the transition at 2, 64 states are too few for the closed form.
            runs = data.sel(n_s=n_s)
            exact = in_producers_units(theory.evolving_capitals_solution(n_s).predictability, n_s)
            gaps[f"H/N_p less theory at n_s = {n_s:g}"] = Estimate.mean(runs.predictability - exact)
            survivors[f"survivors at n_s = {n_s:g}"] = Estimate.mean(runs.survivors)
    return [
        Claim.each("Up to n_s = 1.5, H/N_p is 1 - n_s/2 within 0.06", gaps, low=-0.06, high=0.06),
        Claim.each(
            "There half the speculators survive, within 0.05", survivors, low=0.45, high=0.55
        ),
    ]


def tails_claims(data):
    def estimates(measure, stakes, sizes):
        runs = data[measure].sel(stakes=stakes)
        return {
            f"{measure}, {stakes}, n_s = {n_s:g}": Estimate.mean(runs.sel(n_s=n_s)) for n_s in sizes
        }

    sizes = data.n_s.to_numpy()
    crowded = sizes[sizes >= 2]
    return [
        Claim.each(
            f"From n_s = 2 to {sizes.max():g}, wealth gives fat tails (log10 kurtosis over {FAT})",
            estimates("log_kurtosis", "wealth", crowded),
            low=FAT,
        ),
        Claim.each(
            "The same speculators give none if their stakes stay at 0.1",
            estimates("log_kurtosis", "fixed at 0.1", crowded),
            high=FAT,
        ),
        Claim.each(
            "Nor if their stakes stay at 1",
            estimates("log_kurtosis", "fixed at 1", crowded),
            high=FAT,
        ),
        Claim.each(
            "With wealth the size of returns stays correlated over ten rounds, by more than 0.02",
            estimates("clustering", "wealth", crowded),
            low=0.02,
        ),
        Claim.each(
            "With stakes of 0.1 it does not",
            estimates("clustering", "fixed at 0.1", crowded),
            high=0.02,
        ),
        Claim.each(
            "With wealth the market is steady: the deviation changes by under 5% between halves",
            estimates("calming", "wealth", crowded),
            low=0.95,
            high=1.05,
        ),
    ]


def replicate(scale, capitals_data, tails_data):
    claims = [*capitals_claims(capitals_data), *tails_claims(tails_data)]
    return Report(draw(capitals_data, tails_data), claims)


if __name__ == "__main__":
    main(__spec__.name)
