"""Serves TorchRL with a native batched multi-agent env, and trained actors as cohorts.

`minority_env.torchrl.benchmarl` has a BenchMARL task on that env.
"""

from importlib.util import find_spec

if find_spec("torchrl") is None:
    raise ModuleNotFoundError(
        "minority_env.torchrl needs TorchRL: pip install 'minority-env[torchrl]'", name="torchrl"
    )

from minority_env.torchrl.env import MinorityTorchEnv
from minority_env.torchrl.trained import Trained

__all__ = ["MinorityTorchEnv", "Trained", "make_env"]

make_env = MinorityTorchEnv
