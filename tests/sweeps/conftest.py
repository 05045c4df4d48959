import importlib
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def store(tmp_path):
    return tmp_path / "sweep.db"


@pytest.fixture
def start_script(tmp_path):
    """Start Python on some source in `tmp_path`, and kill it at the end if it is still there."""
    processes = []

    def start(source):
        script = tmp_path / f"script_{len(processes)}.py"
        script.write_text("import minority_env as mg\n" + textwrap.dedent(source))
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        processes.append(
            subprocess.Popen([sys.executable, script.name], cwd=tmp_path, text=True, **pipes)
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        with process:  # closes the pipes unread, since a stray child may hold them open
            pass


@pytest.fixture
def modules(tmp_path, monkeypatch):
    """Save modules of the user's, given as name=source, where they can be imported."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    names = set()

    def save(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
            names.add(name)
        importlib.invalidate_caches()

    yield save
    for name in names:
        sys.modules.pop(name, None)
