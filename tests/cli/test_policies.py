import tomllib
from pathlib import Path

import pytest

from minority_env.cli import commands, population

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
BUNDLED = list(PROJECT["project"]["entry-points"]["minority_env.policies"])
GAMES = "", "--payoff linear --abstain", "--resources 3"
NEEDED = {"diverse-bias": "--draws 3"}


@pytest.mark.slow
@pytest.mark.parametrize("name", BUNDLED)
def test_a_policy_takes_what_is_listed_for_it_as_words_and_as_flags(command, name):
    listed = command(f"policies {name}").out.splitlines()[0]
    words, (label,) = listed.split()[1:], population.cohort_labels([name])
    as_words = commands.parse(["run", "--cohort", name, *words]).settings
    as_flags = commands.parse(["run", "--cohort", name, *(f"--{word}" for word in words)]).settings
    for setting, parameter in population.policy_settings(name).items():
        assert as_words[f"{label}_{setting}"] == as_flags[setting] == parameter.default


@pytest.mark.slow
@pytest.mark.parametrize("name", BUNDLED)
def test_every_policy_plays(command, name):
    line = f"run --cohort {name} 11 {NEEDED.get(name, '')} --burn-in 0 --rounds 50 --quiet"
    endings = (command(f"{line} {game}") for game in GAMES)
    assert f"\n{name} " in next((ending.out for ending in endings if ending.status == 0), "")


def test_a_policy_that_cannot_be_loaded_does_not_hide_the_others(command, refusal, monkeypatch):
    monkeypatch.setattr(commands.policies, "policy_names", lambda: ["absent", "classical"])
    out = command("policies").out
    assert out.startswith("absent\n    cannot be loaded: ")
    assert "\nclassical strategies=2 " in out
    assert "no policy is registered" in refusal("policies nobody")
