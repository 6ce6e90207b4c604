"""Light a painted canvas, and record it wherever the scene lies under the new ground."""

from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import SIDEWALK, TERRAIN
from corruptions.core.colour import Tint, luminance
from corruptions.core.jit import helper, kernel
from corruptions.effects.world.ground.fill import PLANT_STEP_M, Edge, Fill, Site
from corruptions.effects.world.ground.packing import U32, byte, packed
from corruptions.effects.world.ground.patterns import grain
from corruptions.effects.world.ground.rising import drops, own_car
from corruptions.effects.world.ground.view import FARTHEST_M, View
from corruptions.imaging.filters import WithTaps, convolve_row, enlarge_row, resize_bytes
from corruptions.imaging.overlay import OPACITY
from corruptions.scene.scene import Changes, Frame
from corruptions.sensor.film import Rows, read_row, record_row, veil_row

# Shadows are lit by the blue sky: the deepest have this much less red, and this much more blue.
_SKY_TINT = (np.float32(0.22), np.float32(0.36))
_DARKEST = 0.03
# A tall plant reaches out of the dark under a car: the root of its least gain rises so much a metre, up to
# the second.
_REACHING = (np.float32(3.0), np.float32(0.55))
_CLEAR_M = np.float32(9)  # Farther under or above the surface than any plant reaches.
_COVER_M = 0.05  # How deep new ground lies, one unit inside its cover.
_THINNEST = np.float32(0.52)  # New ground makes over half of every pixel that it is painted on.
_ZERO, _ONE = np.float32(0), np.float32(1)


class Grading(NamedTuple):
    light_of_byte: F32  # Of the canvas, on open ground.
    gains: Tint
    saturation: float
    line_spread: F32  # The sensor's, as far as the ground takes it.


class _Street(NamedTuple):
    """The band of the scene, by pixel."""

    top: int  # Its first row in the frame.
    surfaces: U8
    own_car: Mask
    depth_m: F32
    drops: F32  # By row.
    camera_height_m: float


@helper
def _colours(row: U32, grading: Grading, out: F32) -> None:
    table, saturation = grading.light_of_byte, np.float32(grading.saturation)
    reds, greens, blues = out[0], out[1], out[2]
    for u in range(row.size):
        reds[u] = table[row[u] & 255]
        greens[u] = table[(row[u] >> 8) & 255]
        blues[u] = table[(row[u] >> 16) & 255]
    for u in range(0 if saturation == 1 else row.size):
        grey = luminance(reds[u], greens[u], blues[u]) * (_ONE - saturation)
        reds[u] = max(grey + saturation * reds[u], _ZERO)
        greens[u] = max(grey + saturation * greens[u], _ZERO)
        blues[u] = max(grey + saturation * blues[u], _ZERO)


