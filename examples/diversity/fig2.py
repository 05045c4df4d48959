"""Fig. 2: the attractor P-Q-R-Q and the ways into it, and the peak of kinetic sampling."""

import numpy as np

import minority_env as mg
from examples.diversity.games import OPPOSE, REPEAT, game, holders, preferences, score_path
from examples.harness import Claim, Ensemble, Estimate, Report, all_of, main
from minority_env import plots, theory

N = 2047
WAYS = {"to P": 3 / 8, "to R": 3 / 8, "to Q along A+": 1 / 8, "to Q along A-": 1 / 8}
PEAK_N, REACH, BATCH = 1023, 3001, 100
PREFERENCES = np.arange(-REACH, REACH + 1, 2)
# The step between exponents of R, the samples at each, and the batches for the peak.
PLANS = {
    "tiny": (12, 200, 6),
    "quick": (4, 2048, 200),
    "standard": (2, 8192, 1000),
    "paper": (2, 8192, 1000),
}


def excesses(cohort, k):
    """(points, 2): N A+ and N A-, the sums of the decisions in each state, at each of `k`."""
    tables = 2.0 * cohort.strategies[..., ::-1] - 1
    first = preferences(cohort, k) > 0
    return first @ tables[:, 0] + ~first @ tables[:, 1]


def approach(draws, seed):
    """Which way the game first touched its attractor, and N A at P, Q and R."""
    found = mg.find_attractor(game(N, draws, seed), actions=False)
    result = {"found": found.found, "way": None, "places": np.full((3, 2), np.nan)}
    if found.period != 4:
        return result
    replay = game(N, draws, seed)
    path = score_path(replay.record(found.transient + 4, actions=False))
    r, q, _, p = sorted(path[-4:], key=sum)  # P = Q + (1, 0) and R = Q - (0, 1) in (k+, k-)
    first = (path[:, None] == [p, q, r]).all(axis=2).any(axis=1).argmax()
    if first == 0:
        return result
    touched, before = path[first], path[first - 1]
    way = [(touched == p).all(), (touched == r).all(), before[0] == q[0], True].index(True)
    places = excesses(replay.cohorts[0], np.array([p, q, r]) - path[-1])
    return result | {"way": way, "places": places}


def peak(seed):
    """The mean number of agents who hold REPEAT and OPPOSE, by preference, just before Q to R."""
    counts, missing = [], 0
    for sample in np.random.SeedSequence(seed).spawn(BATCH):
        sim = game(PEAK_N, PEAK_N**2, sample)
        found = mg.find_attractor(sim, actions=False)
        missing += not found.found
        if found.period == 4:
            q_to_r = (found.cycle.state == 0) & (found.cycle.winner == 0)
            (cohort,) = sim.cohorts
            leaning = preferences(cohort, score_path(found.cycle)[q_to_r.argmax()])
            for_repeat = [
                *leaning[holders(cohort, REPEAT, OPPOSE)],
                *-leaning[holders(cohort, OPPOSE, REPEAT)],
            ]
            counts.append(np.histogram(for_repeat, len(PREFERENCES), (-REACH - 1, REACH + 1))[0])
    return {"agents": ("preference", np.mean(counts, axis=0, dtype="f4")), "missing": missing}


def ensembles(scale):
    step, samples, batches = PLANS[scale]
    draws = [2**exponent - 1 for exponent in range(15, 28, step)]
    return [
        Ensemble("approaches", approach, {"draws": draws}, samples),
        Ensemble("peak", peak, {}, batches),
    ]


def replicate(scale, approaches, peaks):
    approaches = approaches.assign_coords(diversity=approaches.draws / N)
    approaches = approaches.swap_dims(draws="diversity")
    took = {
        name: (approaches.way == way).where(approaches.way >= 0) for way, name in enumerate(WAYS)
    }
    agents = peaks.agents.assign_coords(preference=PREFERENCES)

    figure, (attractor, histogram, ways) = plots.panels(1, 3, size=(3.9, 3.5))
    draw_attractor(attractor, approaches.places[0], [each[0].mean() for each in took.values()])
    plots.band(histogram, agents, linewidth=0.8)
    histogram.set(xlabel="preference", ylabel="mean number of agents", xticks=[-REACH, -1, REACH])
    for name, each in took.items():
        plots.band(ways, each, label=name)
    plots.benchmark(ways, 3 / 8, "3/8 and 1/8 (Wong et al.)")
    plots.benchmark(ways, 1 / 8, None)
    ways.set(xscale="log", xlabel=r"diversity $\rho$", ylabel="probability", ylim=(0, 0.5))
    plots.legend(ways, loc="center left")

    claims = []
    for at in approaches.diversity[[0, -1]].values:
        shares = {name: Estimate.mean(each.sel(diversity=at)) for name, each in took.items()}
        claims.append(
            Claim(
                f"At rho = {at:.0f} the approaches take 3/8, 3/8, 1/8 and 1/8, within 0.03",
                all_of(*(shares[name].near(share, 0.03) for name, share in WAYS.items())),
                {f"{name}, rho = {at:.0f}": share for name, share in shares.items()},
            )
        )
    top = Estimate.mean(agents.sel(preference=-1))
    around = Estimate.mean(agents.sel(preference=[-7, -5, -3, 1, 3, 5]).mean("preference"))
    measured = {
        "agents at -1": top,
        "agents at its neighbours": around,
        "background, Delta / 8": theory.step_size(PEAK_N, PEAK_N) / 8,
        "samples left out for want of a cycle": int(
            peaks.missing.sum() + (~approaches.found).sum()
        ),
    }
    claims.append(Claim("There is a peak at preference -1", (top - around).above(0), measured))
    return Report(figure, claims)


def draw_attractor(axes, places, shares):
    """The mean places of P, Q and R, and an arrow for each approach with its measured share."""
    p, q, r = places.mean("run").values
    axes.axhline(0, color=plots.GREY, linewidth=0.6)
    axes.axvline(0, color=plots.GREY, linewidth=0.6)
    for end in p, r:
        axes.annotate("", end, q, arrowprops={"arrowstyle": "<|-|>", "linewidth": 2, "color": "k"})
    for name, place in zip("PQR", (p, q, r), strict=True):
        axes.annotate(name, place, (6, 6), textcoords="offset points", fontweight="bold")
    tails = (45, 0), (0, -40), (-45, 0), (0, 40)
    for end, tail, share, color in zip((p, r, q, q), tails, shares, plots.COLORS, strict=False):
        arrow = {"arrowstyle": "-|>", "color": color}
        style = {"textcoords": "offset points", "ha": "center", "va": "center", "color": color}
        axes.annotate(f"{share:.2f}", end, tail, arrowprops=arrow, **style)
    reach = 3 * p[0]
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel="$N A^+$", ylabel="$N A^-$")


if __name__ == "__main__":
    main(__spec__.name)
