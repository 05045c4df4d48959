"""Small helpers that know nothing of the game, and that every other folder may import."""
