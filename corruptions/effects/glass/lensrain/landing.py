"""Drops of natural sizes, landing on a patch of glass that is measured in millimetres."""

import math

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import helper, kernel
from corruptions.effects.glass.rain.water import DRY, add_drop, add_trail, gathering
from corruptions.imaging.noise import hash_normal, hash_unit

MOST_DROPS = 40_000
_NECK_MM = 0.12
_SAGGING_MM = 3.2  # Weight overcomes surface tension as a drop nears this radius, and it runs before 5 mm.
_RUNNING_MM, _LARGEST_MM = 1.8, 5.0
_TRAIL_RADII = (6.0, 22.0)
_SPLASH_SHARE, _SPLASH_SIZE = 0.5, 0.4  # Drops burst as they land, and leave smaller ones between them.
_PLACES_TRIED = 12
_CLUSTER_MM = 22.0  # Of `gathering`.


@helper
def _has_room(depth: F32, x: float, y: float, radius: float) -> bool:
    """Whether the glass is dry at a place and all round it."""
    for down in range(-2, 3):
        for across in range(-2, 3):
            v, u = int(y + 0.48 * down * radius + 0.5), int(x + 0.48 * across * radius + 0.5)
            inside = 0 <= v < depth.shape[0] and 0 <= u < depth.shape[1] and abs(down * across) < 4
            if inside and depth[v, u] > -0.08 * radius:
                return False
    return True


@kernel
def _land(
    depth: F32, wanted: float, per_mm: float, sizes: tuple[float, float], running: float, seed: int
) -> F64:
    rows, columns = depth.shape
    (median_mm, spread), neck = sizes, _NECK_MM * per_mm
    drops, wetted, count = np.empty((MOST_DROPS, 4)), 0.0, 0
    for number in range(MOST_DROPS):
        size_mm = median_mm * exact.exp(spread * hash_normal(seed + 1, number, 0))
        if hash_unit(seed, number, 13) < _SPLASH_SHARE:
            size_mm *= _SPLASH_SIZE
        size_mm /= math.sqrt(1 + size_mm * size_mm / (_LARGEST_MM * _LARGEST_MM))
        radius, x, y, free = size_mm * per_mm, 0.0, 0.0, False
        for place in range(_PLACES_TRIED):  # One that lands on another is absorbed, so few touch.
            x = hash_unit(seed + 2, number, place) * (columns + radius) - radius / 2
            y = hash_unit(seed + 3, number, place) * (rows + radius) - radius / 2
            odds = gathering(seed, x / (_CLUSTER_MM * per_mm), y / (_CLUSTER_MM * per_mm))
            free = hash_unit(seed + 4, number, place) < odds and _has_room(depth, x, y, radius)
            if free:
                break
        if not free and hash_unit(seed, number, 11) > 0.06:
            continue
        grown = min((wanted - wetted) / (math.pi * radius * radius), 1.0)
        if grown <= 0:
            break
        heavy = min(size_mm / _SAGGING_MM, 1.0)
        sag = heavy * math.sqrt(heavy) * (0.3 + hash_unit(seed, number, 6))
        form = (
            sag,
            0.25 + 2.0 * heavy * heavy,
            (1.2 - 0.42 * heavy) * (0.7 + 0.4 * hash_unit(seed, number, 7)),
        )
        wetted += add_drop(depth, x, y, radius * math.sqrt(grown), form, neck, seed, number)
        drops[count, 0], drops[count, 1], drops[count, 2] = x, y, radius * math.sqrt(grown)
        drops[count, 3], count = hash_unit(seed, number, 8), count + 1
        if grown == 1 and size_mm > _RUNNING_MM and hash_unit(seed, number, 9) < running:
            length = radius * (
                _TRAIL_RADII[0] + (_TRAIL_RADII[1] - _TRAIL_RADII[0]) * hash_unit(seed, number, 10)
            )
            grown = min((wanted - wetted) / (0.6 * radius * length), 1.0)
            wetted += add_trail(depth, x, y, radius, length, max(grown, 0.0), neck, seed + number)
        if grown < 1:
            break
    return drops[:count]


def wet_glass(
    grid: tuple[int, int],
    cover_share: float,
    *,
    cells_per_mm: float,
    median_radius_mm: float,
    size_spread: float,
    trailing_share: float,
    seed: int,
) -> tuple[F32, F64]:
    """The water's depth as `rain.water` defines it, and each drop's column, row, radius and a chance number.

    Drops land in the seed's order until they wet the share, the last one partly grown. So a larger share
    holds all the water of a smaller one. Their radii are log-normal, as are those of the splashes.
    """
    depth = np.full(grid, DRY, np.float32)
    sizes = median_radius_mm, size_spread
    return depth, _land(depth, cover_share * depth.size, cells_per_mm, sizes, trailing_share, seed)
