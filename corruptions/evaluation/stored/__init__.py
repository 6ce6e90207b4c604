"""A model's tallies in a benchmark, which last as a file in the folder of `benchmark --out`."""
