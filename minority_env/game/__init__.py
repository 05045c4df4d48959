"""The game: its rules, the protocol of a policy, and the measures."""
