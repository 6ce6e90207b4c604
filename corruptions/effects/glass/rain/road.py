"""A wet road: darker, and a rough mirror of what stands on it.

A level mirror shows each thing flipped about the row of its foot. Feet come from the label map, column by
column: first the backdrop's, then those of the things in front of it. Ripples tilt the mirror, which at a
grazing view smears the image far more vertically than sideways. Nothing hidden from the camera is mirrored.
"""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, F64, I64, U8, Mask
from corruptions.core.jit import kernel
from corruptions.effects.glass.rain.records import WetRoad
from corruptions.imaging.filters import blur_planes, resize_nearest
from corruptions.imaging.noise import hash_unit, value_noise
from corruptions.imaging.overlay import OPACITY, empty_layer, pixels_per_reference
from corruptions.scene.scene import Scene

_BACKDROP, _THING, _VERGE, _PAVED = range(4)
_KIND_OF_LABEL = np.full(256, _BACKDROP, np.uint8)
_KIND_OF_LABEL[[classes.POLE, classes.TRAFFIC_LIGHT, classes.TRAFFIC_SIGN, classes.VOID]] = _THING
_KIND_OF_LABEL[classes.PERSON : classes.INSERTED + 1] = _THING
_KIND_OF_LABEL[classes.TERRAIN] = _VERGE
_KIND_OF_LABEL[[classes.ROAD, classes.SIDEWALK]] = _PAVED

_WATER_REFLECTANCE = 0.02  # Seen from straight above.
# A wall's light x is mirrored as x / (1 + this * x). One that the sun had lit would turn the road white.
_WALL_DIMMING = np.float32(1.4)
_GRAIN_SHARE = 0.4  # Of the reflection, carried by the road's own texture so that it does not look varnished.


def _kinds(labels: U8, ground: F32, horizon: float) -> U8:
    kinds = _KIND_OF_LABEL.take(labels)
    kinds[ground[:, 0] > 0] = _PAVED
    sky_side = kinds[: max(int(horizon), 0)]
    sky_side[sky_side >= _VERGE] = _BACKDROP
    return kinds


def _backdrop_feet(kinds: U8) -> I64:
    """For each column, the row where the backdrop meets the ground. Where that is hidden, it is bridged."""
    meets = (kinds[1:] >= _VERGE) & (kinds[:-1] == _BACKDROP)
    known, columns = np.flatnonzero(meets.any(axis=0)), np.arange(kinds.shape[1], dtype=np.int64)
    if not known.size:
        return np.full_like(columns, (kinds >= _VERGE).any(axis=1).argmax())
    feet = len(meets) - meets[::-1].argmax(axis=0)
    after = np.searchsorted(known, columns)
    left, right = known[np.maximum(after - 1, 0)], known[np.minimum(after, known.size - 1)]
    return feet[left] + (feet[right] - feet[left]) * (columns - left) // np.maximum(right - left, 1)


@kernel
def _mirror(thumbnail: F32, wall: Mask, kinds: U8, feet: I64, smear: float, sharp: F32, rough: F32) -> None:
    """Fill the mirror images of standing water and of damp asphalt, which hold the frame's last rows.

    An image is sharp at its foot. Farther on it is the mean of up to `smear` rows either way, and it also
    bleeds towards the camera, the more so on asphalt.
    """
    rows, columns = kinds.shape
    first, one = rows - len(sharp), np.float32(1)
    sharp_keep, rough_keep = np.float32(smear / (smear + 6)), np.float32(smear / (smear + 1))
    totals = np.zeros((rows + 1, 3, columns), np.float32)  # For each row, the sum of the light above it.
    # For each column: the top and foot rows of the two nearest things above, and the top of one under way.
    things, dimming = np.zeros((columns, 5), np.int32), np.empty(columns, np.float32)
    for v in range(rows):
        for u in range(columns):
            dimming[u] = one / (one + np.float32(wall[v, u]) * _WALL_DIMMING * thumbnail[v, 1, u])
        for c in range(3):
            so_far, light, total = totals[v, c], thumbnail[v, c], totals[v + 1, c]
            for u in range(columns):
                total[u] = so_far[u] + light[u] * dimming[u]
        for u in range(columns if v else 0):
            here, above = kinds[v, u], kinds[v - 1, u]
            if here != above:
                if here == _THING:
                    things[u, 4] = v
                elif here >= _VERGE and above == _THING:
                    things[u, 2], things[u, 3] = things[u, 0], things[u, 1]
                    things[u, 0], things[u, 1] = things[u, 4], v
            if v < first or (here < _VERGE and above < _VERGE and kinds[min(v + 2, rows - 1), u] < _VERGE):
                continue
            foot = min(feet[u], v)
            if 2 * things[u, 1] - v > things[u, 0]:
                foot = things[u, 1]
            elif 2 * things[u, 3] - v > things[u, 2]:
                foot = things[u, 3]
            below = v - foot
            reach = int(smear * below / (below + 2 * smear + 1e-6) + 0.5)
            low = max(foot - below - 1 - reach, 0)
            high = max(foot - below + reach, low + 1)
            share, joined = one / np.float32(high - low), np.float32(v > first and min(here, above) >= _VERGE)
            # Unsigned, which spares each index the test for being negative.
            top, bottom = np.uint32(low), np.uint32(high)
            row, before = np.uint32(v - first), np.uint32(max(v - first - 1, 0))
            for c in range(3):
                seen = (totals[bottom, c, u] - totals[top, c, u]) * share
                sharp[row, c, u] = seen + joined * sharp_keep * (sharp[before, c, u] - seen)
                rough[row, c, u] = seen + joined * rough_keep * (rough[before, c, u] - seen)


