"""The bundled policies. They use nothing but the public protocol of `minority_env`."""

from minority_agents.classical import Classical
from minority_agents.coin_flip import CoinFlip
from minority_agents.diverse_bias import DiverseBias
from minority_agents.own_states import WithMemory, WithState
from minority_agents.populations import mixed_population
from minority_agents.q_learning import QLearning
from minority_agents.wrappers import Frozen, WithPayoff

__all__ = [
    "Classical",
    "CoinFlip",
    "DiverseBias",
    "Frozen",
    "QLearning",
    "WithMemory",
    "WithPayoff",
    "WithState",
    "mixed_population",
]
