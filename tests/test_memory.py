import pytest

import minority_env as mg
from minority_agents import QLearning
from minority_env._support import memory

SYSTEMS = {
    "a container": {
        "proc/self/cgroup": "0::/\n",
        "sys/fs/cgroup/memory.max": "1000000000\n",
        "sys/fs/cgroup/memory.current": "900000000\n",
        "sys/fs/cgroup/memory.stat": "anon 1\ninactive_file 200000000\n",
    },
    "a batch job whose parent has the limit": {
        "proc/self/cgroup": "0::/job/step\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        "sys/fs/cgroup/job/memory.max": "400000000\n",
        "sys/fs/cgroup/job/memory.current": "100000000\n",
        "sys/fs/cgroup/job/memory.stat": "inactive_file 0\n",
    },
    "an older container, which sees its group at the root": {
        "proc/self/cgroup": "5:cpu:/docker/a\n4:memory:/docker/a\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "500000000\n",
        "sys/fs/cgroup/memory/memory.usage_in_bytes": "300000000\n",
        "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100000000\n",
    },
}


@pytest.mark.parametrize("files", SYSTEMS.values(), ids=SYSTEMS)
def test_the_guard_heeds_a_control_groups_limit(files, tmp_path, monkeypatch):
    for name, text in (files | {"proc/meminfo": "MemAvailable: 64000000 kB\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    with pytest.raises(ValueError, match=r"0\.3 GB is free"):
        mg.Simulation(QLearning(4001), memory=12)
