"""From tallies to figures with their resamples."""
