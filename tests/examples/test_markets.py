"""The script on markets, at a tiny size."""

import pytest

from examples import harness
from intervals import agrees


@pytest.mark.slow
def test_evolving_capitals(tmp_path):
    reports = harness.run("examples.markets", "tiny", tmp_path, workers=1)
    values = reports["evolving_capitals"].measured
    assert (tmp_path / "markets" / "tiny" / "evolving_capitals.png").stat().st_size > 1000
    gap = values["H/N_p less theory at n_s = 1"]
    assert abs(gap.value) < 1.5 * (gap.high - gap.value) < 0.15
    assert agrees(values["survivors at n_s = 1"], 0.5, precision=0.1)
    for control in "fixed at 0.1", "fixed at 1":
        thin = values[f"log_kurtosis, {control}, n_s = 2"]
        assert thin.high < values["log_kurtosis, wealth, n_s = 2"].low
