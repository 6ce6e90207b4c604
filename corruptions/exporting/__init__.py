"""A generated dataset in the layouts that other tools read."""
