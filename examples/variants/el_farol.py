"""El Farol: 100 people, and a bar that is pleasant with at most 60 in it."""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_agents import Classical
from minority_env import plots

N, CAPACITY, MEMORY = 100, 60, 4
ORDER_PARAMETERS = {"linear": "predictability", "sign": "winner_predictability"}
PAYOFFS = list(ORDER_PARAMETERS)
SHORT_MEMORY = 2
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
        "pleasant": np.nansum(stats.win_probability * stats.state_probability),
        "stopped": stats.variance == 0,
        **{name: getattr(stats, name) for name in ORDER_PARAMETERS.values()},
    }


def ensembles(scale):
    memories, runs, rounds = PLANS[scale]
    grid = {"payoff": PAYOFFS, "memory": list(memories)}
    return [Ensemble("el-farol", experiment, grid, runs, settings={"rounds": rounds})]


def replicate(scale, data):
    figure, (weeks, means, *orders) = plots.panels(2, 2, size=(4.6, 3.1))
    for payoff in PAYOFFS:
        runs, label = data.sel(payoff=payoff), f"{payoff} payoff"
        first = bar(payoff, MEMORY, runs.seed.sel(memory=MEMORY, run=0).item())
        weeks.plot(first.record(150, actions=False).attendance, linewidth=0.8, label=label)
        plots.band(means, runs.attendance, label=label)
        for axes, name in zip(orders, ORDER_PARAMETERS.values(), strict=True):
            plots.band(axes, runs[name])
            axes.set(xlabel="memory m", ylabel=name.replace("_", " "))
    for axes in weeks, means:
        plots.benchmark(axes, CAPACITY + 0.5, "capacity + 1/2")
    plots.benchmark(means, N / 2).set_linestyle(":")
    weeks.set(xlabel="round", ylabel=f"attendance in one run, m = {MEMORY}")
    means.set(xlabel="memory m", ylabel="mean attendance")
    plots.legend(means, loc="lower left", bbox_to_anchor=(0, 0.1))
    return Report(figure, judge(data))


def judge(data):
    usual, short = data.sel(memory=MEMORY), data.sel(memory=SHORT_MEMORY)
    linear, sign = (usual.sel(payoff=payoff) for payoff in PAYOFFS)
    longest = data.sel(payoff="sign").isel(memory=-1)
    attendance = {
        f"mean attendance, {payoff}": Estimate.mean(usual.attendance.sel(payoff=payoff))
        for payoff in PAYOFFS
    }
    long = Estimate.mean(longest.attendance)
    stopped = Estimate.share(usual.stopped)
    order = {
        f"{name}, {payoff}": Estimate.mean(short[name].sel(payoff=payoff))
        for name in ORDER_PARAMETERS.values()
        for payoff in PAYOFFS
    }
    lower_under_its_payoff = [
        (order[f"{name}, {own}"] - order[f"{name}, {other}"]).below(0)
        for (own, name), other in zip(ORDER_PARAMETERS.items(), reversed(PAYOFFS), strict=True)
    ]
    return [
        Claim.each(
            f"The mean attendance is under the capacity, by less than 2 (m = {MEMORY})",
            attendance,
            low=CAPACITY - 2,
            high=CAPACITY,
        ),
        Claim(
            "The attendance keeps changing, in nine runs of ten or more",
            stopped.below(0.1),
            {
                "share of runs that stop": stopped,
                "share of pleasant rounds, linear": Estimate.mean(linear.pleasant),
                "share of pleasant rounds, sign": Estimate.mean(sign.pleasant),
            },
        ),
        Claim(
            f"Each order parameter is lower under its own payoff (m = {SHORT_MEMORY})",
            all_of(*lower_under_its_payoff),
            order,
        ),
        Claim(
            f"With a longer memory (m = {longest.memory.item()}) it falls further short",
            (long - attendance["mean attendance, sign"]).below(0),
            {"mean attendance, long memory": long},
        ),
    ]


if __name__ == "__main__":
    main(__spec__.name)
