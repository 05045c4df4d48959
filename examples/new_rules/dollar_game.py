"""The $-game: paid by the next round's majority, agents of short memory keep a bubble going."""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import Classical
from minority_env import plots

N, BURN_IN, ROUNDS = 101, 2000, 500
COLORS = {2: plots.BLUE, 3: plots.RED}  # for each number of strategies
# The memories, and the runs.
PLANS = {
    "tiny": ([3, 8, 12], 60),
    "quick": (range(1, 13), 100),
    "standard": (range(1, 13), 400),
    "paper": (range(1, 15), 4000),
}


def market(memory, strategies, seed):
    who = Classical(N, strategies)
    return mg.Simulation(who, memory=memory, payoff="majority", delay=1, seed=seed)


def demand(trace):
    """A / N in each round: the buyers less the sellers, as a share of all."""
    return 2 * trace.attendance / N - 1


def experiment(memory, strategies, seed):
    sim = market(memory, strategies, seed)
    sim.run(BURN_IN)
    trace = sim.record(ROUNDS)
    return {
        "bubble": len(np.unique(trace.winner)) == 1,
        "size": abs(demand(trace)).mean(),
        "reward": trace.rewards.mean(),  # the mean of A(t - 1) A(t) / N ** 2
    }


def bubble_size(strategies):
    """Return |A| / N if every agent who owns a table with the bubble's sign plays that table."""
    return 1 - 2 ** (1 - strategies)


def ensembles(scale):
    memories, runs = PLANS[scale]
    grid = {"memory": list(memories), "strategies": list(COLORS)}
    return [Ensemble("dollar-game", experiment, grid, runs)]


def replicate(scale, data):
    def bubbles(memory):
        runs = data.bubble.sel(memory=memory)
        return {
            f"bubble, memory {memory}, S = {s}": Estimate.share(runs.sel(strategies=s))
            for s in COLORS
        }

    sizes = data["size"].sel(memory=3)
    claims = [
        Claim.each("At memory 3 over four runs in five are in a bubble", bubbles(3), low=0.8),
        Claim.each(
            "At memory 3 the mean of |A|/N is within 0.05 of 1 - 2^(1 - S)",
            {
                f"size less theory, S = {s}": Estimate.mean(
                    sizes.sel(strategies=s) - bubble_size(s)
                )
                for s in COLORS
            },
            low=-0.05,
            high=0.05,
        ),
        Claim.each(
            "At memory 12 most runs are not in a bubble after 2,000 rounds", bubbles(12), high=0.5
        ),
    ]
    return Report(draw(data), claims)


def draw(data):
    figure, (prices, bubbles, sizes) = plots.panels(1, 3, size=(3.9, 3.3))
    for memory, color in (3, plots.GREEN), (8, plots.PURPLE):
        for run, seed in enumerate(data.seed.sel(memory=memory, strategies=2).values[:8]):
            trace = market(memory, 2, seed).record(BURN_IN + ROUNDS, actions=False)
            label = None if run else f"memory {memory}"
            prices.plot(demand(trace).cumsum(), color=color, linewidth=0.9, label=label)
    prices.set(xlabel="round", ylabel="log price: the sum of $A/N$")
    for count, color in COLORS.items():
        for axes, name in (bubbles, "bubble"), (sizes, "size"):
            values = data[name].sel(strategies=count).astype(float)
            plots.band(axes, values, color=color, label=f"{count} strategies")
        plots.benchmark(sizes, bubble_size(count), "$1 - 2^{1-S}$" if count == 2 else None)
    bubbles.set(xlabel="memory", ylabel="share of runs in a bubble")
    sizes.set(xlabel="memory", ylabel="mean of $|A|/N$", ylim=(0, None))
    plots.legend(prices, loc="upper left")
    for axes in bubbles, sizes:
        plots.legend(axes, loc="lower left")
    return figure


if __name__ == "__main__":
    main(__spec__.name)
