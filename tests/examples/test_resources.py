"""The scripts on games with resources, at a tiny size."""

import pytest

from examples import harness
from examples.harness import Verdict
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
    for where in "epsilon = 0, n_s = 2", "epsilon = 0.1, n_s = 5":
        assert agrees(report.measured[f"predictability at {where} / theory"], 1, precision=0.2)
        assert agrees(report.measured[f"active at {where} / theory"], 1, precision=0.06)


@pytest.mark.slow
def test_fat_tails(tmp_path):
    values = report_of("fat_tails", tmp_path).measured
    for name in "log10 kurtosis", "lag 10":
        assert values[f"{name}, few speculators"].high < values[f"{name}, many speculators"].low
