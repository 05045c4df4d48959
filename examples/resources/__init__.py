"""Games with more than two choices: many resources, and staying out."""
