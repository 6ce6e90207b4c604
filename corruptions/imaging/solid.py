"""Noise that fills space, for surfaces that cannot be laid flat. Points are the columns of three rows."""

import math

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import kernel
from corruptions.imaging.noise import hash_bits, hash_unit

_SIDE = 32  # Cells, after which the noise repeats.
_LATTICE = (2 * hash_unit(0, np.arange(_SIDE**3), 0) - 1).astype(np.float32)  # type: ignore[arg-type,attr-defined]
_LAST = _SIDE**3 - 1


@kernel
def _noise(lattice: F32, shift: int, points: F32, per_unit: float) -> F32:
    out, scale = np.empty((4, points.shape[1]), np.float32), np.float32(per_unit / 3)
    two, three = np.float32(2), np.float32(3)
    for n in range(points.shape[1]):
        p, q, r = points[0, n] * scale, points[1, n] * scale, points[2, n] * scale
        x, y, z = two * (p + q) - r, two * (q + r) - p, two * (r + p) - q  # Turned, so that no grid shows.
        i, j, k = np.floor(x), np.floor(y), np.floor(z)
        x, y, z = x - i, y - j, z - k
        x, y, z = x * x * (three - two * x), y * y * (three - two * y), z * z * (three - two * z)
        at = shift + (np.int32(i) * _SIDE + np.int32(j)) * _SIDE + np.int32(k)
        value = along_x = along_y = along_z = np.float32(0)
        for corner in range(4):
            far_x, far_y = corner >> 1, corner & 1
            here = at + (far_x * _SIDE + far_y) * _SIDE
            near, far = lattice[np.uint32(here & _LAST)], lattice[np.uint32((here + 1) & _LAST)]
            s, t = x if far_x else np.float32(1) - x, y if far_y else np.float32(1) - y
            mixed = near + (far - near) * z
            value, along_z = value + s * t * mixed, along_z + s * t * (far - near)
            along_x, along_y = along_x + (t if far_x else -t) * mixed, along_y + (s if far_y else -s) * mixed
        out[0, n], out[1, n], out[2, n], out[3, n] = value, along_x, along_y, along_z
    return out


def solid_noise(seed: int, points: F32, per_unit: float) -> F32:
    """Four rows of smooth noise with so many features to a unit. The first lies between -1 and 1.

    The others are its differences across a cell, which serve as slopes or as further noises.
    """
    return _noise(_LATTICE, hash_bits(seed, 0, 0) & _LAST, points, per_unit)


@kernel
def _worley_noise(lattice: F32, shift: int, points: F32) -> F32:
    out, half, jitter = np.empty((2, points.shape[1]), np.float32), np.float32(0.5), np.float32(0.24)
    for n in range(points.shape[1]):
        x, y, z = points[0, n], points[1, n], points[2, n]
        x, y, z = (
            x + np.float32(0.3) * y,
            y + np.float32(0.35) * z,
            z + np.float32(0.4) * x - np.float32(0.3) * y,
        )
        first = second = np.float32(9)
        for corner in range(8):
            i, j, k = np.floor(x) + np.float32(corner >> 2), np.floor(y), np.floor(z) + np.float32(corner & 1)
            j += np.float32(corner >> 1 & 1)
            at = shift + 3 * ((np.int32(i) * _SIDE + np.int32(j)) * _SIDE + np.int32(k))
            a = i - x + jitter * lattice[np.uint32(at & _LAST)]
            b = j - y + jitter * lattice[np.uint32((at + 1) & _LAST)]
            c = (k - z + jitter * lattice[np.uint32((at + 2) & _LAST)]) * half
            square = a * a + b * b + c * c
            first, second = min(first, square), min(second, max(first, square))
        out[0, n], out[1, n] = math.sqrt(first), math.sqrt(second)
    return out


def worley_noise(seed: int, points: F32) -> F32:
    """The distances to the nearest and the next of some scattered points that are about one unit apart."""
    return _worley_noise(_LATTICE, hash_bits(seed, 0, 0) & _LAST, points)
