"""The two-sided game: all agents choose between two sides, and an action can be one bit."""
