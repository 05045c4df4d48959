"""The game with resources or abstaining, in which all the agents are one group."""
