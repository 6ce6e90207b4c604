"""Patterns that surfaces are built from. A tile's rows run away from the camera."""

from functools import cache, lru_cache

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, U8
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.view import View
from corruptions.imaging.noise import look_up, tiling_noise

Shape = tuple[int, int]
_SINE_STEPS = 1024


def wave_train(rng: Rng, shape: Shape, crests: Shape, cells: Shape) -> tuple[F32, F32]:
    """Wandering waves, whose crests bend, fork and end, and the same a quarter wave on.

    `crests` counts the waves along and across the tile, and `cells` how often they wander.
    """
    sine = exact.sin(np.arange(_SINE_STEPS) * (exact.TAU / _SINE_STEPS)).astype(np.float32)
    along, across = (np.arange(n) * k * _SINE_STEPS // n for n, k in zip(shape, crests, strict=True))
    phase = along[:, None] + across
    sin, cos = sine[phase & (_SINE_STEPS - 1)], sine[(phase + _SINE_STEPS // 4) & (_SINE_STEPS - 1)]
    a, b = tiling_noise(rng, shape, cells), tiling_noise(rng, shape, cells)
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


def read(tile: F32, u: F32, v: F32, scale: float = 1.0) -> F32:
    """A repeating tile at places that `scale` turns into texels."""
    return look_up(tile, u.ravel(), v.ravel(), scale, scale)[0].reshape(u.shape)


@cache
def _clouds() -> F32:
    """Fractal noise with features some 20 texels wide."""
    return tiling_noise(Rng("ground", "clouds"), (256, 256), (13, 13), 4)


@lru_cache(maxsize=4)
def grain(columns: int) -> F32:
    """128 rows of noise of unit variance that differs from each pixel to the next."""
    return tiling_noise(Rng("ground", "grain"), (128, columns), (32, columns // 4 + 1), 3, 2.2)


def mottle(rng: Rng, view: View, size_m: float, lengthened: float = 1.0) -> F32:
    """Noise of about unit variance on the ground, in patches this wide near the camera.

    Patches grow with the root of the distance, which keeps the far ones larger than a pixel.
    """
    x, z = view.ground()
    growth = np.sqrt(z * (1 / 6))
    across, along = x * (20 / (size_m * growth)), growth * (12 * 20 / size_m / lengthened)
    # Turned, so that the tile's lattice does not line up with the street.
    u, v = (
        0.8 * across + (0.6 * along + 256 * rng.random()),
        (0.8 * along + 256 * rng.random()) - 0.6 * across,
    )
    return read(_clouds(), u, v)
