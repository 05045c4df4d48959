"""Each of these policies changes one thing about another policy."""
