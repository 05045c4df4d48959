"""These modules read the files that a setting can name as @FILE."""
