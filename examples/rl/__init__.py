"""Reinforcement learning with SB3 and TorchRL. Run one: `python -m examples.rl.shared_ppo`."""
