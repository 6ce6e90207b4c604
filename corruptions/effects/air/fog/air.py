"""Koschmieder's law: a thing's light L arrives as t L + (1 - t) A, where A is the fog's own light.

The transmission t falls exponentially with the fog on the way, and is 5% at the visibility. The sky is first
repainted as A, pixel by pixel, and then veiled like the things beside it. So a skyline has no step in
depth, and hence no halo; twigs and wires that the labels leave out fade as their neighbours do.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, Mask
from corruptions.core.colour import LINEAR_OF_BYTE, luminance
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.air.fog.edges import fitted_depth
from corruptions.effects.air.overcast import CLOUD_LIGHT
from corruptions.effects.air.sky import find_sky, sky_light, sky_share
from corruptions.imaging import overlay
from corruptions.imaging.filters import WithTaps, enlarge_row, resize, with_taps
from corruptions.imaging.noise import tiling_noise
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Scene
from corruptions.sensor.film import GRAIN, Film, Grade, Rows, read_row, record_row

_AT_VISIBILITY = 2.995732273553991  # The optical depth that leaves 5%.
_STEPS_PER_OPTICAL_DEPTH = 512
_TRANSMISSIONS = exact.exp(np.arange(8 * _STEPS_PER_OPTICAL_DEPTH) / -_STEPS_PER_OPTICAL_DEPTH).astype(
    np.float32
)
# Fog is lit from above. High up it is this much brighter than at the horizon, and half so at this slope.
_ZENITH_GAIN, _HALFWAY_SLOPE = 1.4, 0.2
_WHITE_OVER_FOG, _MOST_GAIN = 1.1, 2.0
_PATCH_LIGHT = 0.12  # Twice as dense is this much brighter.


@dataclass(frozen=True, kw_only=True)
class Air:
    """The fog of one frame at one severity. The recipe's keys of the same names explain the fields."""

    visibility_m: float
    onset_share: float
    thinning_m: float
    patchiness_share: float
    light_share: float
    sky_colour_share: float
    seed: int


def _fog_light(scene: Scene, air: Air) -> F32:
    """The fog's own light in each row, as (rows, 3)."""
    sky = sky_light(scene)
    shown, balanced = float(luminance(*sky)), sky / scene.light.tint
    colour = CLOUD_LIGHT + air.sky_colour_share * (balanced / luminance(*balanced) - CLOUD_LIGHT)
    level = air.light_share * min(math.sqrt(shown), _MOST_GAIN * shown)  # The camera opens up for dull light.
    slope = (scene.camera.horizon_v - np.arange(scene.shape[0])) / scene.camera.fy
    slope = (slope + np.sqrt(slope * slope + 0.002)) / 2  # Levels off smoothly at the horizon.
    return ((level * (1 + _ZENITH_GAIN * slope / (slope + _HALFWAY_SLOPE)))[:, None] * colour).astype(
        np.float32
    )


def _density(scene: Scene, air: Air, grid: tuple[int, int]) -> F32:
    """The fog along each line of sight, over that along the optical axis in even fog."""
    coarse, camera = overlay.grid_shape(scene.shape, 32.0), scene.camera
    patches = tiling_noise(Rng("fog patches", air.seed), coarse, (5, 4), octaves=2)
    v, u = ((np.arange(n) + 0.5) * size / n - 0.5 for n, size in zip(coarse, scene.shape, strict=True))
    slant = np.sqrt(
        1 + np.square((u - camera.u0) / camera.fx) + np.square((v - camera.v0) / camera.fy)[:, None]
    )
    return resize(slant * (1 + air.patchiness_share * patches / np.sqrt(1 + patches * patches)), grid)


@kernel
def _transmit(depth: F32, density: F32, extinction: np.float32, thinning_m: np.float32, t: F32) -> None:
    """One row's transmission. At depth d there are d^2 / (d + thinning) metres of whole fog in the way."""
    last = np.float32(_TRANSMISSIONS.size - 1)
    for u in range(t.size):
        t[u] = min(extinction * density[u] * depth[u] * depth[u] / (depth[u] + thinning_m), last)
    for u in range(t.size):
        t[u] = _TRANSMISSIONS[np.uint32(t[u])]


