import os
import signal
import sys
import time
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
import xarray as xr

import minority_env as mg
from minority_agents import CoinFlip
from minority_env.cli import main
from minority_env.sweeps import SweepInterrupted

distributed = pytest.importorskip("distributed")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals"),
]
sweep = partial(mg.sweep, progress=False)


@pytest.fixture
def client(tmp_path):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster(client, tmp_path):
    """One test, because starting the workers costs more than all that they do."""
    plays_a_users_policy_while_a_worker_is_killed(client, tmp_path)
    stops_its_runs_on_ctrl_c(client, tmp_path)
    serves_the_command_line(client, tmp_path)


def plays_a_users_policy_while_a_worker_is_killed(client, folder):
    @mg.compiled
    class Followers(NamedTuple):
        choices: np.ndarray
        loyalty: float

        def act(self, state, rng):
            for agent in range(len(self.choices)):
                if rng.random() > self.loyalty:
                    self.choices[agent] = state & 1
            return self.choices

        def learn(self, outcome, actions):
            pass

    @dataclass(frozen=True)
    class Follow(mg.Policy):
        loyalty: float

        def spawn(self, game, rng):
            return Followers(np.zeros(self.n, np.int8), self.loyalty)

    here, victim = os.getpid(), folder / "victim"

    def experiment(loyalty, seed):
        if loyalty == 0.7 and os.getpid() != here and not victim.exists():
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return mg.Simulation([Follow(10, loyalty), CoinFlip(11)], seed=seed).run(1000)

    grid, store = {"loyalty": [0.1, 0.3, 0.5, 0.7, 0.9]}, folder / "cluster.db"
    workers_before = client.run(os.getpid).values()
    data = sweep(experiment, grid, runs=4, store=store, executor=client)
    assert int(victim.read_text()) in workers_before
    assert data.identical(sweep(experiment, grid, runs=4))
    assert data.identical(mg.load_sweep(store))


def stops_its_runs_on_ctrl_c(client, folder):
    here, stopped = os.getpid(), folder / "stopped"

    def endless(seed):
        sim = mg.Simulation(CoinFlip(11))
        os.kill(here, signal.SIGINT)
        try:
            sim.run(10**15)
        finally:
            stopped.touch()

    with pytest.raises(SweepInterrupted):
        sweep(endless, {}, executor=client)
    deadline = time.monotonic() + 60
    while not stopped.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def serves_the_command_line(client, folder):
    line = ["sweep", "--cohort", "coin-flip", "11,21", "--burn-in", "0", "--rounds", "100"]
    with distributed.get_task_stream(client) as stream:
        remote = ["--scheduler", client.scheduler.address, "--output", str(folder / "remote.nc")]
        assert main(line + remote) == 0
    assert stream.data
    assert main([*line, "--output", str(folder / "local.nc")]) == 0
    assert xr.load_dataset(folder / "remote.nc").identical(xr.load_dataset(folder / "local.nc"))


def test_a_cluster_in_this_process_leaves_the_callers_classes_alone():
    class Reader:
        def read(self):
            return chance

    options = {"processes": False, "n_workers": 1, "dashboard_address": None}
    options |= {"host": "127.0.0.1", "protocol": "tcp", "threads_per_worker": 2}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(**options, scheduler_kwargs=scheduler, set_as_default=False) as client:
        chance = 0.1
        with pytest.warns(UserWarning, match="--nthreads 1"):
            assert sweep(lambda seed: Reader().read(), {}, executor=client).value.item() == 0.1
    chance = 0.9
    assert Reader().read() == 0.9
