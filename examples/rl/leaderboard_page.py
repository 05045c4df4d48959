"""The leaderboard's page and figure."""

import math

from minority_env import plots
from minority_env.benchmark import aggregate, mean_and_margin

YARDSTICKS = "expert", "best blind script", "coin flipping"
COLORS = {"online": plots.BLUE, "frozen": plots.RED}
PICTURE = "images/rl-leaderboard.png"
PAGE = """# Leaderboard

A score is 0 for the best blind script and 1 for the expert. Learners who play the whole suite are
ranked by the interquartile mean (IQM) of their scores, shown with its 95% interval.

**Ties** lists the ranks from which a learner cannot be told apart, because the paired interval of
their difference holds 0. In each scenario the best learner's score is bold, and so is any that ties
with it. These intervals are not widened for the number of comparisons.
[The benchmark](benchmark.md#the-leaderboard) has the method, and the command that writes this page.

{table}
![Each learner's score in the suite and in each scenario]({picture})
"""


def ranking(data):
    """Each learner's aggregate, the best first. Last come, with None, those who skip a scenario."""
    found = {name: aggregate(data.sel(learner=name)) for name in data["learner"].values.tolist()}
    whole = {name: each for name, each in found.items() if each.scenarios == data.sizes["scenario"]}
    ranked = dict(sorted(whole.items(), key=lambda item: -item[1].iqm))
    return ranked | {name: None for name in found if name not in ranked}


def is_tied(data, one, other):
    lead = aggregate(data.sel(learner=one), data.sel(learner=other))
    return lead.low <= 0 <= lead.high


def table(data, ranked):
    learners = [name for name in ranked if name not in YARDSTICKS]
    ranks = {name: rank for rank, name in enumerate(filter(ranked.get, learners), 1)}
    means, _ = mean_and_margin(data["score"])
    best = means.sel(learner=learners).idxmax("learner")
    lag, margin = mean_and_margin(data["score"].sel(learner=best, drop=True), data["score"])
    scenarios = [name.removesuffix("-v1") for name in data["scenario"].values.tolist()]
    rows = [["", "Learner", "Learning", "Decentralised", "IQM", "Ties", *scenarios]]
    rows.append(["--:", *["---"] * 5, *["--:"] * len(scenarios)])
    for name, overall in ranked.items():
        own, leads = data.sel(learner=name), (lag <= margin).sel(learner=name).values
        others = [each for each in ranks if name in ranks and each != name]
        ties = [str(ranks[each]) for each in others if is_tied(data, *sorted([name, each]))]
        row = [str(ranks.get(name, "")), name if name in learners else f"*{name}*"]
        row += [own["learning"].item(), "yes" if own["decentralized"] else "no"]
        row += [str(overall or ""), ", ".join(ties)]
        for mean, leading in zip(means.sel(learner=name).values, leads, strict=True):
            cell = "" if math.isnan(mean) else f"{mean:+z.2f}"
            row.append(f"**{cell}**" if leading and name in learners else cell)
        rows.append(row)
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def plot(data, ranked):
    scenarios, (means, margins) = data["scenario"].values, mean_and_margin(data["score"])
    columns = min(5, len(scenarios) + 1)
    rows = math.ceil((len(scenarios) + 1) / columns)
    figure, panels = plots.panels(rows, columns, size=(2.4, 3.5), sharey=True)
    for place, (name, overall) in enumerate(ranked.items()):
        color = plots.GREY if name in YARDSTICKS else COLORS[data["learning"].loc[name].item()]
        style = {"fmt": "o", "color": color, "markersize": 3.5}
        if overall:
            ends = [[max(overall.iqm - overall.low, 0)], [max(overall.high - overall.iqm, 0)]]
            panels[0].errorbar(overall.iqm, place, xerr=ends, **style)
        for axes, scenario in zip(panels[1:], scenarios, strict=False):
            at = {"learner": name, "scenario": scenario}
            axes.errorbar(means.loc[at].item(), place, xerr=margins.loc[at].item(), **style)
    for axes, title in zip(panels, ["the suite (IQM)", *scenarios], strict=False):
        axes.axvspan(0, 1, color=plots.GREY, alpha=0.12, linewidth=0)
        axes.set_title("", loc="left")
        axes.set_title(title, fontsize=10)
        axes.grid(axis="y", linewidth=0.3)
    for axes in panels[len(scenarios) + 1 :]:
        axes.remove()
    panels[0].set_yticks(range(len(ranked)), list(ranked))
    panels[0].invert_yaxis()
    label = (
        "score, shaded from floor to reference (blue: learns online; orange: trained and frozen)"
    )
    figure.supxlabel(label, fontsize=10)
    return figure


def write(data, folder):
    ranked = ranking(data)
    (folder / PICTURE).parent.mkdir(parents=True, exist_ok=True)
    plots.save(plot(data, ranked), folder / PICTURE, dpi=110)
    text = PAGE.format(table=table(data, ranked), picture=PICTURE)
    (page := folder / "leaderboard.md").write_text(text, "utf-8")
    return page
