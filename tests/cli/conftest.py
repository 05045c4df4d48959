import shlex
from typing import NamedTuple

import pytest

from minority_env import Game, Simulation
from minority_env.cli import charts, commands, main, population, scenario


class Ending(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Carry out a command line in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    return lambda line: Ending(main(shlex.split(line)), *capsys.readouterr())


@pytest.fixture
def refusal(command, monkeypatch):
    """The one line that a bad command gets, before play begins. A check may try one round."""
    run = Simulation.run

    def trial(sim, rounds, **keywords):
        return run(sim, 1) if rounds == 1 else pytest.fail("it played")

    def refuse(line):
        with monkeypatch.context() as patch:
            patch.setattr(Simulation, "run", trial)
            status, out, err = command(line)
        assert status in (1, 2)
        assert out == ""
        assert err.startswith("minority-env: error: ")
        assert err.count("\n") == 1
        return err

    return refuse


@pytest.fixture
def game_of(tmp_path, monkeypatch):
    """The game that `run` would play in `tmp_path` with these flags and this seed."""
    monkeypatch.chdir(tmp_path)

    def make(flags, seed=0):
        settings = commands.parse(f"run --cohort classical {flags}".split()).settings
        return Game(population.agent_count(settings), **scenario.game_settings(settings, seed))

    return make


@pytest.fixture
def figures(monkeypatch):
    """The figures that are drawn, which are then not rendered."""
    drawn = []
    monkeypatch.setattr(charts, "save", lambda figure, path: drawn.append(figure))
    return drawn