@kernel
def _shade(
    thumbnail: F32, water: F32, sharp: F32, rough: F32, camera: F64, look: F64, seed: int, layer: F32
) -> None:
    horizon, u0, focal, height_m = camera[0], camera[1], camera[2], camera[3]
    darkening, reflection, puddle_share = look[0], look[1], look[2]
    rows, _, columns = water.shape
    for v in range(rows):
        drop = max(v - horizon, 1.0)
        cell_m = height_m / drop
        distance_m = focal * cell_m
        away = 1.0 - drop / np.sqrt(drop * drop + focal * focal)
        fresnel = _WATER_REFLECTANCE + (1 - _WATER_REFLECTANCE) * away * away * away * away * away
        resolved = 1.0 / (1.0 + distance_m * distance_m / 900.0)  # Far puddles blend into their mean.
        puddle, ripple, level, ripple_until, level_until = 0.0, 0.0, 0.0, 0, 0
        for u in range(columns):
            wet = water[v, 0, u]
            if wet == 0:
                continue
            # Perspective makes puddles and ripples wide, so runs of cells share them, staggered like bricks.
            x = (u - u0) * cell_m
            if u >= level_until:
                level_until = u + 4 - (u + 2 * v) % 4
                level = 0.6 * value_noise(seed, 0.8 * x, 0.35 * distance_m)
                level += 0.4 * value_noise(seed + 1, 2.2 * x + 0.5 * distance_m, 1.7 * distance_m)
            if u >= ripple_until:
                ripple_until = u + 2
                ripple = resolved * (value_noise(seed + 2, 6 * x + 1.3 * distance_m, 7 * distance_m) - 0.5)
                puddle = min(max((level + 0.12 * ripple + 0.75 * puddle_share - 0.6) * 2.5, 0.0), 1.0)
                puddle = puddle_share + resolved * (puddle * puddle * (3 - 2 * puddle) - puddle_share)
            grit = hash_unit(seed, u, v) - 0.5
            shifted = min(max(u + (ripple + 0.4 * grit) * drop * 0.04, 0.0), columns - 1.0)
            left, right = np.uint32(shifted), np.uint32(min(shifted + 1, columns - 1.0))
            clear = (0.1 + 0.7 * puddle) * water[v, 0, left] * water[v, 0, right]
            speckle = 1.0 + (1.0 - puddle) * (0.25 * ripple + 0.25 * resolved * grit)
            strength = water[v, 1, u] * reflection * fresnel * (0.55 + 0.45 * puddle) * speckle
            for c in range(3):
                image = sharp[v, c, left] + (shifted - left) * (sharp[v, c, right] - sharp[v, c, left])
                seen = rough[v, c, u] + clear * (image - rough[v, c, u])
                layer[v, c, u] = (1 - _GRAIN_SHARE) * strength * seen
            carried = _GRAIN_SHARE / (1 - _GRAIN_SHARE) * layer[v, 1, u] / (thumbnail[v, 1, u] + 0.02)
            layer[v, OPACITY, u] = wet * darkening * (0.9 + 0.1 * puddle) - carried


def road_layer(scene: Scene, thumbnail: F32, ground: F32, settings: WetRoad, share: float, seed: int) -> F32:
    """The water on `overcast.open_ground`, as an overlay of the thumbnail's size."""
    rows, columns = grid = thumbnail.shape[0], thumbnail.shape[2]
    down, across = rows / scene.shape[0], columns / scene.shape[1]
    horizon = (scene.camera.horizon_v + 0.5) * down - 0.5
    labels = resize_nearest(scene.surfaces, grid)
    kinds, layer = _kinds(labels, ground, horizon), empty_layer(grid)
    if share == 0 or not (kinds == _PAVED).any():
        return layer
    per_px, first = pixels_per_reference(grid), max(int(horizon), 0)
    below_horizon = np.clip(np.arange(first, rows) - horizon, 0, rows)
    sharp, rough = np.zeros((2, rows - first, 3, columns), np.float32)
    wall = (kinds == _BACKDROP) & (labels != classes.SKY)
    _mirror(thumbnail, wall, kinds, _backdrop_feet(kinds), settings.smear_px * per_px, sharp, rough)
    sharp, rough = blur_planes(sharp, below_horizon * 0.01), blur_planes(rough, below_horizon * 0.055)
    water = blur_planes(ground[first:], 3 * per_px)
    camera = [horizon - first, scene.camera.u0 * across, scene.camera.fy * down, scene.camera.height_m]
    look = [share * settings.darkening_share, share * settings.reflection_share, settings.puddle_share]
    _shade(thumbnail[first:], water, sharp, rough, np.array(camera), np.array(look), seed, layer[first:])
    return layer
