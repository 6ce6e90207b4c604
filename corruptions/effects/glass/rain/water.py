"""The water on the glass: where drops land, and the surface that they form.

The surface is a depth map in grid cells, negative where the glass is dry, with a slope of about one at
every rim. A drop is a paraboloid (R - d^2 / R) / 2, where d is a distance warped by the drop's outline.
Bodies of water join by a smooth maximum, which draws a neck between neighbours as surface tension does.
Depth never falls when a drop grows or is added, so the masks of successive levels are nested.
"""

import math
from collections.abc import Sequence

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.effects.glass.rain.records import MAX_DROPS, Drop, RainSettings
from corruptions.imaging.noise import hash_unit, value_noise
from corruptions.imaging.overlay import detailed_grid_shape, pixels_per_reference

_NECK_PX = 9.0  # Surfaces whose depths differ by less than this flow together.
DRY = -1e4
_SURVEY_CELL_PX = 8.0  # Cover is measured on a grid this coarse while drops are placed.
_GOLDEN = 0.6180339887498949
_SPRAY_RADIUS_SIGMAS = (0.45, 0.92)  # Smaller than the blur, so spray stays under half opaque.
_TRAIL_SLOPE = 0.55  # A trail is a flatter film than a drop.
_PLACES_TRIED = 8
_PATCH_PX = 420.0  # Of `gathering`.

# A drop's sag from 0 to about 1, and the unevenness and slope of its rim, which are usually 1.
Form = tuple[float, float, float]


@helper
def _joined(depth: np.float32, other: np.float32, neck: np.float32) -> np.float32:
    overlap = max(neck - abs(depth - other), np.float32(0))
    return max(depth, other) + overlap * overlap / (np.float32(4) * neck)


@helper
def _signed(seed: int, number: int, index: int) -> float:
    return 2.0 * hash_unit(seed, number, index) - 1.0


@helper
def gathering(seed: int, x: float, y: float) -> float:
    """The odds that a drop stays at a place. Wind and dirt gather drops in patches, about one unit wide."""
    patch = 0.7 * value_noise(seed, x, y) + 0.3 * value_noise(seed + 1, 0.35 * x, 0.35 * y)
    return 0.03 + 3.5 * patch * patch * patch


@kernel
def add_drop(
    depth: F32, x: float, y: float, radius: float, form: Form, neck: float, seed: int, number: int
) -> int:
    """Add one drop, and count the cells that it wets.

    Its outline is four harmonics of the angle. Sag makes it a pear, taller than wide and with its apex
    low; the rest is the chance way in which its rim caught on the glass.
    """
    (sag, uneven, steep), one, two = form, np.float32(1), np.float32(2)
    sin1 = np.float32(-0.2 * sag)
    cos2 = np.float32(-0.13 * sag + 0.1 * uneven * _signed(seed, number, 0))
    sin2 = np.float32(0.11 * uneven * _signed(seed, number, 1))
    cos3 = np.float32(0.06 * uneven * _signed(seed, number, 2))
    sin3 = np.float32(0.045 * sag + 0.045 * uneven * _signed(seed, number, 3))
    cos4 = np.float32(0.028 * uneven * _signed(seed, number, 4))
    sin4 = np.float32(0.028 * uneven * _signed(seed, number, 5))
    reach = (1 + 0.35 * uneven + 0.4 * sag) * math.sqrt(radius * (radius + 3 * neck)) + 2
    left, right = max(int(x - reach), 0), min(int(x + reach) + 1, depth.shape[1])
    size, slope, wetted = np.float32(radius), np.float32(steep / 2), 0
    for v in range(max(int(y - reach), 0), min(int(y + reach) + 1, depth.shape[0])):
        dy, row = np.float32(v - y), depth[v, left:right]
        for i in range(row.size):
            dx = np.float32(i) + np.float32(left - x)
            squared = dx * dx + dy * dy + np.float32(1e-6)
            inverse = one / np.sqrt(squared)
            c, s = dx * inverse, dy * inverse
            c2, s2 = c * c - s * s, two * c * s
            outline = one + sin1 * s + cos2 * c2 + sin2 * s2
            outline += cos3 * (c2 * c - s2 * s) + sin3 * (s2 * c + c2 * s)
            outline += cos4 * (c2 * c2 - s2 * s2) + sin4 * two * c2 * s2
            new = _joined(row[i], (size - squared / (outline * outline * size)) * slope, np.float32(neck))
            wetted += (new > 0) & (row[i] <= 0)
            row[i] = new
    return wetted


