"""How pixel loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# No `fastmath`: it lets the compiler fuse and reorder arithmetic, differently on each CPU.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile on first use and cache on disk: beside the source, or else in the user's cache folder."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither place is writable.
        return cast(F, numba.njit(**_OPTIONS)(function))


def helper(function: F) -> F:
    """A function that kernels can call, and that stays plain Python when Python calls it."""
    return cast(F, numba.extending.register_jitable(error_model="numpy")(function))
