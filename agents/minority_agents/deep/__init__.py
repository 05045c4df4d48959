"""These learners have neural networks, and need the extra `torch`."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError(
        "minority_agents.deep needs PyTorch: pip install 'minority-env[torch]'", name="torch"
    )

from minority_agents.deep.dqn import IndependentDQN

__all__ = ["IndependentDQN"]
