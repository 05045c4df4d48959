"""The scripts on the standard variants, at a tiny size."""

from types import SimpleNamespace

import numpy as np
import pytest

from examples import harness
from examples.variants.market_impact import regretful_share


def measured(script, out):
    report = harness.run(f"examples.variants.{script}", "tiny", out, workers=1)[script]
    assert (out / "variants" / "tiny" / f"{script}.png").stat().st_size > 1000
    return report.measured


def test_phase_diagram(tmp_path):
    values = measured("phase_diagram", tmp_path)
    for name in "volatility", "predictability", "frozen_fraction":
        ratio = values[f"{name} / theory"]
        assert abs(ratio.value - 1) < ratio.high - ratio.low
    assert values["volatility at the least alpha"].low > 0.25
    assert values["volatility at alpha = 0.5"].high < values["volatility at alpha = 1"].low
    assert abs(values["predictability / volatility"].value) < 0.01


def test_el_farol(tmp_path):
    values = measured("el_farol", tmp_path)
    assert values["mean attendance, linear"].value == pytest.approx(60, abs=0.1)
    assert values["share of runs stuck"].value > 0.5
    assert values["share of runs stuck, sign"].value == 0
    assert 50 < values["mean attendance, long memory"].value < values["mean attendance, sign"].low
    assert values["mean attendance, sign"].high < 60


def test_market_impact(tmp_path):
    values = measured("market_impact", tmp_path)
    assert values["frozen fraction"].value > 0.95
    assert values["would gain by switching"].high < values["would gain by switching, eta = 0"].low
    assert values["volatility"].value < values["volatility, eta = 0"].value


def test_regret_in_a_game_solved_by_hand():
    # Three agents crowd side 1 in the only state. Two of them hold a table that would leave it.
    tables = np.array([[[1], [0]], [[0], [1]], [[1], [1]]])
    crowd = SimpleNamespace(n=3, strategies=tables, scores=np.array([[1, 0], [0, 1], [1, 0]]))
    assert regretful_share(crowd) == 2 / 3
    crowd.scores[0] = 0, 1
    assert regretful_share(crowd) == 0
