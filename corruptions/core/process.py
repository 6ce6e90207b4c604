"""Whether this process is a command or a worker of ours. A user's own process keeps its settings."""

import gc

is_ours = False


def take_over() -> None:
    """Tune this whole process for importing Numba and for compiling with it."""
    global is_ours
    is_ours = True
    gc.set_threshold(100_000, 100)  # Numba makes a million long-lived objects, which need no second walk.
