"""What games with resources and games on graphs have in common. It is no kind of its own.

In both, a *group* of agents chooses among any number of actions, and is paid by its attendances.
With resources all the agents are one group. On a graph each agent's neighbourhood is a group.
"""
