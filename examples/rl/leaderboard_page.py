"""Writes the leaderboards' page, with a table and a figure for each suite."""

import math
from itertools import combinations

from examples.rl.entries import ENTRIES
from minority_env import plots
from minority_env.benchmark import aggregate, mean_and_margin

COLORS = {"online": plots.BLUE, "frozen": plots.RED}
PICTURES = {"v1": "images/rl-leaderboard.png", "coordination": "images/rl-coordination.png"}
PAGE = """# Leaderboard

Learners are ranked by the interquartile mean (IQM) of their scores, shown with its 95% interval.
Entries in italics are there for comparison. A learner has no rank if it skips a scenario, or if it
has a single run and so no interval. **Runs** is the number of crowds in each scenario, times the
number of trainings.

**Ties** lists the ranks from which a learner cannot be told apart, because the paired interval of
their difference holds 0, on the crowds that both met. In each scenario the best learner's score is
bold, and so is any that ties with it. These intervals are not widened for the number of
comparisons. [The benchmark](benchmark.md#the-leaderboards) has the method, and the command that
writes this page.

## The v1 suite

A score is 0 for the best blind script and 1 for the expert.

{tables[v1]}
![Each learner's score in the v1 suite and in each scenario]({pictures[v1]})

## The coordination suite

A score is 0 for the waste of coin flipping and 1 for the least possible waste. In the tide, 0 takes
coins that are biased to the capacity. In brackets is the Gini coefficient of the agents' wins,
which is 0 if all win equally often, and about 0.5 if the same half always lose. **Warm-up** is the
number of rounds that an entry played before it was measured.

{tables[coordination]}
![Each learner's score in the coordination suite and in each scenario]({pictures[coordination]})
"""


class Standings:
    """These are the aggregates, ranks and ties of one suite's listed runs.

    Attributes:
        overall: The aggregate of each entry that plays every scenario, the best first.
        names: All the entries in the table's order, with those who skip a scenario last.
        learners: Those entries that are not yardsticks, and have an interval.
        ranks: The rank of each of those learners that plays every scenario.
    """

    def __init__(self, suite, data):
        self.data = data
        listed = data["learner"].values.tolist()
        self.yardsticks = [name for name in listed if ENTRIES[suite][name].is_yardstick]
        found = {name: aggregate(data.sel(learner=name)) for name in listed}
        whole = [name for name in listed if found[name].scenarios == data.sizes["scenario"]]
        whole.sort(key=lambda name: found[name].iqm, reverse=True)
        self.overall = {name: found[name] for name in whole}
        self.names = whole + [name for name in listed if name not in whole]
        self.learners = [
            name for name in self.names if name not in self.yardsticks and self.runs(name) > 1
        ]
        ranked = [name for name in self.learners if name in whole]
        self.ranks = {name: rank for rank, name in enumerate(ranked, 1)}
        self.means, self.margins = mean_and_margin(data["score"])

    def runs(self, name):
        return self.data["runs"].sel(learner=name).item()

    def ties(self):
        """List for each learner the ranks from which it cannot be told apart."""
        ties = {name: [] for name in self.names}
        for pair in combinations(self.ranks, 2):
            one, other = sorted(pair)
            shared = self.data.isel(run=slice(min(self.runs(one), self.runs(other))))
            lead = aggregate(shared.sel(learner=one), shared.sel(learner=other))
            if lead.low <= 0 <= lead.high:
                ties[one].append(self.ranks[other])
                ties[other].append(self.ranks[one])
        return ties

    def leaders(self):
        """Tell, over (`learner`, `scenario`), who is the best learner or ties with it."""
        scores = self.data["score"]
        best = self.means.sel(learner=self.learners).idxmax("learner")
        lag, margin = mean_and_margin(scores.sel(learner=best, drop=True), scores)
        return (lag <= margin) & scores["learner"].isin(self.learners)


def table(standings):
    ties = standings.ties()
    leaders = standings.leaders()
    rows = []
    for name in standings.names:
        own = standings.data.sel(learner=name)
        row = {
            "": str(standings.ranks.get(name, "")),
            "Learner": f"*{name}*" if name in standings.yardsticks else name,
            "Learning": own["learning"].item(),
            "Decentralised": "yes" if own["decentralized"] else "no",
            "Runs": runs_and_trainings(own),
        }
        if "warm_up" in own:
            row["Warm-up"] = f"{own['warm_up'].max().item():,.0f}"
        row["IQM"] = str(standings.overall.get(name, ""))
        row["Ties"] = ", ".join(map(str, sorted(ties[name])))
        for scenario in own["scenario"].values.tolist():
            at = {"learner": name, "scenario": scenario}
            cell = score_cell(standings.means.loc[at].item(), leaders.loc[at].item())
            if cell and "warm_up" in own:
                cell += f" ({standings.data['gini'].loc[at].mean().item():.2f})"
            row[scenario.removesuffix("-v1")] = cell
        rows.append(row)
    words = "Learner", "Learning", "Decentralised", "IQM", "Ties"
    alignments = ["---" if heading in words else "--:" for heading in rows[0]]
    lines = [rows[0].keys(), alignments, *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def runs_and_trainings(own):
    trainings = own["score"].count("training").max().item()
    if trainings == 1:
        return str(own["runs"].item())
    return f"{own['runs'].item()} \N{MULTIPLICATION SIGN} {trainings}"


def score_cell(mean, is_leading):
    if math.isnan(mean):
        return ""
    return f"**{mean:+z.2f}**" if is_leading else f"{mean:+z.2f}"


def plot(standings):
    scenarios = standings.data["scenario"].values.tolist()
    titles = ["the suite (IQM)", *scenarios]
    rows = math.ceil(len(titles) / 3)
    height = 0.8 + 0.17 * len(standings.names)
    figure, panels = plots.panels(rows, 3, size=(3.4, height), sharey=True)
    for place, name in enumerate(standings.names):
        if name in standings.yardsticks:
            color = plots.GREY
        else:
            color = COLORS[standings.data["learning"].loc[name].item()]
        style = {"fmt": "o", "color": color, "markersize": 3.5}
        if overall := standings.overall.get(name):
            panels[0].errorbar(overall.iqm, place, xerr=overall.high - overall.iqm, **style)
        for axes, scenario in zip(panels[1:], scenarios, strict=False):
            at = {"learner": name, "scenario": scenario}
            margin = standings.margins.loc[at].item()
            axes.errorbar(standings.means.loc[at].item(), place, xerr=margin, **style)
    for axes, title in zip(panels, titles, strict=False):
        axes.axvspan(0, 1, color=plots.GREY, alpha=0.12, linewidth=0)
        axes.set_title("", loc="left")
        axes.set_title(title, fontsize=10)
        axes.grid(axis="y", linewidth=0.3)
    for axes in panels[len(titles) :]:
        axes.remove()
    panels[0].set_yticks(range(len(standings.names)), standings.names)
    panels[0].invert_yaxis()
    key = "blue: learns online; orange: trained and frozen; grey: for comparison"
    figure.supxlabel(f"score, shaded from 0 to 1 ({key})", fontsize=10)
    return figure


def write(boards, folder):
    """Write the page and its pictures, from the listed runs of each suite."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    tables = {}
    for suite, data in boards.items():
        standings = Standings(suite, data)
        plots.save(plot(standings), folder / PICTURES[suite], dpi=110)
        tables[suite] = table(standings)
    page = folder / "leaderboard.md"
    page.write_text(PAGE.format(tables=tables, pictures=PICTURES), "utf-8")
    return page