@kernel
def _compose(
    film: Rows,
    canvas: U32,
    street: _Street,
    maps: WithTaps,
    grains: F32,
    standing_m: float,
    edge: Edge,
    grading: Grading,
    replaced: Mask,
    new_depth_m: F32,
) -> None:
    """Fills `replaced`, and `new_depth_m` unless that is empty."""
    f, (rows, columns), line_spread = np.float32, canvas.shape, grading.line_spread
    reach = line_spread.size // 2
    per_standing, camera_height_m = f(1 / max(standing_m, 0.01)), f(street.camera_height_m)
    red_gain, green_gain, blue_gain = f(grading.gains[0]), f(grading.gains[1]), f(grading.gains[2])
    fraying, per_width, darkening = f(edge.fraying_m), f(1 / edge.width_m), f(edge.darkening)
    held, line = np.empty((2, 4, columns), np.float32), np.empty((4, columns), np.float32)
    level_m, cover_m, lit_low, lit_high = line[0], line[1], line[2], line[3]
    light, over = np.empty((4, columns), np.float32), np.empty((4, columns), np.float32)
    reds, greens, blues, opacity = over[0], over[1], over[2], over[OPACITY]
    work = np.empty((4, columns), np.float32)
    sunk_m, at_edge, gain, shade = work[0], work[1], work[2], work[3]
    padded = np.empty(columns + 2 * reach, np.float32)
    recent = np.empty((line_spread.size, 3, columns), np.float32)  # The canvas's light, in a ring of rows.
    for v in range(min(reach, rows)):
        _colours(canvas[v], grading, recent[v])
    for v in range(rows):
        if v + reach < rows:
            _colours(canvas[v + reach], grading, recent[(v + reach) % len(recent)])
        for c in range(3):
            convolve_row(recent, c, v, rows, 1, line_spread, line_spread, padded, over[c])
        row, rough, drop, hidden = canvas[v], grains[v & 127], street.drops[v], replaced[v]
        surfaces, depth_m, own = street.surfaces[v], street.depth_m[v], street.own_car[v]
        enlarge_row(maps, v, held, line)
        for u in range(columns):
            sunk = _CLEAR_M if surfaces[u] <= SIDEWALK else depth_m[u] * drop - level_m[u]
            sunk_m[u] = -_CLEAR_M if own[u] else sunk
        for u in range(columns):
            plant_m = byte(row[u], 3) * f(PLANT_STEP_M)
            deep_m = min(sunk_m[u] + plant_m, _ONE if plant_m > 0 else cover_m[u])
            deep_m += fraying * rough[u] * f(0.3)
            thick = min(max(deep_m * per_width, _ZERO), _ONE)
            opacity[u] = _THINNEST + (_ONE - _THINNEST) * thick if deep_m > 0 else _ZERO
            at_edge[u] = _ONE - darkening * (_ONE - thick)
        for u in range(columns):
            plant_m = byte(row[u], 3) * f(PLANT_STEP_M)
            tall = min(max(plant_m * per_standing - f(0.5), _ZERO), _ONE)
            lit = lit_low[u] + tall * (lit_high[u] - lit_low[u])
            lit = max(lit, min(_REACHING[0] * plant_m, _REACHING[1]))
            shade[u] = _ONE - min(lit * lit, _ONE)
            gain[u] = lit * lit * at_edge[u] * at_edge[u] * opacity[u]
        for u in range(columns):
            reds[u] *= gain[u] * red_gain * (_ONE - _SKY_TINT[0] * shade[u])
            greens[u] *= gain[u] * green_gain
            blues[u] *= gain[u] * blue_gain * (_ONE + _SKY_TINT[1] * shade[u])
        for u in range(columns):
            hidden[u] = opacity[u] > 0
        for u in range(columns if len(new_depth_m) else 0):
            below_m = min(level_m[u], camera_height_m) - byte(row[u], 3) * f(PLANT_STEP_M)
            if hidden[u]:
                new_depth_m[v, u] = min(max(below_m, f(0.1)) / max(drop, f(1e-6)), f(FARTHEST_M))
        read_row(film, street.top + v, 0, light)
        veil_row(light, over)
        record_row(film, street.top + v, 0, light)


def compose(
    site: Site, view: View, fill: Fill, pixels: U8, level_m: F32, light: F32, grading: Grading
) -> Frame:
    """Paint wherever the scene lies under the new ground or its plants.

    `level_m` is how far the surface lies below the camera. It and `light` are on the site's grid.
    """
    scene, band = site.scene, site.band
    film, replaced = scene.film(), np.zeros(scene.shape, np.bool_)
    depth_m = scene.depth.copy() if scene.is_followed else np.zeros((0, 0), np.float32)
    # A plant takes the light of the ground that it grows from, which shows lower the taller it is.
    lit = np.sqrt(np.maximum(light, _DARKEST))
    rows, reach = np.arange(len(lit)), site.grid.dips()[:, 0] * (0.5 * fill.standing_m / view.camera.height_m)
    low, high = (lit[np.clip(rows + 0.5 + side * reach, 0, rows[-1]).astype(np.int64)] for side in (-1, 1))
    street = _Street(
        top=band.start,
        surfaces=scene.surfaces[band],
        own_car=own_car(scene, band),
        depth_m=scene.depth[band],
        drops=drops(scene, band),
        camera_height_m=float(scene.camera.height_m),
    )
    _compose(
        film.rows,
        packed(resize_bytes(pixels, view.shape)),
        street,
        view.stretched(level_m, site.cover * _COVER_M, low, high),
        grain(view.shape[1]),
        fill.standing_m,
        fill.edge,
        grading,
        replaced[band],
        depth_m[band],
    )
    changes = Changes()
    if scene.is_followed:
        surfaces = np.where(replaced, np.uint8(TERRAIN), scene.surfaces)
        changes = Changes(film=film, depth=depth_m, surfaces=surfaces)
    return Frame(image=film.image, labels=scene.labels, invalid=replaced, changes=changes)
