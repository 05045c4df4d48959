"""The game on a graph, in which each agent plays in a group of itself and its neighbours."""
