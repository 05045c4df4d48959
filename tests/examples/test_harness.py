import math
import re
import sys

import numpy as np
import pytest
from scipy import stats

from examples import harness
from examples.harness import Claim, Ensemble, Estimate, Verdict, all_of
from examples.harness.ensembles import seconds_left

HOLDS, FAILS, UNDECIDED = Verdict

SCRIPT = '''"""A figure."""
from examples.harness import Claim, Ensemble, Estimate, Report
from minority_env import plots

def experiment(x, offset, seed):
    return {"y": x + offset + seed % 2}

def ensembles(scale):
    return [Ensemble("shared", experiment, {"x": [0, 0.5]}, runs=30, settings={"offset": 10})]

def replicate(scale, data):
    claim = Claim.each("y is large", {"y": Estimate.mean(data.y)}, low=5)
    return Report(plots.panels()[0], [claim])
'''


@pytest.fixture
def package(tmp_path, monkeypatch):
    folder = tmp_path / "figures"
    folder.mkdir()
    for name, text in {"__init__": "", "helper": "", "one": SCRIPT, "two": SCRIPT}.items():
        (folder / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield "figures"
    for name in [name for name in sys.modules if name.partition(".")[0] == "figures"]:
        del sys.modules[name]


def test_the_mean_has_students_interval():
    found = Estimate.mean([1, 2, np.nan, 6])
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    )
    assert Estimate.normal(0, 1).high == pytest.approx(1.96, abs=1e-3)


def test_a_share_of_none_still_has_wilsons_width():
    found = Estimate.share([False] * 10)
    assert (found.low, found.high) == pytest.approx((0, 1.96**2 / (10 + 1.96**2)), abs=1e-4)


def test_the_bootstrap_of_a_difference_of_means_matches_the_formula():
    samples = np.random.default_rng(0).normal([[5], [1]], 1, (2, 400))
    found = Estimate.bootstrap(lambda x: x[..., 0, :].mean(-1) - x[..., 1, :].mean(-1), samples)
    expected = Estimate.mean(samples[0]) - Estimate.mean(samples[1])
    assert found.value == pytest.approx(expected.value)
    # From 2,000 resamples, the width of the interval has a standard error of about 2%.
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=0.08)


def test_a_verdict_needs_the_whole_interval():
    value = Estimate(2, 1, 3)
    assert [value.above(bound) for bound in (0, 2, 4)] == [HOLDS, UNDECIDED, FAILS]
    assert [value.below(bound) for bound in (0, 2, 4)] == [FAILS, UNDECIDED, HOLDS]
    assert [value.near(2, 2), value.near(2, 0.5), value.near(9, 1)] == [HOLDS, UNDECIDED, FAILS]
    assert Estimate.mean([7]).above(0) is Estimate.mean([]).above(0) is UNDECIDED


def test_verdicts_combine():
    assert all_of(HOLDS, HOLDS) is HOLDS
    assert all_of(HOLDS, UNDECIDED) is all_of() is FAILS.given(False) is UNDECIDED
    assert all_of(HOLDS, UNDECIDED, FAILS) is FAILS
    assert Claim.each("", {"a": Estimate(2, 1, 3), "b": Estimate(5, 4, 6)}, high=4).verdict is FAILS


def test_values_are_printed_to_the_digits_that_their_interval_allows():
    assert str(Estimate(0.123456, 0.122256, 0.124656)) == "0.1235 +- 0.0012"
    assert str(Estimate(5, 4, 9)) == "5.0 (4.0 to 9.0)"
    assert str(Estimate(5, math.nan, math.nan)) == "5 (no interval)"


def test_a_package_runs_every_script_and_saves_what_it_prints(package, tmp_path, capsys):
    reports = harness.run(package, "tiny", tmp_path / "out")
    assert list(reports) == ["one", "two"]
    assert 10.25 < reports["two"].measured["y"].value < 11.25
    folder = tmp_path / "out" / package / "tiny"
    assert {"one.png", "two.png", "shared.db"} <= {file.name for file in folder.iterdir()}
    saved = (folder / "one.txt").read_text()
    assert saved.startswith("y is large: HOLDS\n    y = 10.")
    assert saved in capsys.readouterr().out


def test_the_paper_scale_first_says_how_long_it_will_take(package, tmp_path, capsys):
    harness.main(f"{package}.one", ["--scale", "paper", "--out", str(tmp_path), "--workers", "1"])
    printed = capsys.readouterr().out
    assert re.search(r"take about \d+:\d\d:\d\d of CPU time.*A figure", printed, re.DOTALL)


def test_the_estimate_counts_the_cost_of_only_the_missing_runs(tmp_path, monkeypatch):
    clock = [0.0]

    def experiment(size, seed):
        clock[0] += 2 * size
        return {"y": [size, seed % 2]}

    monkeypatch.setattr("examples.harness.ensembles.process_time", lambda: clock[0])

    def ensemble(sizes, runs):
        return Ensemble("a", experiment, {"size": sizes}, runs, cost=lambda size: size)

    overlapping = [ensemble([1, 10, 100], 4), ensemble([10], 5)]
    assert seconds_left(overlapping, tmp_path) == 2 * (111 * 4 + 10)
    ensemble([10, 100], 3).play(tmp_path, workers=1)
    assert seconds_left(overlapping, tmp_path) == 2 * (1 * 4 + 10 * 2 + 100)
    assert seconds_left([ensemble([100], 2)], tmp_path) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--workers", "0"], "at least 1"),
        (["--scale", "huge"], "invalid choice"),
        (["--out", "figures/one.py"], "one.py"),
    ],
)
def test_bad_options_end_with_a_message(package, tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stopped:
        harness.main(package, arguments)
    assert stopped.value.code != 0
    assert cause in capsys.readouterr().err
