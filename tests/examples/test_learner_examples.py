"""The scripts on the library of learners, at a tiny size."""

import pytest

from examples import harness

pytestmark = pytest.mark.slow


def measured(script, out):
    report = harness.run(f"examples.learners.{script}", "tiny", out, workers=1)[script]
    assert (out / "learners" / "tiny" / f"{script}.png").stat().st_size > 1000
    return report.measured


def test_tournament(tmp_path):
    values = measured("tournament", tmp_path)
    assert values["waste of regret-matching"].high < values["waste of exp3"].low
    assert values["waste of exp3"].high < 0.25 < values["waste of hedge"].low
    assert values["coin-flip among hedge"].low > 0


def test_genes(tmp_path):
    values = measured("genes", tmp_path)
    # A flat density has 0.2 of its genes at the extremes, and coin flipping wastes 0.25.
    assert values["extreme, prize 0.9"].high < 0.2 < values["extreme, prize 1"].low
    assert values["waste, prize 1"].high < 0.25 < values["waste, prize 0.9"].low


def test_arthur(tmp_path):
    values = measured("arthur", tmp_path)
    assert values["attendance, 10 predictors"].near(60, 5) is harness.Verdict.HOLDS
    independent = (100 * 0.6 * 0.4) ** 0.5
    assert values["deviation, 2 predictors"].high < independent
    assert independent < values["deviation, 10 predictors"].low
    assert values["deviation, 10 predictors"].high < values["deviation, 20 predictors"].low


def test_temperature(tmp_path):
    values = measured("temperature", tmp_path)
    assert values["waste at 0.1"].value == pytest.approx(0.25 / 101)
    assert values["waste at 0.3 with the maximum"].high < values["waste at 0.3"].low
    assert values["waste at 0.5"].low > 0.25
