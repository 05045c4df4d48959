"""The command plays, reports and draws markets."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import minority_agents as ma
import minority_env as mg

SHORT = "--burn-in 50 --rounds 4000 --quiet"
TRADERS = "--payoff linear --cohort classical 4 --cohort classical 9"
FORECAST = "run --cohort classical 9 --payoff majority --quiet --market impact=0 outside="


@pytest.mark.parametrize(
    ("words", "traders", "rules"),
    [
        ("wealth=2 --market", ma.WithWealth(ma.Classical(9), wealth=2), {}),
        (
            "stake-share=0.3 --market --abstain",
            ma.WithWealth(ma.Classical(9), 0.3),
            {"abstain": True},
        ),
        (
            "stakes=2.5 --market depth=50 impact=0.5",
            ma.WithStakes(ma.Classical(9), 2.5),
            {"market": mg.Market(50, 0.5)},
        ),
    ],
)
def test_flags_give_the_market_that_python_gives(command, words, traders, rules):
    line = f"run {SHORT} --seed 3 {TRADERS} {words}"
    report = json.loads(command(f"{line} --json").out)
    rules = {"market": mg.Market(), "payoff": "linear"} | rules
    sim = mg.Simulation([ma.Classical(4), traders], seed=3, **rules)
    sim.run(50)
    trace = sim.record(4000)
    assert report["game"]["market"] == vars(rules["market"])
    assert report["coin_flipping"] is None
    assert "volatility" not in report
    assert_allclose(report["waste"], np.mean(trace.demand**2) / (4 * 13))
    assert_allclose(report["return_deviation"], trace.returns.std())
    assert_allclose(report["kurtosis"], stats.kurtosis(trace.returns, fisher=False))
    wealth = sim.cohorts[1].wealth.mean() if isinstance(traders, ma.WithWealth) else None
    assert report["cohort_wealth"] == [None, wealth]

    text = command(line).out
    assert "coin flipping" not in text
    assert re.search(rf"kurtosis +{report['kurtosis']:.4g}\n", text)
    buyers, sellers = ((trace.actions[:, 4:] == side).sum(axis=1).mean() for side in (1, 0))
    assert re.search(rf"classical +9 +{buyers:.4g} +{sellers:.4g} ", text)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--market --impact 0", "--market impact=X"),
        ("--market deep=1", "use depth, impact, outside"),
        ("--market depth=0", "depth must be"),
        ("--market outside=returns.csv", "@FILE"),
        ("--market outside=[1,2,3]", "has 3 returns, and this run would play 22,000,000"),
        ("--market outside=[1,2,3] --burn-in 0 --rounds 2 --frozen-fraction", "would play 4"),
        ("--market --resources 3", "leave resources out"),
        ("--cohort classical wealth=1", "add --market"),
        ("--market --cohort classical wealth=1 stakes=2", "only one of the two"),
        ("--market --cohort coin-flip --cohort classical wealth=1 share=0.1", "stake-share="),
        ("--market --cohort classical 11 wealth=1 share=0.1", "stake-share="),
    ],
)
def test_bad_flags(refusal, line, cause):
    assert cause in refusal(f"run {line}")


@pytest.mark.parametrize("name", ["series.csv", "series.txt"])
@pytest.mark.parametrize("gap", ["", '""', "nan", "NA", "#N/A", "inf", "1%"])
@pytest.mark.parametrize("line", [2, 3])
def test_a_gap_in_a_series_is_refused_with_its_line(refusal, name, gap, line):
    lines = ["return", "0.01", "-0.02", "0.03"]
    lines[line - 1] = gap
    Path(name).write_text("\n".join(lines))
    assert f"line {line} of {name}" in refusal(f"{FORECAST}@{name} --burn-in 0 --rounds 2")


def test_a_series_is_played_to_its_end_and_drawn(command, figures):
    Path("series.txt").write_text("# daily\n0.01\n-2e-2\n# a holiday\n0\n0.04\n\n")
    assert command(f"{FORECAST}@series.txt --burn-in 1 --rounds 3 --plot p.png").status == 0
    price, _ = figures[0].axes
    assert_allclose(price.lines[0].get_xydata(), [[1, -0.01], [2, -0.01], [3, 0.03]])


def test_the_plot_keeps_the_extreme_returns_and_ends_on_the_wealth_reported(command, figures):
    line = f"run {SHORT} --seed 0 {TRADERS} wealth=1 --market --json --plot p.png --output r.csv"
    report = json.loads(command(line).out)
    rounds = np.genfromtxt("r.csv", delimiter=",", names=True)
    price, returns, wealth = figures[0].axes
    drawn = np.array(returns.collections[0].get_segments())[..., 1]
    assert len(drawn) < 1100
    assert (drawn.min(), drawn.max()) == (rounds["returns"].min(), rounds["returns"].max())
    assert price.lines[0].get_xydata()[-1].tolist() == [4049, rounds["log_price"][-1]]
    assert wealth.lines[0].get_ydata()[-1] == report["cohort_wealth"][1]


def test_a_sweep_of_markets_resumes_and_is_drawn_without_coin_flipping(command, refusal, figures):
    series = np.random.default_rng(0).normal(0, 0.01, 4050)
    np.savetxt("series.txt", series)
    line = f"sweep {SHORT} {TRADERS} wealth=1 --memory 2,3 --runs 2 --store a.db --plot p.png"
    line += " --market outside=@series.txt impact="
    assert command(f"{line}0,").status == 0
    ending = command(f"{line}0,1, --against states-per-agent")
    assert "8 of 8 runs" in ending.out
    panels = figures[1].axes
    assert [panel.get_ylabel() for panel in panels] == ["predictability", "waste", "kurtosis"]
    assert "coin flipping" not in [each.get_label() for panel in panels for each in panel.lines]
    data = mg.load_sweep("a.db")
    assert_allclose(data.return_deviation.sel(market_impact=0), series[50:].std())
    assert data.cohort_wealth.dims[-1] == "cohort"
    assert "--measure must be" in refusal(f"{line}0, --measure volatility")
    series[-1] = 0
    np.savetxt("series.txt", series)
    assert "market_outside" in refusal(f"{line}0,1,")


def test_a_market_without_producers_comes_to_rest_and_the_report_says_so(command):
    line = "run --market --payoff linear --burn-in 2e4 --rounds 1000 --seed 0 --quiet"
    assert "no longer vary" in command(f"{line} --cohort classical 31 wealth=1").out
    with_producers = "--history random --states 64 --cohort classical 31 --cohort classical 9"
    assert "no longer vary" not in command(f"{line} {with_producers} wealth=1").out
