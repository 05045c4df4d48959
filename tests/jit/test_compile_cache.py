"""The disk cache, from processes of their own that import a copy of the packages."""

import os
import py_compile
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import minority_agents
import minority_env

pytestmark = pytest.mark.slow

PLAY = """
import minority_env as mg, minority_agents as agents
sim = mg.Simulation(agents.CoinFlip(3), seed=0)
stats = sim.run(1000)
print(stats.mean_attendance, stats.cohort_reward[0])
"""


@pytest.fixture
def install(tmp_path):
    for package in minority_env, minority_agents:
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__, ignore=skipped)
    return tmp_path


def start(install, script=PLAY, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONDONTWRITEBYTECODE": "1", **variables}
    command = [sys.executable, "-c", script]
    return subprocess.Popen(
        command, cwd=install, env=environment, stdout=subprocess.PIPE, text=True
    )


def finish(process):
    printed, _ = process.communicate()
    assert process.returncode == 0
    return printed


def expected():
    stats = minority_env.Simulation(minority_agents.CoinFlip(3), seed=0).run(1000)
    return f"{stats.mean_attendance} {stats.cohort_reward[0]}\n"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_processes_share_a_cold_cache_and_an_edited_rule_is_never_stale(install):
    racers = [start(install) for _ in range(3)]
    assert list(map(finish, racers)) == [expected()] * 3
    log = finish(start(install, NUMBA_DEBUG_CACHE="1"))
    assert "data loaded" in log
    assert "saved" not in log
    assert log.endswith(expected())

    edit(
        install / "minority_agents/learners/coin_flip.py",
        "lanes.random_word(rng)",
        "lanes.EVERYONE",
    )
    assert finish(start(install)) == "3.0 -1.0\n"
    payoff = install / "minority_env/game/kinds/two_sided/payoff.py"
    edit(payoff, "1 if room > 0", "1 if room < 0")
    assert finish(start(install)) == "3.0 1.0\n"


# Each folder gets a number. They reach compiled code in a way that only its files can show.
FOLDERS = [f"minority_env/{name}" for name in ("_jit", "lanes", "game", "engine")]
CORE = len(FOLDERS)
FOLDERS += ["minority_env/envs", "minority_env/analysis", "minority_agents", "minority_agents/sub"]
NUMBER = """
from numba.extending import overload
def number(): ...
overload(number)(lambda: lambda: 0)
"""
KERNEL = """
from minority_env._jit.compilation import kernel
@kernel("int64()")
def total():
    return {}
"""
COHORT = """
from typing import NamedTuple
from minority_env._jit import compilation, native, specializing
@compilation.compiled(cache=True)
class Cohort(NamedTuple):
    def total(self):
        return {}
def entry(address, _):
    return native.borrow(address, TYPE).total()
layout = native.Handle(Cohort()).layout
(address,) = specializing.specialize("", layout, ((entry, "int64(int64, int64)"),))
@compilation.kernel("int64(int64)")
def call(address):
    return native.call(address, 0, 0)
"""
PROBE = """
import minority_env.engine.probe, minority_env.envs.probe, minority_env.analysis.probe
import minority_env as mg, minority_agents.sub.probe as agents
print(*(part.probe.total()() for part in (mg.engine, mg.envs, mg.analysis)))
print(agents.call()(agents.address))
"""


@pytest.fixture
def probed(install):
    """Compiled code in four folders, which adds up the numbers of all that each may import."""
    (install / "minority_agents/sub").mkdir()
    (install / "minority_agents/sub/__init__.py").touch()
    for folder in FOLDERS:
        (install / folder / "number.py").write_text(NUMBER)
    for folder, source, used in (
        ("minority_env/engine", KERNEL, FOLDERS[:CORE]),
        ("minority_env/envs", KERNEL, FOLDERS[:-2]),
        ("minority_env/analysis", KERNEL, FOLDERS[:-2]),
        ("minority_agents/sub", COHORT, FOLDERS[:CORE] + FOLDERS[-2:]),
    ):
        names = {f"n{at}": name.replace("/", ".") for at, name in enumerate(used)}
        head = "".join(f"from {name}.number import number as {n}\n" for n, name in names.items())
        body = source.format(" + ".join(f"{n}()" for n in names))
        (install / folder / "probe.py").write_text(head + body)
    return install


def totals(install, **variables):
    return list(map(int, finish(start(install, PROBE, **variables)).split()))


def compiles_nothing(install, **variables):
    log = finish(start(install, PROBE, NUMBA_DEBUG_CACHE="1", **variables))
    return log.count("data loaded") == 5 and "saved" not in log


def test_an_edit_in_any_folder_that_compiled_code_rests_on_is_never_stale(probed):
    assert totals(probed) == [0, 0, 0, 0]
    assert compiles_nothing(probed)
    for edits, folder in enumerate(FOLDERS, 1):
        edit(probed / folder / "number.py", "lambda: 0", "lambda: 1")
        core, outer = min(edits, CORE), min(edits, len(FOLDERS) - 2)
        assert totals(probed) == [core, outer, outer, core + edits - outer], folder


def test_a_damaged_file_is_compiled_again(probed):
    totals(probed)
    files = sorted(probed.rglob("*.nbc"))
    for at, file in enumerate(files):
        content = bytearray(file.read_bytes())
        content[len(content) // 3] ^= 1
        file.write_bytes([b"", content[:-100], content][at % 3])
    assert finish(start(probed, PROBE, NUMBA_DEBUG_CACHE="1")).count("saved") == len(files) == 5
    assert compiles_nothing(probed)


def test_it_plays_when_the_disk_takes_no_data(probed):
    pytest.importorskip("resource")
    quota = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert finish(start(probed, quota + PROBE)) == "0 0 0\n0\n"
    assert not [*probed.rglob("*.nbc"), *probed.rglob("*.tmp")]


@pytest.mark.parametrize("form", ["zipped", "without sources"])
def test_a_packed_install_is_never_stale(probed, form, tmp_path_factory):
    def packed_totals():
        packed = Path(shutil.copytree(probed, home / "packed", dirs_exist_ok=True))
        if form == "zipped":
            packed = shutil.make_archive(packed, "zip", packed)
        else:
            for file in packed.rglob("*.py"):
                py_compile.compile(file, file.with_suffix(".pyc"))
                file.unlink()
        return totals(home, PYTHONPATH=str(packed), XDG_CACHE_HOME=str(home))

    home = tmp_path_factory.mktemp("home")
    assert packed_totals() == [0, 0, 0, 0]
    edit(probed / "minority_env/game/number.py", "lambda: 0", "lambda: 1")
    assert packed_totals() == [1, 1, 1, 1]


def test_the_paper_s_policies_are_loaded_from_disk(tmp_path):
    script = PLAY.replace("CoinFlip(3)", "mixed_population(301, 0.5)")
    exec(script, {})
    command, logging = [sys.executable, "-c", script], os.environ | {"NUMBA_DEBUG_CACHE": "1"}
    log = subprocess.check_output(command, cwd=tmp_path, env=logging, text=True)
    assert "data loaded" in log
    assert "saved" not in log


def test_it_plays_with_nowhere_to_cache(install):
    # Files where the folders would be stop even root from writing, as permissions would not.
    for folder in [path for path in install.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (home := install / "home").touch()
    step = "env = mg.vector_env(1, 3); env.reset(); print(env.step([1, 0, 0])[1].tolist())"
    printed = finish(start(install, PLAY + step, HOME=str(home), XDG_CACHE_HOME=str(home)))
    assert printed == expected() + "[1.0, -1.0, -1.0]\n"
    assert not list(install.rglob("*.nbc"))


def test_import_compiles_nothing_and_loads_no_heavy_library(install):
    script = """if True:
        import sys
        from numba.core import event
        with event.install_recorder("numba:compile") as compiles:
            import minority_env
            assert "minority_agents" not in sys.modules
            import minority_agents
        print(len(compiles.buffer), {"torch", "xarray", "matplotlib", "sklearn"} & set(sys.modules))
    """
    assert finish(start(install, script)) == "0 set()\n"


def test_cached_cohorts_from_one_source_keep_their_own_code(install):
    (install / "factory.py").write_text(
        """if True:
        import typing, numpy as np, minority_env as mg

        def always(side):
            @mg.compiled(cache=True)
            class Always(typing.NamedTuple):
                def act(self, state, rng):
                    return np.full(3, side)
                def learn(self, outcome, actions):
                    pass
            return type("P", (mg.Policy,), {"spawn": lambda *_: Always()})(3)

        print([mg.Simulation(always(side)).run(1).mean_attendance for side in (0, 1)])
        """
    )
    assert finish(start(install, "import factory")) == "[0.0, 3.0]\n"
