"""El Farol: 100 people, and a bar that is pleasant with at most 60 in it."""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import Classical
from minority_env import plots

N, CAPACITY, MEMORY = 100, 60, 4
PAYOFFS = ["linear", "sign"]
# The memories, the runs, and the rounds of burn-in and of measuring.
PLANS = {
    "tiny": ([2, 4, 8], 32, 4000),
    "quick": (range(1, 10), 100, 20_000),
    "standard": (range(1, 10), 250, 100_000),
    "paper": (range(1, 10), 2000, 250_000),
}


def bar(payoff, memory, seed):
    return mg.Simulation(Classical(N), capacity=CAPACITY, payoff=payoff, memory=memory, seed=seed)


def experiment(payoff, memory, rounds, seed):
    sim = bar(payoff, memory, seed)
    sim.run(rounds)
    stats = sim.run(rounds)
    return {
        "attendance": stats.mean_attendance,
        "volatility": stats.volatility,
        "pleasant": np.nansum(stats.win_probability * stats.state_probability),
        # Exactly 60 earns no linear payoff, so no score moves, and that can last for ever.
        "stuck": stats.volatility == 0,
    }


def ensembles(scale):
    memories, runs, rounds = PLANS[scale]
    grid = {"payoff": PAYOFFS, "memory": list(memories)}
    return [Ensemble("el-farol", experiment, grid, runs, settings={"rounds": rounds})]


def replicate(scale, data):
    figure, (weeks, means, stuck) = plots.panels(1, 3, size=(3.9, 3.3))
    for payoff in PAYOFFS:
        runs, label = data.sel(payoff=payoff), f"{payoff} payoff"
        first = bar(payoff, MEMORY, runs.seed.sel(memory=MEMORY, run=0).item())
        weeks.plot(first.record(150, actions=False).attendance, linewidth=0.8, label=label)
        plots.band(means, runs.attendance, label=label)
        plots.band(stuck, runs.stuck.astype(float), label=label)
    for axes in weeks, means:
        plots.benchmark(axes, CAPACITY, "capacity")
    plots.benchmark(means, N / 2).set_linestyle(":")
    weeks.set(xlabel="round", ylabel=f"attendance in one run, m = {MEMORY}")
    means.set(xlabel="memory m", ylabel="mean attendance")
    stuck.set(xlabel="memory m", ylabel=f"share of runs stuck at exactly {CAPACITY}")
    plots.legend(means, loc="center left")

    linear, sign = (data.sel(payoff=payoff, memory=MEMORY) for payoff in PAYOFFS)
    longest = data.sel(payoff="sign").isel(memory=-1)
    attendance = {
        "linear": Estimate.mean(linear.attendance),
        "sign": Estimate.mean(sign.attendance),
        "long": Estimate.mean(longest.attendance),
    }
    share_stuck = Estimate.share(linear.stuck)
    claims = [
        Claim(
            f"Under the linear payoff the mean attendance is {CAPACITY}, within 0.2 (m = {MEMORY})",
            attendance["linear"].near(CAPACITY, 0.2),
            {"mean attendance, linear": attendance["linear"]},
        ),
        Claim(
            f"That is largely because most runs stop at exactly {CAPACITY}, which pays nobody",
            share_stuck.above(0.5),
            {
                "share of runs stuck": share_stuck,
                "share of runs stuck, sign": Estimate.share(sign.stuck),
            },
        ),
        Claim(
            f"Under the sign payoff it never stops, and averages up to 2 less (m = {MEMORY})",
            attendance["sign"].between(CAPACITY - 2, CAPACITY),
            {
                "mean attendance, sign": attendance["sign"],
                "share of pleasant rounds, sign": Estimate.mean(sign.pleasant),
                "volatility, sign": Estimate.mean(sign.volatility),
            },
        ),
        Claim(
            f"With a longer memory (m = {longest.memory.item()}) it falls further short",
            (attendance["long"] - attendance["sign"]).below(0),
            {"mean attendance, long memory": attendance["long"]},
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
