"""The leaderboard's page and figure."""

import math

import numpy as np

from minority_env import plots
from minority_env.benchmark import MEASURES, mean_and_margin
from minority_env.benchmark.summaries import as_text

BASELINE = "coin-flip"
PICTURE = "images/rl-leaderboard.png"
INTRODUCTION = f"""# Leaderboard

`python -m examples.rl.leaderboard --pages docs` writes this page. Learners are in order of reward,
and each figure has its 95% interval. [The benchmark](benchmark.md#the-leaderboard) has the method.

![Each learner's reward in each scenario]({PICTURE})
"""


def estimate(values):
    """The mean and its margin, which for a trained learner covers both crowds and trainings."""
    if "training" not in values.dims:
        return tuple(each.item() for each in mean_and_margin(values))
    mean, over_crowds = mean_and_margin(values.mean("training"))
    _, over_trainings = mean_and_margin(values.mean("run").rename(training="run"))
    return mean.item(), math.hypot(over_crowds, over_trainings)


def ranking(results, scenario):
    """The scores of those who played the scenario, the best first."""
    played = {
        name: data.sel(scenario=scenario)
        for name, data in results.items()
        if scenario in data["scenario"]
    }
    return dict(sorted(played.items(), key=lambda item: -item[1]["reward"].mean()))


def table(ranked):
    rows = [["learner", *MEASURES, "runs", "training"], ["---", *["--:"] * (len(MEASURES) + 2)]]
    for name, data in ranked.items():
        runs, cost = str(data.sizes["run"]), ""
        if "training" in data.dims:
            runs = f"{data.sizes['training']} x {runs}"
            cost = f"{data['training_seconds'].mean().item():.1f} s"
        cells = [as_text(each, *estimate(data[each])).replace("+-", "±") for each in MEASURES]
        rows.append([f"**{name}**" if name == BASELINE else name, *cells, runs, cost])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def plot(results, scenarios):
    columns, names = min(5, len(scenarios)), list(results)
    rows = math.ceil(len(scenarios) / columns)
    figure, panels = plots.panels(rows, columns, size=(2.7, 3.4), sharey=True)
    for axes, scenario in zip(panels, scenarios, strict=False):
        for name, data in ranking(results, scenario).items():
            mean, margin = estimate(data["reward"])
            color = plots.RED if "training" in data.dims else plots.BLUE
            if name == BASELINE:
                color = plots.GREY
                axes.axvline(mean, color=color, linestyle="--", linewidth=1)
            axes.errorbar(mean, names.index(name), xerr=margin, fmt="o", color=color, markersize=3)
        axes.set_title("", loc="left")
        axes.set_title(scenario, fontsize=10)
        axes.grid(axis="y", linewidth=0.3)
    panels[0].set_yticks(np.arange(len(names)), names)
    panels[0].invert_yaxis()
    figure.supxlabel("reward a round (blue: learns as it plays; red: trained first)", fontsize=10)
    return figure


def write(results, scenarios, folder):
    (folder / PICTURE).parent.mkdir(parents=True, exist_ok=True)
    plots.save(plot(results, scenarios), folder / PICTURE, dpi=110)
    tables = [f"## {each}\n\n{table(ranking(results, each))}" for each in scenarios]
    (page := folder / "leaderboard.md").write_text("\n".join([INTRODUCTION, *tables]), "utf-8")
    return page
