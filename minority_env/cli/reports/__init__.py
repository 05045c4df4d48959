"""These modules make the text that the command prints."""
