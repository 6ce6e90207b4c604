"""The table of results, what it was measured on, and its forms as JSON."""
