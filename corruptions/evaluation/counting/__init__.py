"""From frames to tallies, which add up in any order."""
