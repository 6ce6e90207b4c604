"""A wet road: darker, and a rough mirror of what stands on it.

A level mirror shows each thing flipped about the row of its foot. Feet come from the label map, column by
column: first the backdrop's, then those of the things in front of it. Ripples tilt the mirror, which at a
grazing view smears the image far more vertically than sideways. Nothing hidden from the camera is mirrored.
"""

import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import luminance
from corruptions.core.filters import resize_nearest
from corruptions.core.jit import helper, kernel
from corruptions.core.noise import hash_unit, value_noise
from corruptions.core.scene import Scene
from corruptions.effects.overlay import OPACITY, blur_planes, empty_layer, pixels_per_reference
from corruptions.effects.rain.records import WetRoad

_BACKDROP, _THING, _VERGE, _PAVED = range(4)
_KIND_OF_LABEL = np.full(256, _BACKDROP, np.uint8)
_KIND_OF_LABEL[[classes.POLE, classes.TRAFFIC_LIGHT, classes.TRAFFIC_SIGN, classes.VOID]] = _THING
_KIND_OF_LABEL[classes.PERSON : classes.CLASS_COUNT] = _THING
_KIND_OF_LABEL[classes.TERRAIN] = _VERGE
_KIND_OF_LABEL[[classes.ROAD, classes.SIDEWALK]] = _PAVED
# Void in training, but as wet as the road: unlabeled, the bonnet, the borders, ground, parking and rails.
_WET_VOID_IDS = (0, 1, 2, 3, 6, 9, 10)

_WATER_REFLECTANCE = 0.02  # Seen from straight above.
_BRIGHTEST_WALL = 0.7  # In the mirror. A wall that the sun had lit would otherwise turn the road white.
_UNDERSIDE_SHARE = 0.2  # A vehicle's ground clearance and its mirror image, over the camera's height.
_GRAIN_SHARE = 0.4  # Of the reflection, carried by the road's own texture so that it does not look varnished.


def _kinds(scene: Scene, labels: U8, horizon: float) -> U8:
    kinds = _KIND_OF_LABEL[labels]
    if scene.label_ids is not None and (kinds == _PAVED).any():
        flat = np.isin(resize_nearest(scene.label_ids, (labels.shape[0], labels.shape[1])), _WET_VOID_IDS) & (
            labels == classes.VOID
        )
        kinds[flat] = _PAVED
    sky_side = kinds[: max(int(horizon), 0)]
    sky_side[sky_side >= _VERGE] = _BACKDROP
    return kinds


@kernel
def _backdrop_feet(kinds: U8, horizon: float) -> F32:
    """For each column, the row where the backdrop meets the ground. Where that is hidden, it is bridged."""
    rows, columns = kinds.shape
    feet = np.full(columns, horizon, np.float32)
    known = -1
    for u in range(columns):
        for v in range(rows - 1, 0, -1):
            if kinds[v, u] >= _VERGE and kinds[v - 1, u] == _BACKDROP:
                start = feet[known] if known >= 0 else np.float32(v)
                for between in range(known + 1, u + 1):
                    feet[between] = start + (v - start) * (between - known) / (u - known)
                known = u
                break
    for u in range(max(known, 0), columns):
        feet[u] = feet[max(known, 0)]
    return feet


@kernel
def _running_totals(thumbnail: F32, wall: Mask) -> F32:
    """For each row, the sum of the light above it, with bright walls dimmed."""
    rows, _, columns = thumbnail.shape
    totals = np.zeros((rows + 1, 3, columns), np.float32)
    for v in range(rows):
        for c in range(3):
            for u in range(columns):
                dimming = np.float32(1) + np.float32(wall[v, u] / _BRIGHTEST_WALL) * thumbnail[v, 1, u]
                totals[v + 1, c, u] = totals[v, c, u] + thumbnail[v, c, u] / dimming
    return totals


