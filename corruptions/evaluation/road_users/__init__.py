"""People and vehicles, counted one by one: which a model finds, how far away, and where it loses them."""
