"""The discount moves the transition: the share of classical agents at which order is lost.

At each discount, Q-learners alone are the control for a mix that lies below every transition.
"""

import numpy as np

import minority_env as mg
from examples.findings.settling import ORDERED, settle
from examples.findings.transition import after, bars, measured_point
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import mixed_population
from minority_env import plots

N, SMALL_MIX = 301, 0.2
# For each discount, the first and last share of classical agents, in percent. They span its
# transition, in steps of 5.
SPANS = {
    0: (20, 55),
    0.003: (35, 60),
    0.01: (40, 65),
    0.03: (45, 70),
    0.1: (55, 75),
    0.3: (65, 85),
    0.9: (70, 85),
}
WINDOWS = 20
BURN_INS = 5, 10, WINDOWS  # These are in windows. The paper's is 20 of the standard ones.
# The discounts, the rounds in a window, and the runs.
PLANS = {
    "tiny": ([0, 0.9], 2000, 2),
    "quick": (list(SPANS), 100_000, 4),
    "standard": (list(SPANS), 1_000_000, 12),
    "paper": (list(SPANS), 4_000_000, 100),
}


def history(f_c, gamma, window, seed):
    """Return the volatility in each window.

    Runs with no discount never stop early, which tests whether an ordered run stays ordered.
    """
    sim = mg.Simulation(mixed_population(N, f_c, gamma=gamma), seed=seed)
    if gamma == 0:
        volatility = [sim.run(window).volatility for _ in range(WINDOWS)]
    else:
        volatility = settle(sim, window, WINDOWS)
    return {"volatility": ("window", volatility)}


def steady_state(gamma, f_c, window, seed):
    sim = mg.Simulation(mixed_population(N, f_c, gamma=gamma), seed=seed)
    sim.run(4 * window)
    return {"volatility": sim.run(window).volatility}


def shares(gamma):
    first, last = SPANS[gamma]
    return [percent / 100 for percent in range(first, last + 1, 5)]


def ensembles(scale):
    gammas, window, runs = PLANS[scale]
    controls = {"gamma": gammas, "f_c": [0, SMALL_MIX]}
    return [
        Ensemble("curve-controls", steady_state, controls, runs, settings={"window": window}),
        *(
            Ensemble(
                f"curve-{gamma}",
                history,
                {"f_c": shares(gamma)},
                runs,
                seed=number,  # Otherwise the discounts would share their runs' seeds.
                settings={"gamma": gamma, "window": window},
            )
            for number, gamma in enumerate(SPANS)
            if gamma in gammas
        ),
    ]


def relapses(volatility):
    """Return, for each run that was ever ordered, whether it was disordered in the last window."""
    ever_ordered = (volatility < ORDERED).any("window")
    return (volatility.isel(window=-1) > ORDERED).values[ever_ordered.values]


def replicate(scale, controls, *datasets):
    gammas, window, _ = PLANS[scale]
    histories = {gamma: data.volatility for gamma, data in zip(gammas, datasets, strict=True)}
    points = {
        windows: {gamma: measured_point(after(runs, windows)) for gamma, runs in histories.items()}
        for windows in BURN_INS
    }
    last = points[WINDOWS]

    def volatility(gamma, f_c):
        return Estimate.mean(controls.volatility.sel(gamma=gamma, f_c=f_c))

    claims = [
        Claim(
            "With a discount of 0.9 the transition lies over 0.2 later than with none",
            (last[0.9] - last[0]).above(0.2),
            {
                f"point after {windows * window:,} rounds, gamma {gamma:g}": point
                for windows, curve in points.items()
                for gamma, point in curve.items()
            },
        )
    ]
    for gamma in gammas:
        alone, mixed = volatility(gamma, 0), volatility(gamma, SMALL_MIX)
        claims.append(
            Claim(
                f"A share of {SMALL_MIX} is calmer than Q-learners alone (gamma {gamma:g})",
                (mixed - alone).below(0),
                {f"alone, gamma {gamma:g}": alone, f"mixed, gamma {gamma:g}": mixed},
            )
        )
    relapsed = relapses(histories[0])
    if relapsed.size:
        claims.append(
            Claim(
                "With no discount, under a quarter of the runs that order lose their order again",
                Estimate.share(relapsed).below(0.25),
                {"runs that ordered": relapsed.size, "runs that relapsed": int(relapsed.sum())},
            )
        )
    long_enough = window >= 1_000_000
    claims = [claim._replace(verdict=claim.verdict.given(long_enough)) for claim in claims]
    return Report(draw(points, histories, controls, window), claims)


def draw(points, histories, controls, window):
    figure, (curve, ends, calm) = plots.panels(1, 3, size=(3.9, 3.5))
    for windows, color in zip(BURN_INS, (plots.SKY, plots.GREY, plots.BLACK), strict=True):
        label = f"after {windows * window:,} rounds"
        found = points[windows]
        bars(curve, list(found), found.values(), color=color, marker="o", label=label)
    curve.set(ylabel="transition point $f_c$")

    colors = {0: plots.RED, 0.01: plots.GREEN, 0.1: plots.PURPLE, 0.9: plots.BLUE}
    for gamma, color in colors.items():
        if gamma in histories:
            runs = after(histories[gamma], WINDOWS).transpose("f_c", "run")
            places = np.repeat(runs.f_c.values, runs.sizes["run"])
            label = rf"$\gamma$ = {gamma}"
            ends.scatter(places, runs.values.ravel(), 12, color, alpha=0.6, lw=0, label=label)
    plots.benchmark(ends, ORDERED, None)
    ends.set(xlabel="share of classical agents, $f_c$", ylabel=r"volatility $\psi$", yscale="log")

    plots.band(calm, controls.volatility.sel(f_c=0), label="Q-learners alone")
    plots.band(calm, controls.volatility.sel(f_c=SMALL_MIX), label=f"$f_c$ = {SMALL_MIX}")
    calm.set(ylabel=r"volatility $\psi$", ylim=(0, 0.0125))
    for axes in curve, calm:
        axes.set_xscale("symlog", linthresh=0.003, linscale=0.5)
        axes.set_xticks(list(SPANS), map(str, SPANS))
        axes.set(xlabel=r"discount $\gamma$", xlim=(-5e-4, 1.3))
        plots.legend(axes, loc="lower right")
    plots.legend(ends, loc="center left")
    return figure


if __name__ == "__main__":
    main(__spec__.name)