@helper
def _mean_of_rows(totals: F32, u: int, c: int, centre: float, reach: float) -> float:
    """The mean of a column's rows around `centre`, from its running totals, within the frame."""
    rows = totals.shape[0] - 1
    low = min(max(int(centre - reach), 0), rows - 1)
    high = min(max(int(centre + reach) + 1, low + 1), rows)
    return (totals[high, c, u] - totals[low, c, u]) / np.float32(high - low)


@kernel
def _mirror(totals: F32, kinds: U8, feet: F32, smear: float) -> F32:
    """The mirror image under each ground cell: sharp at a foot, and smeared by up to `smear` rows beyond."""
    rows, columns = kinds.shape
    out = np.zeros((rows, 3, columns), np.float32)
    # For each column, the two nearest things above the current row, as (top row, foot row).
    near, far = np.zeros((columns, 2), np.int64), np.zeros((columns, 2), np.int64)
    top = np.zeros(columns, np.int64)
    for v in range(1, rows):
        for u in range(columns):
            if kinds[v, u] == _THING and kinds[v - 1, u] != _THING:
                top[u] = v
            if kinds[v, u] >= _VERGE and kinds[v - 1, u] == _THING:
                far[u, 0], far[u, 1] = near[u, 0], near[u, 1]
                near[u, 0], near[u, 1] = top[u], v
            if kinds[v, u] < _VERGE and kinds[v - 1, u] < _VERGE and kinds[min(v + 2, rows - 1), u] < _VERGE:
                continue
            foot = min(feet[u], v)
            if 2 * near[u, 1] - v > near[u, 0]:
                foot = near[u, 1]
            elif 2 * far[u, 1] - v > far[u, 0]:
                foot = far[u, 1]
            below = v - foot
            reach = smear * below / (below + 2 * smear + 1e-6)
            for c in range(3):
                out[v, c, u] = _mean_of_rows(totals, u, c, foot - 1 - below, reach)
    return out


@kernel
def _smear_down(layer: F32, kinds: U8, keep: float) -> None:
    """Run a decaying average down and up each stretch of ground."""
    rows, _, columns = layer.shape
    for step in (1, -1):
        for n in range(1, rows):
            v = n if step == 1 else rows - 1 - n
            for c in range(3):
                for u in range(columns):
                    joined = (kinds[v, u] >= _VERGE) & (kinds[v - step, u] >= _VERGE)
                    share = np.float32(keep) * np.float32(joined)
                    layer[v, c, u] += share * (layer[v - step, c, u] - layer[v, c, u])


@kernel
def _wet_and_open(paved: Mask, vehicle: Mask, horizon: float) -> F32:
    """Two planes: where there is water, and where that mirrors more than the dark underside of a vehicle."""
    rows, columns = paved.shape
    out = np.empty((rows, 2, columns), np.float32)
    recovered = np.ones(columns, np.float32)
    for v in range(rows):
        step = np.float32(1 / max(_UNDERSIDE_SHARE * (v - horizon), 1.0))
        for u in range(columns):
            recovered[u] = np.float32(0) if vehicle[v, u] else min(recovered[u] + step, np.float32(1))
            out[v, 0, u] = np.float32(paved[v, u])
            out[v, 1, u] = np.float32(paved[v, u]) * recovered[u]
    return out


