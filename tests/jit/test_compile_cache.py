"""The disk cache, from processes of their own that import a copy of the packages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import minority_agents
import minority_env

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

    edit(install / "minority_agents/coin_flip.py", "lanes.random_word(rng)", "lanes.EVERYONE")
    assert finish(start(install)) == "3.0 -1.0\n"
    edit(install / "minority_env/game/rules.py", "excess <= 0", "excess > 0")
    assert finish(start(install)) == "3.0 1.0\n"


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
    assert not list(install.rglob("*.nbi"))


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
