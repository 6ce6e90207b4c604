"""Effects on the glass in front of the lens."""
