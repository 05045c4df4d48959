"""The bundled policies. They use nothing but the public protocol of `minority_env`."""

from minority_agents.classical import Classical
from minority_agents.coin_flip import CoinFlip
from minority_agents.diverse_bias import DiverseBias
from minority_agents.populations import mixed_population
from minority_agents.q_learning import QLearning

__all__ = ["Classical", "CoinFlip", "DiverseBias", "QLearning", "mixed_population"]
