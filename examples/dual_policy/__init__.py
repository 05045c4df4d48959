"""Replicates Zhang et al., arXiv:2509.11161: classical agents and Q-learners in one game."""
