"""Zhang et al.'s first open question: does a delayed reward make momentum pay?"""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import mixed_population
from minority_env import analysis, plots

N, F_C = 301, 0.55
WINDOW, LATER = 200, 20_000  # the rounds that clusters are found on, and judged on
LAGS = np.arange(9)
HERDING = 1, 2, 3  # short delays, at which the Q-learners all move as one
SLOW_START = 10_000_000  # the burn-in for an even delay: at 2 the herd takes millions of rounds
# The delays, the runs, and the rounds of burn-in.
PLANS = {
    "tiny": ([0, 1], 6, 400_000),
    "quick": ([0, 1, 2, 3, 4, 8], 8, 2_000_000),
    "standard": ([0, 1, 2, 3, 4, 8], 12, 10_000_000),
    "paper": (list(range(13)), 100, 20_000_000),
}


def experiment(delay, burn_in, seed):
    sim = mg.Simulation(mixed_population(N, F_C), delay=delay, seed=seed)
    settling = sim.track(burn_in, every=burn_in // 10)
    classical, learners = sim.seats

    # Of the Q-learners' three clusters, the momentum cluster is the one that follows streaks most.
    window = sim.record(WINDOW)
    labels = analysis.synergy_clusters(window.actions[:, learners])
    following = analysis.cluster_means(analysis.momentum(window)[learners], labels)
    members = labels == np.nan_to_num(following).argmax()

    def by_group(values):
        return "group", [values[learners][group].mean() for group in (members, ~members)]

    later = sim.record(LATER)
    rewards, actions = analysis.agent_rewards(later), later.actions[:, learners]
    lead = 2 * (actions[:, members].mean(axis=1) - actions[:, ~members].mean(axis=1))
    return {
        "momentum": by_group(analysis.momentum(later)),
        "follows_last": by_group(analysis.momentum(later, streak=1)),
        "reward": by_group(rewards),
        "classical_reward": rewards[classical].mean(),
        "agreement": analysis.synchronization(actions)[members][:, ~members].mean(),
        # What the cluster would earn over the rest if it were paid so many rounds after acting.
        "lead_if_paid": (
            "lag",
            [np.mean(lead[: LATER - lag] * later.payoff[lag:]) for lag in LAGS],
        ),
        "attendance": ("round", later.attendance[:40]),
        "settling": ("tenth", settling.volatility.to_numpy()),
    }


def ensembles(scale):
    delays, runs, burn_in = PLANS[scale]
    settings = {"burn_in": burn_in}
    return [Ensemble("delayed-momentum", experiment, {"delay": delays}, runs, settings=settings)]


def replicate(scale, data):
    data = data.assign_coords(lag=LAGS)
    # Where the winners alternate there is no streak of two, and the last winner stands for it.
    data["momentum"] = data.momentum.fillna(data.follows_last)
    cluster = data.isel(group=0)
    lead = (cluster - data.isel(group=1))[["momentum", "reward"]]
    delayed = [delay for delay in data.delay.values if delay]
    herding = [delay for delay in delayed if delay in HERDING]

    def at(delays, name, values):
        return {f"{name}, delay {d}": Estimate.mean(values.sel(delay=d)) for d in delays}

    def settled(delays):
        return all(delay == 0 or delay % 2 for delay in delays) or PLANS[scale][-1] >= SLOW_START

    def forms(delay):
        values = at([delay], "lead in momentum", lead.momentum)
        statement = f"At delay {delay} a cluster leads in momentum by 0.2"
        return Claim.each(statement, values, low=0.2, settled=settled([delay]))

    def pays(delay):
        values = at([delay], "lead in reward", lead.reward)
        statement = f"At delay {delay} it earns 0.001 more than the rest"
        return Claim.each(statement, values, low=0.001, settled=settled([delay]))

    over_classical = cluster.reward - data.classical_reward
    undelayed = data.lead_if_paid.sel(delay=0)
    claims = [
        *(claim(delay) for delay in data.delay.values for claim in (forms, pays)),
        Claim.each(
            "At a short delay the Q-learners are one herd, and nearly always win",
            at(herding, "agreement", data.agreement)
            | at(herding, "cluster's reward", cluster.reward),
            low=0.98,
            settled=settled(herding),
        ),
        Claim.each(
            "Without a delay the crowd is calm",
            at([0], "volatility", data.settling.isel(tenth=-1)),
            high=0.025,
        ),
        Claim.each(
            "Under a delay the volatility is over ten times that of coin flipping",
            at(delayed, "volatility", data.settling.isel(tenth=-1)),
            low=2.5,
        ),
        Claim.each(
            "Without a delay the cluster earns less than classical agents",
            at([0], "lead over classical agents", over_classical),
            high=0,
        ),
        Claim.each(
            "Under one it earns more",
            at(delayed, "lead over classical agents", over_classical),
            low=0,
        ),
        Claim.each(
            "The cluster of the game without delay would still trail if paid 1 to 4 rounds late",
            {f"lead if paid {k} late": Estimate.mean(undelayed.sel(lag=k)) for k in range(1, 5)},
            high=0,
        ),
    ]
    return Report(draw(data, lead), claims)


def draw(data, lead):
    figure, (rounds, following, rewards, leads) = plots.panels(2, 2, size=(4.6, 3.2))

    def intervals(axes, values, shift=0.0, **style):
        (position,) = set(values.dims) - {"run"}
        found = [Estimate.mean(runs) for runs in values.transpose(position, "run")]
        means, reach = [each.value for each in found], [each.high - each.value for each in found]
        axes.errorbar(values[position] + shift, means, reach, fmt="o", markersize=4, **style)
        axes.set(xlabel="delay", xticks=values[position])

    for delay, color in {0: plots.BLACK, 1: plots.SKY, 4: plots.ORANGE}.items():
        if delay in data.delay:
            first = data.attendance.sel(delay=delay).isel(run=0)
            rounds.plot(first, color=color, linewidth=1.1, label=f"delay {delay}")
    rounds.set(xlabel="round", ylabel=f"attendance, of {N}", ylim=(0, 330))
    plots.legend(rounds, loc="upper center", ncols=3)

    groups = ("momentum cluster", plots.RED, -0.1), ("other Q-learners", plots.BLUE, 0.1)
    for group, (label, color, shift) in enumerate(groups):
        for axes, values in (following, data.momentum), (rewards, data.reward):
            intervals(axes, values.isel(group=group), shift, color=color, label=label)
    intervals(rewards, data.classical_reward, color=plots.GREEN, label="classical agents")
    following.set(ylabel="share of streaks followed")
    rewards.set(ylabel="reward a round")

    intervals(leads, lead.reward, -0.1, color=plots.RED, label="as paid")
    unpaid = data.lead_if_paid.sel(delay=0)
    intervals(leads, unpaid, 0.1, color=plots.PURPLE, label="playing as if there were no delay")
    plots.benchmark(leads, 0, None)
    leads.set(ylabel="the cluster's lead in reward", ylim=(-0.09, None))
    for axes, place in (following, "lower right"), (rewards, "upper right"), (leads, "lower left"):
        plots.legend(axes, loc=place)
    return figure


if __name__ == "__main__":
    main(__spec__.name)
