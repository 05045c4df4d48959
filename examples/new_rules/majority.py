"""Minority and majority players in one game: the latter first calm it, then rule it."""

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_agents import Classical, CoinFlip, WithPayoff
from minority_env import plots, theory

N = 101
ROUNDS = {3: 2000, 7: 12_800}  # of burn-in and of measuring, at each memory
_FINE = [0, 12, 25, 38, 44, 50, 57, 63, 76, 88, 101]
# At each memory, the numbers of majority players and the runs. Short memories scatter more.
PLANS = {
    "tiny": {3: ([0, 25, 76], 60), 7: ([0, 50], 24)},
    "quick": {3: (_FINE, 200), 7: (_FINE, 24)},
    "standard": {3: (_FINE, 400), 7: (_FINE, 100)},
    "paper": {3: (range(N + 1), 2000), 7: (range(N + 1), 500)},
}

# The results of `experiment` are in the literature's units, in which actions are +1 and -1.
CURVES = {
    "fluctuation": (r"$\sigma^2/N$", plots.GREEN),
    "predictability": ("$H/N$", plots.PURPLE),
    "minority_gain": ("minority players", plots.BLUE),
    "majority_gain": ("majority players", plots.RED),
}


def experiment(memory, followers, seed):
    who = [Classical(N - followers), WithPayoff(Classical(followers), "majority")]
    sim = mg.Simulation(who, memory=memory, payoff="linear", history="random", seed=seed)
    sim.run(ROUNDS[memory])
    stats = sim.run(ROUNDS[memory])
    minority_gain, majority_gain = N * stats.cohort_reward
    return {
        "fluctuation": 4 * stats.waste,
        "predictability": 4 * stats.predictability,
        "minority_gain": minority_gain,
        "majority_gain": majority_gain,
    }


def control(seed):
    """Coin flippers in the place of 25 majority players, who thin the herd as much."""
    who = [Classical(N - 25), CoinFlip(25)]
    sim = mg.Simulation(who, memory=3, payoff="linear", history="random", seed=seed)
    sim.run(ROUNDS[3])
    return {"fluctuation": 4 * sim.run(ROUNDS[3]).waste}


def ensembles(scale):
    return [Ensemble("majority-control", control, {}, PLANS[scale][3][1])] + [
        Ensemble(f"majority-{m}", experiment, {"followers": counts}, runs, settings={"memory": m})
        for m, (counts, runs) in PLANS[scale].items()
    ]


def replicate(scale, flippers, *datasets):
    data = dict(zip(PLANS[scale], datasets, strict=True))

    exact, textbook = theory.replica_solution(2**7 / N), data[7].sel(followers=0)
    ratios = {
        "fluctuation / theory": Estimate.mean(textbook.fluctuation / (4 * exact.volatility)),
        "predictability / theory": Estimate.mean(
            textbook.predictability / (4 * exact.predictability)
        ),
    }
    few, many = (data[3].predictability.sel(followers=count) for count in (25, 76))
    alone, mixed = (Estimate.mean(data[3].fluctuation.sel(followers=count)) for count in (0, 25))
    thinned = Estimate.mean(flippers.fluctuation)
    claims = [
        Claim.each(
            "At memory 7, with no followers, the game meets the replica solution within 20%",
            ratios,
            low=0.8,
            high=1.2,
        ),
        Claim(
            "At memory 3, 25 followers calm the crowd, and more than 25 coin flippers do",
            all_of((mixed - alone).below(0), (mixed - thinned).below(0)),
            {
                "fluctuation, no followers": alone,
                "with followers": mixed,
                "with coin flippers": thinned,
            },
        ),
        Claim.each(
            "At memory 3, with 25 followers, H/N is under a hundredth of that with 76",
            {"predictability, memory 3, 25 followers": Estimate.mean(few)},
            high=many.mean().item() / 100,
        ),
    ]
    return Report(draw(data), claims)


def draw(data):
    figure, panels = plots.panels(2, 2, size=(4.4, 3), sharex=True)
    for memory, crowd, gains in zip(ROUNDS, panels[:2], panels[2:], strict=True):
        for name, (label, color) in CURVES.items():
            axes = gains if name.endswith("gain") else crowd
            plots.band(axes, data[memory][name], label=label, color=color)
        plots.benchmark(crowd, 1)
        plots.benchmark(gains, 0, None)
        crowd.set_title(rf"memory {memory}, $\alpha$ = {2**memory / N:.2f}", fontsize=9)
        gains.set(xlabel=f"majority players, of {N}")
    for axes, label in zip(panels[::2], ["in the $\\pm 1$ convention", "gain"], strict=True):
        axes.set(ylabel=label)
        plots.legend(axes, loc="upper left")
    return figure


if __name__ == "__main__":
    main(__spec__.name)
