"""`run --output` saves the measured rounds of any game."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import minority_agents as ma
import minority_env as mg
from minority_env.cli import recording, round_table

RUN = "run --cohort classical 4 --cohort coin-flip 5 --burn-in 50 --seed 0 --quiet"


@pytest.mark.parametrize(
    ("flags", "rules", "fields"),
    [
        ("", {}, "state winner attendance capacity payoff payoff_zero"),
        ("--resources 3", {"resources": 3}, "state winner attendance payoff"),
        ("--graph ring", {"graph": mg.Graph.ring(9)}, "attendance"),
        (
            "--market",
            {"market": mg.Market()},
            "state winner attendance payoff payoff_zero demand volume returns log_price",
        ),
    ],
)
@pytest.mark.parametrize("rounds", [20, 4000])  # Only the longer run is played in windows.
def test_the_rows_are_the_measured_rounds(command, monkeypatch, flags, rules, fields, rounds):
    monkeypatch.setattr(recording, "_NUMBERS_IN_A_PIECE", 1000)
    line = f"{RUN} {flags} --rounds {rounds}"
    assert command(f"{line} --output rounds.csv") == command(line)
    sim = mg.Simulation([ma.Classical(4), ma.CoinFlip(5)], seed=0, **rules)
    sim.run(50)
    trace = sim.record(rounds)
    if "graph" in rules:
        trace = trace._replace(attendance=trace.actions.sum(axis=1))
    header = Path("rounds.csv").read_text().splitlines()[0].split(",")
    table = np.loadtxt("rounds.csv", delimiter=",", skiprows=1)
    assert table[:, 0].tolist() == list(range(50, 50 + rounds))
    assert header[-1].startswith("cohort_attendance[coin_flip]")
    names = np.array([column.partition("[")[0] for column in header])
    assert list(dict.fromkeys(names)) == ["round", *fields.split(), "cohort_attendance"]
    for name in names[1:]:
        assert_array_equal(table[:, names == name], getattr(trace, name).reshape(rounds, -1))


def test_what_cannot_be_written_is_refused_before_play(refusal):
    assert "22,222,222 rounds of this game" in refusal(f"{RUN} --rounds 1e9 --output a.csv")
    assert "must end in .csv" in refusal(f"{RUN} --output a.nc")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("error", "status"), [(KeyboardInterrupt(), 130), (OSError(28, "full"), 1)]
)
def test_a_run_that_stops_midway_leaves_the_old_file(command, monkeypatch, error, status):
    see = round_table.RoundTable.see

    def see_and_stop(table, trace):
        see(table, trace)
        raise error

    monkeypatch.setattr(round_table.RoundTable, "see", see_and_stop)
    Path("old.csv").write_text("mine")
    assert command(f"{RUN} --rounds 4000 --output old.csv").status == status
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.csv": "mine"}
