"""Reinforcement learning with Stable-Baselines3. Run one: `python -m examples.rl.shared_ppo`."""
