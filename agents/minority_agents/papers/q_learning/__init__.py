"""Q-learners are defined in `policy`, and played by `two_sides` and `any_actions`."""
