"""Drops of natural sizes, landing on a patch of glass that is measured in millimetres."""

import math

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import helper, kernel
from corruptions.effects.glass.rain.water import DRY, add_drop, add_trail, gathering
from corruptions.imaging.noise import hash_normal, hash_unit

_MOST_LISTED = 40_000  # Further drops land, but are not listed.
_SMALLEST_CELLS = 0.4  # A drop with a smaller radius would seldom wet a cell.
_NECK_MM = 0.12
_SAGGING_MM = 3.2  # Weight overcomes surface tension as a drop nears this radius, and it runs before 5 mm.
_RUNNING_MM, _LARGEST_MM = 1.8, 5.0
_TRAIL_RADII = (6.0, 22.0)
# Drops burst as they land, and leave smaller ones between them.
_SPLASH_SHARE, _SPLASH_SIZE = 0.5, (0.15, 0.7)
_PLACES_TRIED = 12
_PILING_SHARE = 0.06  # Of the drops that find no dry place, those that land all the same.
_MERGING_SHARE = 0.7  # Of the heaviest drops, those that the next one runs into.
_MERGED_NECK = 0.45  # In radii of the smaller.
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


@helper
def _radius_mm(seed: int, number: int, median_mm: float, spread: float) -> float:
    size_mm = median_mm * exact.exp(spread * hash_normal(seed + 1, number, 0))
    if hash_unit(seed, number, 13) < _SPLASH_SHARE:
        size_mm *= _SPLASH_SIZE[0] + (_SPLASH_SIZE[1] - _SPLASH_SIZE[0]) * hash_unit(seed, number, 14)
    return size_mm / math.sqrt(1 + size_mm * size_mm / (_LARGEST_MM * _LARGEST_MM))


@kernel
def _land(
    depth: F32, wanted: int, per_mm: float, sizes: tuple[float, float], running: float, seed: int
) -> tuple[F64, int, F32]:
    """Land whole drops until `wanted` cells or more are wet.

    Returns the drops, and the first row and the earlier depth of a band that holds all of the last one.
    """
    rows, columns = depth.shape
    drops, count, wetted, number = np.empty((_MOST_LISTED, 4)), 0, 0, -1
    x, y, last_radius, last_weight, top, before = 0.0, 0.0, 0.0, 0.0, 0, depth[:0].copy()
    while wetted < wanted:
        number += 1
        size_mm = _radius_mm(seed, number, sizes[0], sizes[1])
        radius, heavy = max(size_mm * per_mm, _SMALLEST_CELLS), min(size_mm / _SAGGING_MM, 1.0)
        lands = hash_unit(seed, number, 15) < _MERGING_SHARE * last_weight
        neck = _NECK_MM * per_mm
        if lands:  # The two flow together into one lens.
            neck += _MERGED_NECK * min(last_radius, radius)
            angle, apart = exact.TAU * hash_unit(seed, number, 16), 0.42 * (last_radius + radius)
            x, y = x + 0.8 * apart * exact.cos(angle), y + 1.2 * apart * exact.sin(angle)
        for place in range(0 if lands else _PLACES_TRIED):  # One that lands on another is absorbed.
            x = hash_unit(seed + 2, number, place) * (columns + radius) - radius / 2
            y = hash_unit(seed + 3, number, place) * (rows + radius) - radius / 2
            odds = gathering(seed, x / (_CLUSTER_MM * per_mm), y / (_CLUSTER_MM * per_mm))
            lands = hash_unit(seed + 4, number, place) < odds and _has_room(depth, x, y, radius)
            if lands:
                break
        last_radius, last_weight = radius, heavy * heavy * lands
        if not lands and hash_unit(seed, number, 11) > _PILING_SHARE:
            continue
        trail = 0.0
        if size_mm > _RUNNING_MM and hash_unit(seed, number, 9) < running:
            trail = _TRAIL_RADII[0] + (_TRAIL_RADII[1] - _TRAIL_RADII[0]) * hash_unit(seed, number, 10)
        reach = 3 * (radius + 3 * neck) + 4  # Beyond all that a drop changes, and half its trail's width.
        if wetted + 2 * reach * (2 * reach + trail * radius) >= wanted:
            top = min(max(int(y - reach - trail * radius), 0), rows)
            before = depth[top : max(int(y + reach), 0)].copy()
        sag = heavy * math.sqrt(heavy) * (0.3 + hash_unit(seed, number, 6))
        uneven = 0.2 + 2.3 * heavy * math.sqrt(heavy)
        # A heavy drop bulges, and its rim is so steep that it passes no light.
        steep = (1.02 + 0.3 * heavy) * (0.88 + 0.24 * hash_unit(seed, number, 7))
        wetted += add_drop(depth, x, y, radius, (sag, uneven, steep), neck, seed, number)
        if trail:
            wetted += add_trail(depth, x, y, radius, trail * radius, neck, seed + number)
        if count < _MOST_LISTED:
            drops[count, 0], drops[count, 1], drops[count, 2] = x, y, radius
            drops[count, 3], count = hash_unit(seed, number, 8), count + 1
    return drops[:count], top, before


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
    """The water's depth as `rain.water` defines it, and the whole drops' column, row, radius and a chance.

    Drops land in the seed's order until they wet the share of the grid's cells, and the last one is drained
    until it wets no more. So a larger share holds all the water of a smaller one. Their radii are log-normal.
    """
    depth = np.full(grid, DRY, np.float32)
    wanted, sizes = round(cover_share * depth.size), (median_radius_mm, size_spread)
    drops, top, before = _land(depth, wanted, cells_per_mm, sizes, trailing_share, seed)
    if excess := np.count_nonzero(depth > 0) - wanted:
        band = depth[top : top + len(before)]
        drained = np.partition(band[(band > 0) & (before <= 0)], excess - 1)[excess - 1]
        np.maximum(band - drained, before, out=band)
    return depth, drops[:-1]
