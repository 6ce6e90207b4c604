"""Scoring: a frame becomes an integer tally, tallies add up, and metrics are functions of the sum."""
