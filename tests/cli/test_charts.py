from collections import defaultdict

import pytest
from matplotlib.colors import to_hex

SHORT = "--burn-in 50 --rounds 200 --quiet --plot p.png"


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "run",
        "run --cohort coin-flip 60 --cohort coin-flip 40 --resources [50,30,20]",
        "sweep --f-c 0:1:0.5 --memory 2,3 --runs 2 --measure waste,cohort_reward",
        "sweep --f-c 0:1:0.5 --runs 2 --measure waste,cohort_reward,state_probability",
    ],
)
def test_a_colour_has_one_meaning_and_the_legend_covers_no_panel(command, figures, line):
    command(f"{line} {SHORT}")
    (figure,), meanings = figures, defaultdict(set)
    for drawn in (drawn for axes in figure.axes for drawn in axes.lines):
        label = "" if drawn.get_label().startswith("_") else drawn.get_label()
        meanings[to_hex(drawn.get_color()), drawn.get_linestyle()].add(label)
    assert all(len(labels) == 1 for labels in meanings.values())
    figure.draw_without_rendering()
    box = figure.legends[0].get_window_extent()
    assert not any(box.overlaps(axes.get_tightbbox()) for axes in figure.axes)
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("population", "sizes"),
    [
        ("--cohort classical --n 11,21", [11, 21]),
        ("--cohort classical 10,20 --cohort q-learning 1 --alpha 0.3", [11, 21]),
        ("--cohort classical", [301]),
    ],
)
def test_against_states_per_agent(command, figures, population, sizes):
    command(f"sweep {population} --memory 1:3 --against states-per-agent --runs 1 {SHORT}")
    *lines, chance = figures[0].axes[1].lines
    assert [line.get_xdata().tolist() for line in lines] == [[2 / n, 4 / n, 8 / n] for n in sizes]
    assert chance.get_label() == "coin flipping"


def test_the_benchmark_is_that_of_the_capacity_in_play(command, figures):
    line = f"sweep --cohort coin-flip 100 --memory 1:2 --measure volatility --runs 1 {SHORT}"
    command(f"{line} --capacity 60")
    command(f"{line} --capacity 50,60")
    one, several = ({x.get_label(): x.get_ydata()[0] for x in f.axes[0].lines} for f in figures)
    assert one["coin flipping"] == 0.25 + 10**2 / 100
    assert "coin flipping" not in several
