"""A street with its camera, and the estimates of its depth and light."""
