"""`Tabular` makes a full-speed learner from a rule in plain numbers.

A user's subclass is the policy. `rules` turns it into something that compiled code can call, and
the cohorts in `two_sides` and `any_actions` call that for each agent and action, with a `Seen`. The
`choices` say how agents choose by their values, and `picking` makes the draws.
"""
