"""Coarse or repeating float32 maps, and how kernels read between their entries."""

from typing import Any

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import helper, kernel


def softened(values: F32, passes: int) -> F32:
    """A map under a 1-2-1 filter: once down, and this many times across. Edges stay as they are."""
    soft = values.copy()
    soft[1:-1] = (values[:-2] + values[2:] + 2 * values[1:-1]) / 4
    for _ in range(passes):
        soft[:, 1:-1] = (soft[:, :-2] + soft[:, 2:] + 2 * soft[:, 1:-1]) / 4
    return soft


@helper
def unit(value: Any) -> Any:
    """`value` as a float32 within 0 to 1."""
    return min(max(np.float32(value), np.float32(0)), np.float32(1))


@helper
def sample(table: F32, x: float, z: float) -> float:
    """A repeating table, whose sides are powers of two."""
    left, near = np.floor(x), np.floor(z)
    s, t = x - left, z - near
    last_row, last_column = table.shape[0] - 1, table.shape[1] - 1
    i, j = np.uint64(int(left) & last_column), np.uint64(int(near) & last_row)
    k, m = np.uint64((int(left) + 1) & last_column), np.uint64((int(near) + 1) & last_row)
    return (table[j, i] * (1 - s) + table[j, k] * s) * (1 - t) + (table[m, i] * (1 - s) + table[m, k] * s) * t


@helper
def _neighbours(place: float, size: int, cells: int) -> tuple[int, int, Any]:
    """The two cells that a pixel lies between, and the second one's share."""
    position = min(max((place + 0.5) * cells / size - 0.5, 0.0), cells - 1.0)
    return int(position), min(int(position) + 1, cells - 1), np.float32(position - int(position))


@kernel
def stretched(coarse: F32, columns: int) -> F32:
    """A coarse map with this many columns. Its rows stay few, for `read_row`."""
    left = np.empty(columns, np.uint32)
    right = np.empty(columns, np.uint32)
    shares = np.empty(columns, np.float32)
    for u in range(columns):
        left[u], right[u], shares[u] = _neighbours(float(u), columns, coarse.shape[1])
    out = np.empty((len(coarse), columns), np.float32)
    for v in range(len(coarse)):
        source, target = coarse[v], out[v]
        for u in range(columns):
            target[u] = source[left[u]] + shares[u] * (source[right[u]] - source[left[u]])
    return out


@helper
def read_row(coarse: F32, v: float, rows: int, out: F32) -> None:
    """Row `v` of a `stretched` map that lies over this many rows."""
    first, second, share = _neighbours(float(v), rows, len(coarse))
    above, below = coarse[first], coarse[second]
    for u in range(out.size):
        out[u] = above[u] + share * (below[u] - above[u])
