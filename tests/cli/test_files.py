"""No file and no finished run is lost."""

import csv
import errno
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import xarray as xr

import minority_env as mg
from minority_env import plots
from minority_env._support.files import replacing
from minority_env.cli import files

SHORT = "sweep --burn-in 50 --rounds 200 --runs 2 --f-c 0.5"


@pytest.mark.parametrize(("flag", "name"), [("--output", "a.nc"), ("--plot", "a.png")])
def test_another_store_is_not_overwritten(command, refusal, flag, name):
    command(f"{SHORT} --store {name}")
    assert "it is a store" in refusal(f"{SHORT} {flag} {name}")
    assert mg.load_sweep(name).attrs["finished_runs"] == 2


def test_nor_is_one_that_appears_during_the_sweep(command):
    def write():
        with replacing(Path("a.csv")) as draft:
            draft.write_text("new")
            command(f"{SHORT} --store a.csv")

    with pytest.raises(ValueError, match="it is a store"):
        write()
    assert mg.load_sweep("a.csv").attrs["finished_runs"] == 2


def test_a_failed_export_keeps_the_old_file_and_costs_no_other_result(command, monkeypatch):
    def fill_the_disk(data, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(files, "_write_csv", fill_the_disk)
    monkeypatch.setattr(plots, "save", lambda figure, path: path.write_text("picture"))
    Path("old.csv").write_text("mine")
    status, out, err = command(f"{SHORT} --quiet --output old.csv --plot new.png")
    assert (status, "cannot write old.csv: No space" in err, "2 of 2" in out) == (1, True, True)
    left = {path.name: path.read_text() for path in Path().iterdir()}
    assert left == {"old.csv": "mine", "new.png": "picture"}


def test_a_replaced_file_keeps_its_link_and_its_permissions(command):
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    command(f"{SHORT} --output link.csv")
    assert Path("private.csv").read_text().startswith("f_c,run,seed")
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_ctrl_c_without_a_store_writes_the_finished_runs(command, monkeypatch):
    def sweep(*arguments, runs, **keywords):
        interrupt = mg.SweepInterrupted("interrupted")
        interrupt.data = real(*arguments, runs=1, **keywords)
        raise interrupt

    real = mg.sweep
    monkeypatch.setattr("minority_env.sweeps.sweep", sweep)
    assert command(f"{SHORT} --output some.nc").status == 130
    assert xr.load_dataset("some.nc").volatility.count() == 1
    assert command(f"{SHORT} --output later.nc --store s.db").status == 130
    assert not Path("later.nc").exists()


def test_columns_are_named_by_their_labels(tmp_path):
    data = xr.Dataset({"r": (("run", "lag"), [[0.5, 0.25]])}, {"seed": ("run", [7]), "lag": [1, 4]})
    files.export(data, tmp_path / "r.csv")
    (row,) = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert row == {"run": "0", "seed": "7", "r[1]": "0.5", "r[4]": "0.25"}


@pytest.mark.slow
def test_closed_pipes_cost_nothing_and_text_needs_no_matplotlib(tmp_path):
    script = (
        "import sys; from minority_env.cli import main;"
        "sys.exit(main(sys.argv[1:]) or 9 * ('matplotlib' in sys.modules))"
    )
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-c", script, *SHORT.split(), "--output", "all.nc"]
    ended = subprocess.run(line, cwd=tmp_path, stdout=writer, stderr=writer)
    os.close(writer)
    assert ended.returncode == 0
    assert xr.load_dataset(tmp_path / "all.nc").volatility.count() == 2


def test_a_closed_pipe_as_windows_reports_it_costs_nothing(command, monkeypatch):
    def write(text):
        raise OSError(errno.EINVAL, "Invalid argument")

    with Path("out.txt").open("w") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", SimpleNamespace(write=write, fileno=file.fileno))
        assert command(f"{SHORT} --quiet --output all.nc").status == 0
    assert xr.load_dataset("all.nc").volatility.count() == 2