@kernel
def _shade(
    thumbnail: F32,
    water: F32,
    sharp: F32,
    rough: F32,
    camera: tuple[float, float, float, float],
    look: tuple[float, float, float],
    seed: int,
    layer: F32,
) -> None:
    horizon, u0, focal, height_m = camera
    darkening, reflection, puddle_share = look
    rows, _, columns = water.shape
    wet, exposed = water[:, 0], water[:, 1]
    for v in range(max(int(horizon), 0), rows):
        drop = max(v - horizon, 1.0)
        distance_m = focal * height_m / drop
        away = 1.0 - drop / np.sqrt(drop * drop + focal * focal)
        fresnel = _WATER_REFLECTANCE + (1 - _WATER_REFLECTANCE) * away * away * away * away * away
        resolved = 1.0 / (1.0 + distance_m * distance_m / 900.0)  # Far puddles blend into their mean.
        puddle, puddle_until = 0.0, 0
        for u in range(columns):
            if wet[v, u] == 0:
                continue
            x = (u - u0) * distance_m / focal
            if u >= puddle_until:  # Puddles are wide, so two cells share a value.
                level = 0.6 * value_noise(seed, 0.9 * x, 0.3 * distance_m)
                level += 0.4 * value_noise(seed + 1, 2.7 * x + 0.3 * distance_m, 1.3 * distance_m)
                puddle = exact.smoothstep(0.65, 0.95, level + 0.75 * puddle_share)
                puddle, puddle_until = puddle_share + resolved * (puddle - puddle_share), u + 2
            ripple = 0.5 * (
                value_noise(seed + 2, 9.0 * x, 14.0 * distance_m) + hash_unit(seed, u >> 1, v) - 1
            )
            shifted = min(max(u + ripple * drop * 0.03, 0.0), columns - 1.0)
            left = int(shifted)
            right = min(left + 1, columns - 1)
            clear = (0.25 + 0.6 * puddle) * wet[v, left] * wet[v, right]
            speckle = 1.0 + (1.0 - puddle) * resolved * (0.25 * ripple + 0.25 * (hash_unit(seed, u, v) - 0.5))
            strength = exposed[v, u] * reflection * fresnel * (0.65 + 0.35 * puddle) * speckle
            for c in range(3):
                image = sharp[v, c, left] + (shifted - left) * (sharp[v, c, right] - sharp[v, c, left])
                seen = rough[v, c, u] + clear * (image - rough[v, c, u])
                layer[v, c, u] = strength * seen
            shine = luminance(layer[v, 0, u], layer[v, 1, u], layer[v, 2, u])
            own = luminance(thumbnail[v, 0, u], thumbnail[v, 1, u], thumbnail[v, 2, u])
            for c in range(3):
                layer[v, c, u] *= 1 - _GRAIN_SHARE
            carried = _GRAIN_SHARE * shine / (own + 0.02)
            layer[v, OPACITY, u] = wet[v, u] * darkening * (0.9 + 0.1 * puddle) - carried


def road_layer(scene: Scene, thumbnail: F32, settings: WetRoad, share: float, seed: int) -> F32:
    """The water on road and sidewalk, as an overlay of the thumbnail's size. Empty if there is neither."""
    grid = thumbnail.shape[0], thumbnail.shape[2]
    down, across = grid[0] / scene.shape[0], grid[1] / scene.shape[1]
    horizon = (scene.camera.horizon_v + 0.5) * down - 0.5
    labels = resize_nearest(scene.labels, grid)
    kinds, layer = _kinds(scene, labels, horizon), empty_layer(grid)
    paved = kinds == _PAVED
    if share == 0 or not paved.any():
        return layer
    per_px = pixels_per_reference(grid)
    smear = settings.smear_px * per_px
    nearness = np.clip(np.arange(grid[0]) - horizon, 0, grid[0])
    totals = _running_totals(thumbnail, (kinds == _BACKDROP) & (labels != classes.SKY))
    sharp = _mirror(totals, kinds, _backdrop_feet(kinds, horizon), smear)
    _smear_down(sharp, kinds, smear / (smear + 8))
    sharp = blur_planes(sharp, nearness * 0.008)
    rough = sharp.copy()
    _smear_down(rough, kinds, smear / (smear + 1))
    rough = blur_planes(rough, nearness * 0.03)
    vehicle = (labels >= classes.CAR) & (labels <= classes.TRAIN)
    water = blur_planes(_wet_and_open(paved, vehicle, horizon), 3 * per_px)
    camera = horizon, scene.camera.u0 * across, scene.camera.fy * down, float(scene.camera.height_m)
    look = share * settings.darkening_share, share * settings.reflection_share, settings.puddle_share
    _shade(thumbnail, water, sharp, rough, camera, look, seed, layer)
    return layer