@kernel
def add_trail(depth: F32, x: float, y: float, radius: float, length: float, neck: float, seed: int) -> int:
    """Add the rivulet above a drop that has run down, and count the cells it wets.

    It slants and wanders, swells where the drop halted, and at its old end breaks into beads.
    """
    wetted, widest, slant = 0, 0.4 * radius, 0.22 * _signed(seed, 0, 12)
    for v in range(max(int(y - length), 0), min(int(y), depth.shape[0])):
        up, along = (y - v) / radius, (y - v) / length
        bends, kinks = value_noise(seed, 0.33 * up, 0.0) - 0.5, value_noise(seed, 1.1 * up, 3.0) - 0.5
        wander = 2.8 * bends + 0.8 * kinks
        middle = x + radius * (min(0.3 * up, 1.0) * wander + slant * up)
        swell = 0.65 * value_noise(seed, 0.8 * up, 5.0) + 0.35 * value_noise(seed, 2.3 * up, 7.0)
        pinch = min(0.4 + 1.6 * along, 1.5) * (1.7 * swell - 0.35) + max(20.0 * along - 18.0, 0.0)
        near = max(1.0 - up / 2.2, 0.0)
        tear = 3.0 * near * near * min(up / 0.8, 1.0)  # Widens into the drop, and ends beneath its surface.
        crest, reach = widest * (1.0 - 0.3 * along - pinch + tear), 2.5 * widest + 4 * neck + 2
        for u in range(max(int(middle - reach), 0), min(int(middle + reach) + 1, depth.shape[1])):
            own = _TRAIL_SLOPE * (crest - (u - middle) * (u - middle) / widest) / 2
            new = _joined(depth[v, u], np.float32(own), np.float32(neck))
            wetted += (new > 0) & (depth[v, u] <= 0)
            depth[v, u] = new
    return wetted


@kernel
def _add_spray(depth: F32, count: float, sigma: float, seed: int) -> None:
    """Add droplets too small to sag or merge. Defocus leaves them translucent."""
    smallest, largest = _SPRAY_RADIUS_SIGMAS
    for number in range(math.ceil(count)):
        x, y = hash_unit(seed, number, 0) * depth.shape[1], hash_unit(seed, number, 1) * depth.shape[0]
        rank = hash_unit(seed, number, 2)
        radius = sigma * (smallest + (largest - smallest) * rank) * min(count - number, 1.0)
        thinning = 0.75 * max(1.0 - radius, 0.0)  # One smaller than a cell must not fill it.
        for v in range(max(int(y - radius) - 1, 0), min(int(y + radius) + 3, depth.shape[0])):
            for u in range(max(int(x - radius) - 1, 0), min(int(x + radius) + 3, depth.shape[1])):
                own = (radius - ((u - x) * (u - x) + (v - y) * (v - y)) / radius) / 2
                depth[v, u] = max(depth[v, u], own - thinning)


@kernel
def _first_free(depth: F32, tries: F64, radius: float, patch: float, seed: int) -> int:
    """Of rows of across, down and chance: the first place that is free and holds a drop, or the driest."""
    driest, least = 0, np.inf
    for number in range(len(tries)):
        x, y = tries[number, 0] * depth.shape[1], tries[number, 1] * depth.shape[0]
        here = depth[int(y), int(x)]
        if here < -0.7 * radius and tries[number, 2] < gathering(seed, x / patch, y / patch):
            return number
        if here < least:
            driest, least = number, here
    return driest