@kernel
def _veil_row(light: F32, blue: F32, t: F32, maps: F32, fog_light: F32) -> None:
    """Turn one row of graded light, (4, columns), into what the camera gets."""
    zero, one = np.float32(0), np.float32(1)
    gain, density, sky_blue, sky_possible = maps[0], maps[1], maps[2], maps[3]
    kept, added = np.empty_like(t), np.empty_like(t)
    for u in range(t.size):
        like_sky = sky_share(blue[u] / sky_blue[u])
        sky = like_sky * sky_possible[u]
        kept[u], added[u] = t[u] * (one - sky), one - t[u] + t[u] * sky * like_sky
    for u in range(t.size):
        added[u] *= one + np.float32(_PATCH_LIGHT) * (density[u] - one)
        light[GRAIN, u] *= kept[u] * kept[u]
    reds, greens, blues, filled = light[0], light[1], light[2], np.empty_like(t)
    for u in range(t.size):  # What lifts a shadow is grey.
        filled[u] = luminance(reds[u], greens[u], blues[u]) * max(gain[u] - one, zero) * kept[u]
    for c in range(3):
        channel, fog = light[c], fog_light[c]
        for u in range(t.size):
            channel[u] = channel[u] * kept[u] * min(gain[u], one) + filled[u] + fog * added[u]


@kernel
def _veil(film: Rows, depth: F32, maps: WithTaps, fog_light: F32, terms: F32) -> Mask:
    """`terms` are the extinction, the thinning, and the transmission below which a pixel is hidden."""
    rows, columns = depth.shape
    hidden = np.empty((rows, columns), np.bool_)
    wide, here = np.empty((2, 4, columns), np.float32), np.empty((4, columns), np.float32)
    light = np.empty((4, columns), np.float32)
    t, blue = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for v in range(rows):
        read_row(film, v, 0, light)
        enlarge_row(maps, v, wide, here)
        _transmit(depth[v], here[1], terms[0], terms[1], t)
        pixels = film.pixels[v]
        for u in range(columns):
            blue[u], hidden[v, u] = LINEAR_OF_BYTE[pixels[3 * u + 2]], t[u] < terms[2]
        _veil_row(light, blue, t, here, fog_light[v])
        record_row(film, v, 0, light)
    return hidden


def through_fog(scene: Scene, grade: Grade, gain: F32, air: Air, least: float) -> tuple[Film, Mask]:
    """The graded scene, times a small map `gain`, in fog; and where less than `least` of a solid shows."""
    grid, sky, light = (gain.shape[0], gain.shape[1]), find_sky(scene), _fog_light(scene, air)
    repainted = resize(sky.possible * air.onset_share, grid)
    maps = np.stack([gain, _density(scene, air, grid), resize(sky.blue, grid), repainted], axis=1)
    whole_m = air.visibility_m * air.visibility_m / (air.visibility_m + air.thinning_m)
    extinction = air.onset_share * _AT_VISIBILITY / whole_m * _STEPS_PER_OPTICAL_DEPTH
    # Lit by the fog alone, a white wall is hardly brighter than it.
    white = _WHITE_OVER_FOG * float(light[-1, 1])
    excess = air.onset_share * max(1 / (white * white) - 1, 0.0)
    light_of_byte = grade.light_of_byte / np.sqrt(1 + np.float32(excess) * np.square(grade.light_of_byte))
    film = scene.film(replace(grade, light_of_byte=light_of_byte.astype(np.float32)))
    terms = np.array([extinction, air.thinning_m, least], np.float32)
    hidden = _veil(film.rows, fitted_depth(scene), with_taps(maps, scene.shape), light, terms)
    return film, hidden & (scene.depth < FAR_M)
