"""Records, conventions and exact arithmetic. Imports nothing else of this package."""