class Glass:
    """A grid over the frame, on which water collects."""

    def __init__(self, grid: tuple[int, int], seed: int) -> None:
        self.depth: F32 = np.full(grid, DRY, np.float32)
        self._per_px = pixels_per_reference(grid)
        self._seed = seed

    def add(self, number: int, drop: Drop, grown: float = 1.0) -> float:
        """Add a drop at `grown` of its area, and return the share of the glass that it newly wets."""
        x, y = drop.across * self.depth.shape[1] - 0.5, drop.down * self.depth.shape[0] - 0.5
        radius, neck = drop.radius_px * self._per_px, _NECK_PX * self._per_px
        # Weight overcomes surface tension as a drop grows.
        sag = min(drop.radius_px / 80, 1.0) * (0.35 + 0.9 * hash_unit(self._seed, number, 6))
        form = sag, 0.8 + hash_unit(self._seed, number, 8), 0.6 + 0.5 * hash_unit(self._seed, number, 7)
        wetted = add_drop(self.depth, x, y, radius * math.sqrt(grown), form, neck, self._seed, number)
        if drop.trail_px > 0 and grown == 1:
            length = drop.trail_px * self._per_px
            wetted += add_trail(self.depth, x, y, radius, length, neck, self._seed + number)
        return wetted / self.depth.size

    def add_spray(self, count: float, defocus_sigma_px: float) -> None:
        _add_spray(self.depth, count, defocus_sigma_px * self._per_px, self._seed + 1)

    def landing_place(self, radius_px: float, rng: Rng) -> tuple[float, float]:
        """The (across, down) where a drop of this radius lands."""
        tries = rng.randoms(_PLACES_TRIED, 3)
        chosen = _first_free(
            self.depth, tries, radius_px * self._per_px, _PATCH_PX * self._per_px, self._seed
        )
        return tries.item(chosen, 0), tries.item(chosen, 1)


def landed(drops: Sequence[Drop], cover_share: float) -> list[tuple[Drop, float]]:
    """The first drops that together cover this share, each with how far it has grown: the last, partly."""
    found, before = [], 0.0
    for drop in drops:
        if cover_share <= before:
            break
        whole = cover_share >= drop.cover_share
        found.append((drop, 1.0 if whole else (cover_share - before) / (drop.cover_share - before)))
        before = drop.cover_share
    return found


def _radius_px(settings: RainSettings, rank: float) -> float:
    """The radius at a rank from 0 to 1 among all drops."""
    small_share = 1 - settings.large_share
    if rank < small_share:
        (low, high), within = settings.small_radius_px, rank / small_share
    else:
        (low, high), within = settings.large_radius_px, (rank - small_share) / settings.large_share
    return round(low + (high - low) * within, 1)


def _beside(host: Drop, radius_px: float, shape: tuple[int, int], rng: Rng) -> tuple[float, float]:
    """A place where a new drop touches `host`."""
    angle = exact.TAU * rng.random()
    distance = (host.radius_px + radius_px) * (0.75 + 0.2 * rng.random()) * pixels_per_reference(shape)
    across = host.across + distance * float(exact.cos(angle)) / shape[1]
    down = host.down + distance * float(exact.sin(angle)) / shape[0]
    return min(max(across, 0.0), 1.0), min(max(down, 0.0), 1.0)


def sample_drops(
    settings: RainSettings, shape: tuple[int, int], cover_share: float, seed: int, rng: Rng
) -> tuple[Drop, ...]:
    """Let drops land until they cover `cover_share` of the frame.

    Sizes follow a golden-ratio sequence, so that any run of drops has the recipe's mix and their number
    varies little. A drop tries a few places, since one that lands on another is absorbed.
    """
    glass = Glass(detailed_grid_shape(shape, _SURVEY_CELL_PX), seed)
    drops: list[Drop] = []
    covered, rank = 0.0, rng.random()
    while covered < cover_share and len(drops) < MAX_DROPS:
        rank = (rank + _GOLDEN) % 1.0
        radius_px = _radius_px(settings, rank)
        if drops and rng.chance(settings.merged_share):
            across, down = _beside(rng.choice(drops), radius_px, shape, rng)
        else:
            across, down = glass.landing_place(radius_px, rng)
        runs = rank >= 1 - settings.large_share and rng.chance(settings.trailing_share)
        trail_px = float(round(rng.uniform(*settings.trail_length_px))) if runs else 0.0
        drop = Drop(round(across, 4), round(down, 4), radius_px, trail_px, 0.0)
        covered += glass.add(len(drops), drop)
        drops.append(drop._replace(cover_share=round(covered, 5)))
    return tuple(drops)
