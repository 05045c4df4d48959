"""The Kolkata restaurants: avoiding crowds fills 80% of them, and random choice 63%."""

import numpy as np

import minority_env as mg
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_agents import CoinFlip, CrowdAvoiding
from minority_env import plots

DINERS = {"random choice": CoinFlip, "avoiding crowds": CrowdAvoiding}
CHECKED, BURN_IN, ROUNDS, FIRST_ROUNDS = 256, 100, 1_000, 12
# The numbers of diners, which are also those of restaurants; and the runs.
PLANS = {
    "tiny": ([16, 256], 20),
    "quick": ([4, 16, 64, 256], 40),
    "standard": ([4, 8, 16, 32, 64, 256, 1024], 40),
    "paper": ([4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048], 400),
}


def experiment(diners, n, seed):
    sim = mg.Simulation(DINERS[diners](n), resources=n, memory=1, payoff="share", seed=seed)
    in_use = sim.record(BURN_IN, actions=False).attendance > 0
    approach = in_use[:FIRST_ROUNDS].mean(axis=1)
    return {"utilization": sim.run(ROUNDS).utilization, "approach": ("round", approach)}


def ensembles(scale):
    sizes, runs = PLANS[scale]
    return [Ensemble("kolkata", experiment, {"diners": list(DINERS), "n": sizes}, runs)]


def replicate(scale, data):
    data = data.assign_coords(round=np.arange(1, FIRST_ROUNDS + 1))
    figure, (time, size) = plots.panels(1, 2, sharey=True)
    for diners in DINERS:
        plots.band(time, data.approach.sel(diners=diners, n=CHECKED), label=diners)
        plots.band(size, data.utilization.sel(diners=diners), label=diners)
    sizes = np.geomspace(data.n.min().item(), data.n.max().item())
    size.plot(
        sizes, 1 - (1 - 1 / sizes) ** sizes, "--", color=plots.GREY, label="$1 - (1 - 1/N)^N$"
    )
    time.set(xlabel=f"round, with $N$ = {CHECKED}", ylabel="utilization")
    size.set(xscale="log", xlabel="diners and restaurants $N$")
    plots.legend(size, loc="upper right")

    at_random, avoiding = (data.utilization.sel(diners=each, n=CHECKED) for each in DINERS)
    exact = 1 - (1 - 1 / CHECKED) ** CHECKED
    claims = [
        Claim.each(
            f"Random choice fills the exact {exact:.4f} of {CHECKED} restaurants, to within 0.001",
            {"random choice": Estimate.mean(at_random)},
            low=exact - 0.001,
            high=exact + 0.001,
        ),
        Claim.each(
            "Avoiding crowds fills the published 0.80 of them",
            {"avoiding crowds": Estimate.mean(avoiding)},
            low=0.795,
            high=0.805,
        ),
    ]
    return Report(figure, claims)


if __name__ == "__main__":
    main(__spec__.name)
