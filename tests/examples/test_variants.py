"""The scripts on the standard variants, at a tiny size."""

from types import SimpleNamespace

import numpy as np
import pytest

from examples import harness
from examples.variants.market_impact import regretful_share
from intervals import agrees


def measured(script, out):
    report = harness.run(f"examples.variants.{script}", "tiny", out, workers=1)[script]
    assert (out / "variants" / "tiny" / f"{script}.png").stat().st_size > 1000
    return report.measured


@pytest.mark.slow
def test_phase_diagram(tmp_path):
    values = measured("phase_diagram", tmp_path)
    for name in "waste", "predictability", "frozen_fraction":
        assert agrees(values[f"{name} / theory"], 1, precision=0.12)
    assert values["waste at the least alpha"].low > 0.25
    assert values["waste at alpha = 0.5"].high < values["waste at alpha = 1"].low
    assert abs(values["predictability / waste"].value) < 0.01


@pytest.mark.slow
def test_el_farol(tmp_path):
    values = measured("el_farol", tmp_path)
    for payoff in "linear", "sign":
        assert values[f"mean attendance, {payoff}"].between(58, 60) is harness.Verdict.HOLDS
    assert values["share of runs that stop"].value == 0
    assert values["predictability, linear"].high < values["predictability, sign"].low
    assert values["winner_predictability, sign"].high < values["winner_predictability, linear"].low
    assert 50 < values["mean attendance, long memory"].value < values["mean attendance, sign"].low


@pytest.mark.slow
def test_market_impact(tmp_path):
    values = measured("market_impact", tmp_path)
    assert values["frozen fraction"].value > 0.95
    assert values["would gain by switching"].high < values["would gain by switching, eta = 0"].low
    assert values["waste"].value < values["waste, eta = 0"].value


def test_regret_in_a_game_solved_by_hand():
    # Three agents crowd side 1 in the only state. Two of them hold a table that would leave it.
    tables = np.array([[[1], [0]], [[0], [1]], [[1], [1]]])
    crowd = SimpleNamespace(n=3, strategies=tables, scores=np.array([[1, 0], [0, 1], [1, 0]]))
    assert regretful_share(crowd) == 2 / 3
    crowd.scores[0] = 0, 1
    assert regretful_share(crowd) == 0
