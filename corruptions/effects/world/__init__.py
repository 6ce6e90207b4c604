"""Effects on the street itself: things that stand on it, and new ground."""
