"""The frozen fraction is measured on request, and a negative predictability is explained."""

import json

import pytest

import minority_env as mg
from minority_agents import Classical

SHORT = "--burn-in 100 --rounds 1000 --quiet"
# An agent with one strategy never switches, and a coin flipper does.
EIGHT_OF_TEN = f"--cohort classical 8 strategies=1 --cohort coin-flip 2 --capacity 5 {SHORT}"
NOTE = "Read a predictability below 0 as 0."


def test_run_gives_the_frozen_fraction_and_changes_no_other_measure(command):
    line = f"run {EIGHT_OF_TEN} --seed 1"
    plain = json.loads(command(f"{line} --json").out)
    asked = json.loads(command(f"{line} --json --frozen-fraction").out)
    assert asked.pop("frozen_fraction") == 0.8
    assert asked == plain
    rows = [row.split() for row in command(f"{line} --frozen-fraction").out.splitlines()]
    assert ["frozen", "fraction", "0.8", "0"] in rows


def test_the_frozen_fraction_is_that_of_the_rounds_after_the_measured_ones(command):
    line = f"run --cohort classical 21 --memory 4 {SHORT} --seed 1 --frozen-fraction --json"
    sim = mg.Simulation(Classical(21), memory=4, seed=1)
    sim.run(1100)
    expected = mg.analysis.frozen_fraction(sim.record(1000))
    assert json.loads(command(line).out)["frozen_fraction"] == expected


def test_a_sweep_stores_the_frozen_fraction_only_if_asked(command, refusal):
    line = f"sweep {EIGHT_OF_TEN} --runs 1 --store"
    assert command(f"{line} with.db --measure frozen_fraction").status == 0
    assert command(f"{line} with.db --frozen-fraction --runs 2").status == 0
    assert mg.load_sweep("with.db").frozen_fraction.values.tolist() == [0.8, 0.8]
    assert "frozen_fraction  std. error" in command("show with.db").out
    command(f"{line} without.db")
    assert "with --frozen-fraction" in refusal("show without.db --measure frozen_fraction")
    assert "frozen agents is frozen_fraction" in command("show without.db --measure frozen").out


@pytest.mark.parametrize("start", ["run", "sweep --runs 1 --store s.db"])
def test_agents_with_a_longer_memory_have_no_frozen_fraction(command, start):
    out = command(f"{start} --cohort classical 11 memory=5 {SHORT} --frozen-fraction").out
    assert "could not be measured" in out


@pytest.mark.parametrize(("strategies", "is_negative"), [(2, True), (1, False)])
def test_a_negative_predictability_is_explained(command, strategies, is_negative):
    """With one strategy the state fixes the winner. With two, each state's winners alternate."""
    flags = f"--cohort classical 101 --strategies {strategies} --history random {SHORT} --seed 0"
    report = json.loads(command(f"run {flags} --json").out)
    assert (report["winner_predictability"] < 0) == is_negative
    assert any(note.startswith(NOTE) for note in report["notes"]) == is_negative
    for line in f"run {flags}", f"sweep {flags} --store s.db", "show s.db":
        assert (NOTE in command(line).out) == is_negative
    assert NOTE not in command("show s.db --measure waste").out
