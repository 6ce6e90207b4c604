"""Noise of two sorts: pure functions of a seed and a point, for kernels; and tiles that repeat."""

import math

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.imaging.filters import resize_tile


@helper
def hash_bits(seed: int, x: int, y: int) -> int:
    """32 well-mixed bits. Every product fits 63 bits, so Python and kernels agree."""
    h = ((seed & 0xFFFFFFFF) * 0x2C1B3C6D) ^ ((x & 0xFFFFFFFF) * 0x297A2D39)
    h = ((h ^ (h >> 29)) + (y & 0xFFFFFFFF) * 0x1B873593) & 0xFFFFFFFF
    h = ((h ^ (h >> 16)) * 0x21F0AAAD) & 0xFFFFFFFF
    h = ((h ^ (h >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    return h ^ (h >> 15)


@helper
def hash_unit(seed: int, x: int, y: int) -> float:
    """Uniform in [0, 1)."""
    return hash_bits(seed, x, y) * (1.0 / 4294967296.0)


@helper
def hash_normal(seed: int, x: int, y: int) -> float:
    """Nearly normal with unit variance: the sum of four bytes."""
    h = hash_bits(seed, x, y)
    return ((h & 255) + ((h >> 8) & 255) + ((h >> 16) & 255) + (h >> 24) - 510) * (1.0 / 147.8)


@helper
def value_noise(seed: int, x: float, y: float) -> float:
    """Smooth noise in [0, 1) with features about one unit wide."""
    left, top = np.floor(x), np.floor(y)
    i, j = int(left), int(top)
    s, t = x - left, y - top
    s, t = s * s * (3.0 - 2.0 * s), t * t * (3.0 - 2.0 * t)
    above = hash_unit(seed, i, j) * (1.0 - s) + hash_unit(seed, i + 1, j) * s
    below = hash_unit(seed, i, j + 1) * (1.0 - s) + hash_unit(seed, i + 1, j + 1) * s
    return above * (1.0 - t) + below * t


def tiling_noise(
    rng: Rng, shape: tuple[int, ...], cells: tuple[int, int], octaves: int = 1, gain: float = 0.5
) -> F32:
    """A smooth, repeating tile of this `shape` and of about unit variance, drawn from `rng`.

    The first of its `octaves` has so many `cells` (down, across). Each further one is about twice as fine,
    and `gain` times as strong.
    """
    total, weight, variance = np.zeros(shape, np.float32), 1.0, 0.0
    for _ in range(octaves):
        # Uniform noise has a deviation of 0.289, and the spline keeps 0.48 of it.
        total += resize_tile(((rng.randoms(*cells) - 0.5) * (7.2 * weight)).astype(np.float32), shape)
        variance += weight * weight
        weight, cells = weight * gain, (2 * cells[0] + 1, 2 * cells[1] + 1)
    return total / math.sqrt(variance)


@kernel
def look_up(tile: F32, u: F32, v: F32, per_u: float, per_v: float) -> F32:
    """A tile's value at each (u, v), and its slopes along both. Its sides must be powers of two."""
    out = np.empty((3, u.size), np.float32)
    across, down = np.float32(per_u), np.float32(per_v)
    last_row, last_column = np.uint32(tile.shape[0] - 1), np.uint32(tile.shape[1] - 1)
    for n in range(u.size):
        x, y = u[n] * across, v[n] * down
        left, top = np.floor(x), np.floor(y)
        s, t = x - left, y - top
        i, j = np.uint32(np.int32(left) & last_column), np.uint32(np.int32(top) & last_row)
        k, m = np.uint32((i + 1) & last_column), np.uint32((j + 1) & last_row)
        a, b, c, d = tile[j, i], tile[j, k], tile[m, i], tile[m, k]
        above, below = a + (b - a) * s, c + (d - c) * s
        out[0, n] = above + (below - above) * t
        out[1, n], out[2, n] = ((b - a) + ((d - c) - (b - a)) * t) * across, (below - above) * down
    return out
