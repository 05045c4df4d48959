"""The scripts on games with resources, at a tiny size."""

import numpy as np
import pytest

from examples import harness
from examples.harness import Verdict
from examples.resources.checked import agreement
from intervals import agrees


def report_of(script, out):
    report = harness.run(f"examples.resources.{script}", "tiny", out, workers=1)[script]
    assert (out / "resources" / "tiny" / f"{script}.png").stat().st_size > 1000
    return report


@pytest.mark.slow
@pytest.mark.parametrize("script", ["multi_choice", "kolkata"])
def test_every_claim_holds(script, tmp_path):
    assert {claim.verdict for claim in report_of(script, tmp_path).claims} == {Verdict.HOLDS}


@pytest.mark.slow
def test_grand_canonical(tmp_path):
    report = report_of("grand_canonical", tmp_path)
    assert report.claims[-1].verdict == Verdict.HOLDS
    for where in "epsilon = 0, n_s = 2", "epsilon = 0.1, n_s = 5":
        assert agrees(report.measured[f"predictability at {where} / theory"], 1, precision=0.2)
        assert agrees(report.measured[f"active at {where} / theory"], 1, precision=0.06)


@pytest.mark.slow
def test_fat_tails(tmp_path):
    values = report_of("fat_tails", tmp_path).measured
    for name in "log10 kurtosis", "lag 10":
        assert values[f"{name}, few speculators"].high < values[f"{name}, many speculators"].low


@pytest.mark.slow
def test_synergy_is_not_judged_before_it_can_have_settled(tmp_path):
    report = report_of("synergy", tmp_path)
    assert {claim.verdict for claim in report.claims[:3]} == {Verdict.UNDECIDED}
    assert report.measured["correlation at f_c = 0.5"].value < 0


def test_agreement_counts_both_standard_errors():
    runs = np.tile([-1.0, 1.0], 13) * 15  # a mean of 0, with a standard error of 3
    assert agreement("", {"x": (runs, 19.9, 4)}).verdict == Verdict.HOLDS
    assert agreement("", {"x": (runs, 0, 4), "y": (runs, 20.1, 4)}).verdict == Verdict.FAILS
    assert agreement("", {"x": (runs[:4], 0, 4)}).verdict == Verdict.UNDECIDED
