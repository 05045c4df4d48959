import csv
import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

SHORT = "--burn-in 50 --rounds 400 --quiet --cohort coin-flip 60 --cohort coin-flip 40"


def test_the_tables_of_a_run_give_each_resource_and_the_abstainers(command, figures):
    line = f"run {SHORT} --resources [50,25,5] --abstain --seed 1"
    report, out = json.loads(command(f"{line} --json").out), command(f"{line} --plot p.png").out
    rows = [line.split() for line in out.splitlines()]
    attendance, variance = report["mean_attendance"], report["variance"]
    assert out.startswith("100 agents, memory 3, 3 resources, may abstain, sign payoff")
    assert ["waste", f"{report['waste']:.4g}", "5.435"] in rows
    assert ["0", "50", f"{attendance[0]:.4g}", f"{variance[0]:.4g}", "1"] in rows
    assert ["2", "5", f"{attendance[2]:.4g}", f"{variance[2]:.4g}", "0"] in rows
    assert f"\n{100 - sum(attendance):.4g} agents abstain" in out
    assert rows[-1][-1] == f"{sum(report['cohort_attendance'][1]):.4g}"
    *_, stacked, capacities = figures[0].axes[1].patches
    assert stacked.get_data().values == pytest.approx(attendance)
    assert capacities.get_data().values.tolist() == [50, 25, 5]


def test_many_resources_make_a_short_table(command):
    out = command(f"run {SHORT} --resources 1000 --memory 1 --payoff share").out
    assert "and 988 more" in out
    heading_and_tables = out.split("\n\n")[:4]
    assert len("\n\n".join(heading_and_tables).splitlines()) < 30


@pytest.mark.slow
def test_a_sweep_over_resources_is_tabulated_drawn_and_exported(command, figures):
    line = f"sweep {SHORT} --resources 2,3,50 --memory 1 --runs 2 --store s.db --output s.nc"
    assert command(line).status == 0
    out = command("show s.db --against states-per-agent --plot p.png --output s.csv").out
    assert all(f"{name}  std. error" in out for name in ("waste", "utilization"))
    assert figures[0].axes[1].lines[0].get_xdata().tolist() == [0.02, 0.03, 0.5]
    data = xr.load_dataset("s.nc")
    assert data.cohort_attendance.dims == ("resources", "run", "cohort", "resource")
    np.testing.assert_allclose(data.mean_attendance.sum("resource"), 100)
    rows = list(csv.DictReader(Path("s.csv").read_text().splitlines()))
    assert [row["mean_attendance[2]"] != "" for row in rows] == [False] * 2 + [True] * 4


def test_the_benchmark_is_that_of_the_resources(command, figures):
    command(f"sweep {SHORT} --resources 4 --memory 1:2 --measure waste,variance --plot p.png")
    assert [axes.lines[-1].get_ydata()[0] for axes in figures[0].axes] == [3 / 8, 3 / 16]
