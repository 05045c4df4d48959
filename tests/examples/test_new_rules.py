"""The scripts on games beyond the two papers, at a tiny size."""

import pytest

from examples import harness
from examples.harness import Verdict
from intervals import agrees


def report_of(script, out):
    report = harness.run(f"examples.new_rules.{script}", "tiny", out, workers=1)[script]
    assert (out / "new_rules" / "tiny" / f"{script}.png").stat().st_size > 1000
    return report


@pytest.mark.slow
def test_a_longer_memory_wins_more(tmp_path):
    values = report_of("mixed_memories", tmp_path).measured
    assert values["win rate, memory 1"].high < 0.5
    for bit in range(2, 6):
        assert values[f"gain from bit {bit}"].low > 0


@pytest.mark.slow
def test_majority_players_calm_a_game_that_starts_from_the_replica_solution(tmp_path):
    values = report_of("majority", tmp_path).measured
    assert agrees(values["fluctuation / theory"], 1, precision=0.1)
    assert agrees(values["predictability / theory"], 1, precision=0.2)
    assert values["with followers"].high < values["with coin flippers"].low
    assert values["with coin flippers"].high < values["fluctuation, no followers"].low


@pytest.mark.slow
def test_bubbles_have_the_size_of_the_closed_form_and_need_a_short_memory(tmp_path):
    assert {claim.verdict for claim in report_of("dollar_game", tmp_path).claims} == {Verdict.HOLDS}
