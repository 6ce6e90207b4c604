"""Repeating float32 patterns, from which surfaces are built. Rows run away from the camera."""

import math
from functools import cache

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, I64, U8
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.maps import sample
from corruptions.effects.ground.view import View

Shape = tuple[int, int]
_SINE_STEPS = 1024


@kernel
def _spline_rows(lattice: F32, rows: int) -> F32:
    """Stretch a repeating lattice to this many rows, by a cubic B-spline."""
    count = lattice.shape[0]
    out = np.empty((rows, lattice.shape[1]), np.float32)
    for v in range(rows):
        j = v * count // rows
        t = v * count / rows - j
        s = 1 - t
        w0, w3 = np.float32(s * s * s / 6), np.float32(t * t * t / 6)
        w1, w2 = np.float32(2 / 3 - t * t * (1 - t / 2)), np.float32(2 / 3 - s * s * (1 - s / 2))
        a, b, c, d = lattice[j], lattice[(j + 1) % count], lattice[(j + 2) % count], lattice[(j + 3) % count]
        for u in range(a.size):
            out[v, u] = w0 * a[u] + w1 * b[u] + w2 * c[u] + w3 * d[u]
    return out


def noise(rng: Rng, shape: Shape, cells: Shape) -> F32:
    """Smooth noise of about unit variance, with (along, across) this many cells."""
    # Uniform noise has a deviation of 0.289, and the spline keeps 0.48 of it.
    lattice = ((rng.randoms(cells[1], cells[0]) - 0.5) * 7.2).astype(np.float32)
    return _spline_rows(np.ascontiguousarray(_spline_rows(lattice, shape[1]).T), shape[0])


def fractal(rng: Rng, shape: Shape, cells: Shape, octaves: int, gain: float = 0.5) -> F32:
    """Octaves of `noise`, each about twice as fine and `gain` times as strong, of about unit variance."""
    total, weight, variance = np.zeros(shape, np.float32), 1.0, 0.0
    for _ in range(octaves):
        total += noise(rng, shape, cells) * weight
        variance += weight * weight
        weight, cells = weight * gain, (2 * cells[0] + 1, 2 * cells[1] + 1)
    return total / math.sqrt(variance)


def wave_train(rng: Rng, shape: Shape, crests: Shape, cells: Shape) -> tuple[F32, F32]:
    """Wandering waves, whose crests bend, fork and end, and the same a quarter wave on.

    `crests` counts the waves along and across the tile, and `cells` how often they wander.
    """
    sine = exact.sin(np.arange(_SINE_STEPS) * (exact.TAU / _SINE_STEPS)).astype(np.float32)
    along, across = (np.arange(n) * k * _SINE_STEPS // n for n, k in zip(shape, crests, strict=True))
    phase = along[:, None] + across
    sin, cos = sine[phase & (_SINE_STEPS - 1)], sine[(phase + _SINE_STEPS // 4) & (_SINE_STEPS - 1)]
    a, b = noise(rng, shape, cells), noise(rng, shape, cells)
    return a * cos + b * sin, b * cos - a * sin


def slopes(height_m: F32, size_m: tuple[float, float]) -> tuple[F32, F32]:
    """The rise per metre to the right and away, of a tile that is (along, across) this large."""
    along, across = (
        (np.roll(height_m, -1, axis) - np.roll(height_m, 1, axis)) * (height_m.shape[axis] / size_m[axis] / 2)
        for axis in (0, 1)
    )
    return across, along


def to_bytes(values: F32 | F64) -> U8:
    """-1 to 1 as 1 to 255, clipped."""
    return np.clip(values * 127 + 128.5, 1, 255).astype(np.uint8)


@cache
def clouds() -> F32:
    """Fractal noise with features some 20 entries wide, for everything that varies from place to place."""
    return fractal(Rng("ground", "clouds"), (256, 256), (13, 13), 4)


@cache
def grain() -> F32:
    """Noise of unit variance that differs from each pixel to the next, as wide as any canvas."""
    rng = Rng("ground", "grain")
    white = (rng.randoms(128, 1024) - 0.5).astype(np.float32)
    tile = white * 2.4 + noise(rng, (128, 1024), (64, 512)) * 0.6 + noise(rng, (128, 1024), (29, 175)) * 0.4
    return np.hstack([np.roll(tile, 37 * n, axis=0) for n in range(4)])


@helper
def mottle(table: F32, x: float, z: float, size_m: float, start: tuple[float, float]) -> float:
    """`clouds` at a point on the ground, from a place in the table, with patches this wide near the camera.

    Patches grow with the root of the distance, which keeps the far ones larger than a pixel.
    """
    growth = np.sqrt(z * (1 / 6))
    across, along = x * (20 / (size_m * growth)), growth * (12 * 20 / size_m)
    # Turned, so that the table's lattice does not line up with the street.
    return sample(table, 0.8 * across + 0.6 * along + start[0], 0.8 * along - 0.6 * across + start[1])


def anywhere(rng: Rng) -> tuple[float, float]:
    """A place in `clouds`."""
    return 256 * rng.random(), 256 * rng.random()


@kernel
def _mottle_view(table: F32, view: View, size_m: float, start: tuple[float, float]) -> F32:
    out = np.empty((view.rows, view.columns), np.float32)
    for v in range(view.rows):
        z = view.fy * view.height_m / (v - view.horizon_v)
        for u in range(view.columns):
            out[v, u] = mottle(table, (u - view.u0) * (z / view.fx), z, size_m, start)
    return out


def mottle_view(rng: Rng, view: View, size_m: float) -> F32:
    """Noise of about unit variance on the ground, in patches of about this size."""
    return _mottle_view(clouds(), view, float(size_m), anywhere(rng))


def whole(values: F64 | F32) -> I64:
    return np.floor(values).astype(np.int64)
