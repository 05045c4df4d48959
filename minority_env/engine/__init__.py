"""Plays the game: seats the cohorts, runs the rounds and counts them."""
