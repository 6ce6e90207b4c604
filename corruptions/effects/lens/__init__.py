"""Effects inside the lens."""
