"""An evolving Boolean network: after each epoch, the agent with the fewest wins gets a new table.

The control gives it to an agent drawn at random.
"""

import math

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import Classical
from minority_env import analysis, plots

N, EPOCH, EPOCHS, BURN_IN, BLOCK = 101, 100, 1500, 1000, 50  # an epoch is in rounds, the rest not
# Who is replaced, and the runs.
PLANS = {
    "tiny": (["worst"], 6),
    "quick": (["worst", "random"], 8),
    "standard": (["worst", "random"], 20),
    "paper": (["worst", "random"], 400),
}
MEASURES = "fluctuation", "homogeneity"


def experiment(watched, replaced, seed):
    rng, wiring = np.random.default_rng(seed), mg.Graph.random(N, watched, seed + 1, directed=True)
    tables, state, epochs = rng.integers(2, size=(N, 1, 2**watched)), None, []
    for _ in range(EPOCHS):
        who = Classical(N, 1, tables=tables)
        sim = mg.Simulation(who, watch=wiring, state=state, seed=rng.integers(2**63))
        trace, state = sim.record(EPOCH), sim.state
        ones = tables.mean(axis=(1, 2))
        epochs.append(
            [np.mean((2 * trace.attendance - N) ** 2) / N, np.mean(0.5 + abs(ones - 0.5))]
        )
        rewards = analysis.agent_rewards(trace)
        candidates = np.flatnonzero(rewards == rewards.min()) if replaced == "worst" else N
        tables[rng.choice(candidates)] = rng.integers(2, size=2**watched)
    blocks = np.reshape(epochs, (-1, BLOCK, 2)).mean(axis=1).T
    return {name: ("epoch", values) for name, values in zip(MEASURES, blocks, strict=True)}


def random_homogeneity(watched):
    """Return the mean share of a random table's entries that hold its commoner action."""
    entries = 2**watched
    return (1 + math.comb(entries, entries // 2) / 2**entries) / 2


def ensembles(scale):
    replaced, runs = PLANS[scale]
    return [
        Ensemble("boolean-network", experiment, {"watched": [2, 3], "replaced": replaced}, runs)
    ]


def replicate(scale, data):
    data = data.assign_coords(epoch=np.arange(BLOCK, EPOCHS + 1, BLOCK))
    figure, panels = plots.panels(1, 2)
    for axes, name in zip(panels, MEASURES, strict=True):
        for watched, color in zip(data.watched.values, plots.COLORS, strict=False):
            for replaced, line in zip(data.replaced.values, "-:", strict=False):
                style = {"color": color, "linestyle": line, "marker": ""}
                values = data[name].sel(watched=watched, replaced=replaced)
                plots.band(axes, values, label=f"watching {watched}, {replaced} replaced", **style)
    panels[0].set(xlabel="epoch", ylabel=r"$\sigma^2/N$", ylim=(0, None))
    panels[1].set(xlabel="epoch", ylabel="homogeneity of the tables")
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        frameon=False,
        fontsize=8,
    )

    late = data.sel(epoch=slice(BURN_IN + 1, None)).mean("epoch")
    selected = late.sel(replaced="worst")
    claims = []
    for k in data.watched.values.tolist():
        runs = selected.sel(watched=k)
        claims += [
            Claim.each(
                f"The network fluctuates less than coin flippers do (watching {k})",
                {f"fluctuation, watching {k}": Estimate.mean(runs.fluctuation)},
                high=1,
            ),
            Claim.each(
                f"Selection makes the tables more homogeneous than random ones (watching {k})",
                {f"homogeneity, watching {k}": Estimate.mean(runs.homogeneity)},
                low=random_homogeneity(k),
            ),
        ]
    if "random" in data.replaced:
        for k in data.watched.values:
            worst, control = map(
                Estimate.mean, late.fluctuation.sel(watched=k).transpose(..., "run")
            )
            statement = (
                f"Selection calms the network, and replacement alone does not (watching {k})"
            )
            claims.append(Claim(statement, (worst - control).below(0), {f"control {k}": control}))
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
