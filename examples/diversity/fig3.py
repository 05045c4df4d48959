"""Fig. 3: one agent waits for another, and the path of the scores meanwhile."""

import numpy as np

import minority_env as mg
from examples.diversity.games import OPPOSE, REPEAT, game, holders, preferences, score_path
from examples.harness import Claim, Ensemble, Estimate, Report, main
from minority_env import plots

N, PAPERS_DRAWS, EXTREME_DRAWS = 127, 2**24 - 1, 2**31 - 1
SAMPLES = {"tiny": 150, "quick": 4096, "standard": 16384, "paper": 16384}
READY = 3  # no agent's preference goes beyond this on the attractor
LAST_ROUNDS = 12


def history(draws, seed):
    """The game's way to its attractor, its agents as they began, and who switches there."""
    found = mg.find_attractor(game(N, draws, seed), actions=False)
    if not found.found:
        return None
    (cohort,) = game(N, draws, seed).cohorts
    path = score_path(game(N, draws, seed).record(found.transient + found.period, actions=False))
    signs = np.sign(preferences(cohort, path[found.transient :]))
    return path, cohort, np.flatnonzero(np.ptp(signs, axis=0))


def arrivals(leanings):
    """For each agent, the round from which its preference stays within READY of zero."""
    far = abs(leanings) > READY
    return np.where(far.any(axis=0), len(far) - far[::-1].argmax(axis=0), 0)


def cooperation(draws, seed):
    result = dict.fromkeys(["fickle", "wait", "alone_holds_both"])
    if (played := history(draws, seed)) is None:
        return result
    path, cohort, fickle = played
    if len(fickle) == 1:
        either = holders(cohort, REPEAT, OPPOSE) | holders(cohort, OPPOSE, REPEAT)
        result["alone_holds_both"] = either[fickle[0]]
    if len(fickle) == 2:
        result["wait"] = np.ptp(arrivals(preferences(cohort, path, fickle)))
    return result | {"fickle": len(fickle)}


def ensembles(scale):
    grid = {"draws": [PAPERS_DRAWS, EXTREME_DRAWS]}
    return [Ensemble("cooperation", cooperation, grid, SAMPLES[scale])]


def replicate(scale, data):
    papers, extreme = data.sel(draws=PAPERS_DRAWS), data.sel(draws=EXTREME_DRAWS)
    figure, (waiting, whole, ending, counts) = plots.panels(2, 2)
    typical = papers.isel(run=abs(papers.wait - papers.wait.median()).argmin("run"))
    draw_sample(waiting, whole, ending, *history(PAPERS_DRAWS, typical.seed.item()))
    tally = np.bincount(extreme.fickle.dropna("run").astype(int), minlength=5)
    counts.bar_label(counts.bar(range(1, len(tally)), tally[1:]), fontsize=8)
    counts.set(xlabel="agents who switch on the attractor", ylabel="samples at $R = 2^{31} - 1$")
    counts.set_xticks(range(1, len(tally)))

    times = tally[2] / tally[1]
    times_as_common = Estimate.normal(times, times * np.sqrt(1 / tally[1] + 1 / tally[2]))
    waited = Estimate.share(papers.wait.dropna("run") > 10)
    lone_share = Estimate.share(data.alone_holds_both.values[data.fickle == 1])
    claims = [
        Claim(
            "Attractors with two fickle agents are about 10 (8 to 12) times as common as with one",
            times_as_common.between(8, 12),
            {
                "one fickle agent": tally[1],
                "two fickle agents": tally[2],
                "ratio": times_as_common,
                "samples left out for want of a cycle": int(data.fickle.isnull().sum()),
            },
        ),
        Claim(
            "Of two, the first typically waits for the second (for over 10 rounds)",
            waited.above(0.5),
            {"share who wait": waited, "median wait": float(papers.wait.median())},
        ),
        Claim(
            "Only an agent who holds 'repeat the last winner' and its opposite can do it alone",
            lone_share.above(0.99),
            {"share of lone agents who do": lone_share},
        ),
    ]
    return Report(figure, claims)


def draw_sample(waiting, whole, ending, path, cohort, fickle):
    leanings = preferences(cohort, path)
    first, second = fickle[arrivals(leanings[:, fickle]).argsort()]
    waiting.plot(leanings[:, first], label="first agent")
    waiting.plot(leanings[:, second], label="second agent")
    plots.benchmark(waiting, 0, None)
    waiting.set(xlabel="round", ylabel="preference")
    plots.legend(waiting)

    k = path[:, ::-1]  # k+ across and k- up
    switched = np.diff(np.sign(leanings), axis=0).any(axis=1)
    whole.plot(*k.T, color=plots.GREY, linewidth=1, label="waiting")
    whole.plot(*k[1:][switched].T, ".", markersize=3, label="somebody switches")
    whole.plot(*k[-1], "*", color=plots.RED, markersize=10, label="attractor")
    plots.legend(whole)

    last = k[-LAST_ROUNDS - 1 :]
    for start, end, switch in zip(last[:-1], last[1:], switched[-LAST_ROUNDS:], strict=True):
        style = {"color": plots.BLUE, "linewidth": 2} if switch else {"color": plots.GREY}
        ending.annotate("", end, start, arrowprops={"arrowstyle": "-|>"} | style)
    r, q, _, p = sorted(k[-4:], key=sum)
    for name, place in zip("PQR", (p, q, r), strict=True):
        ending.annotate(name, place, (4, 4), textcoords="offset points", fontweight="bold")
    ending.plot(*last.T, ".", color=plots.BLACK)
    ending.margins(0.2)
    ending.locator_params(integer=True)
    for axes in whole, ending:
        axes.set(xlabel="$k_+$", ylabel="$k_-$")


if __name__ == "__main__":
    main(__spec__.name)
