"""Games beyond the two papers, each set up in a few lines of the public API."""
