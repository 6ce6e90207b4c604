"""The light from water: the street and the sky mirrored by Fresnel's law, a bed lit by caustics, and foam.

Each column is mirrored about the place where the water meets whatever stands above it, which is right for
upright things and close for a car's underside. What lies above the frame is taken to be blue sky.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, I64, U8
from corruptions.core.colour import LINEAR_OF_BYTE
from corruptions.core.jit import helper, kernel
from corruptions.effects.ground.maps import read_row, unit
from corruptions.effects.ground.view import View
from corruptions.effects.ground.words import OPAQUE, U32, byte, to_byte

STEEPEST = 0.45  # What a facet's highest slope byte stands for.
DEPTHS = 256  # Steps in the palette of the water's own colour.
MIRROR = (256, 384)  # The size at which the scene is mirrored.
SKY_ROWS = 256  # How many rows of sky go on top of that.
_SKY = ((0.25, 0.68, 1.1), (0.85, 1.2, 1.35))  # High up, and just above the frame.
_RAGGED_ROWS = 6  # Rectification leaves streaks in the top rows of a Cityscapes frame.
_LIGHT_STEPS = 2000  # White, in sums whose channels have 21 bits each.
_FOAM_SHADE = (np.float32(1.0), np.float32(0.62), np.float32(0.52))  # Its hollows are the water's colour.


class Optics(NamedTuple):
    reflectance: float
    roughness: float
    fx: float  # In the pixels of `MIRROR`.
    fy: float
    bed_texels_per_m: float


@cache
def _sky() -> F32:
    """Colour and opacity for each row above the frame. What touches its top edge goes on for a while."""
    low = (np.arange(SKY_ROWS) / SKY_ROWS)[:, None]
    colour = np.array(_SKY[0]) * (1 - low) + np.array(_SKY[1]) * low
    return np.column_stack([colour, exact.smoothstep(1.0, 0.65, low)]).astype(np.float32)


@kernel
def _running_sums(image: U8, columns: I64, sky: F32) -> I64:
    f = np.float32
    sums = np.zeros((SKY_ROWS + MIRROR[0] + 1, MIRROR[1]), np.int64)
    light = np.empty((3, MIRROR[1]), np.float32)
    for v in range(SKY_ROWS + MIRROR[0]):
        if v == 0 or v > SKY_ROWS + _RAGGED_ROWS:
            row = image[(2 * max(v - SKY_ROWS, _RAGGED_ROWS) + 1) * len(image) // (2 * MIRROR[0])]
            for u in range(MIRROR[1]):
                at = np.uint64(columns[u])
                gain = f(1) + f(0.5) * LINEAR_OF_BYTE[row[at, 2]]  # A white sky was brighter than it shows.
                for c in range(3):
                    light[c, u] = LINEAR_OF_BYTE[row[at, c]] * gain
        above, target = sums[v], sums[v + 1]
        for u in range(MIRROR[1]):
            target[u] = above[u]
        for c in range(3):
            blue, opacity = (sky[v, c], sky[v, 3]) if v < SKY_ROWS else (f(0), f(0))
            for u in range(MIRROR[1]):
                level = np.int32((light[c, u] + (blue - light[c, u]) * opacity) * f(_LIGHT_STEPS))
                target[u] += np.int64(level) << (21 * c)
    return sums


def surround(image: U8) -> I64:
    """Running sums down each column of the sky and then the scene, with three channels in a number.

    They give the mean over any range of rows, which is what one pixel of a ripple mirrors.
    """
    columns = (2 * np.arange(MIRROR[1], dtype=np.int64) + 1) * image.shape[1] // (2 * MIRROR[1])
    return _running_sums(image, columns, _sky())


@helper
def _slope(word: int, place: int) -> float:
    return (byte(word, place) - np.float32(128)) * np.float32(STEEPEST / 127)


@helper
def _crest(word: int) -> float:
    """-1 in a trough and 1 on a crest."""
    return byte(word, 2) * np.float32(1 / 128) - np.float32(1)


@helper
def _tilt(word: int, dip: np.float32) -> Any:
    """The slope away, limited where a facet turns so far from the camera that it would mirror other waves."""
    return max(_slope(word, 1), np.float32(-0.45) * dip)


@helper
def _reflect(
    facets: U32, dip: np.float32, mirrored: F32, rows: F32, sums: I64, optics: Optics, work: U32, light: F32
) -> None:
    """Set a row's reflected light, and its share. `rows` holds what the row above mirrored."""
    f = np.float32
    last_row, per_column = f(len(sums) - 2), f(MIRROR[1] / facets.size)
    fy, least = f(2 * optics.fy), f(optics.roughness * optics.fy)
    sway = f(optics.fx) * (f(1.5) * dip + f(0.08))
    first, count = work[0], work[1]
    for u in range(facets.size):
        row = mirrored[u] - _tilt(facets[u], dip) * fy
        half = min(abs(row - rows[u]) * f(0.6) + least, f(80))
        rows[u] = row
        top = np.int32(min(max(row - half, f(0)), last_row))
        bottom = np.int32(min(max(row + half, f(0)), last_row))
        column = f(np.int32(u)) * per_column - _slope(facets[u], 0) * sway
        first[u] = top * MIRROR[1] + np.int32(min(max(column, f(0)), f(MIRROR[1] - 1)))
        count[u] = bottom + 1 - top
    flat, low, high = sums.ravel(), work[2], work[3]
    for u in range(facets.size):
        total = flat[np.uint64(first[u] + count[u] * MIRROR[1])] - flat[first[u]]
        low[u], high[u] = total, total >> 32
    reflectance = f(optics.reflectance)
    for u in range(facets.size):  # Schlick's approximation.
        grazing = f(1) - unit(dip + _tilt(facets[u], dip))
        squared = grazing * grazing
        light[3, u] = reflectance * (f(0.02) + f(0.98) * squared * squared * grazing)
    for u in range(facets.size):
        weight = light[3, u] / (f(np.int32(count[u])) * f(_LIGHT_STEPS))
        red, green, blue = low[u] & 0x1FFFFF, (low[u] >> 21 | high[u] << 11) & 0x1FFFFF, high[u] >> 10
        light[0, u] = f(np.int32(red)) * weight
        light[1, u] = f(np.int32(green)) * weight
        light[2, u] = f(np.int32(blue)) * weight


@helper
def _read_bed(facets: U32, bed: U32, line: tuple[np.float32, ...], out: U32) -> None:
    """The bed under a row, bent by the waves. `line` has the first pixel's place on it, and the step."""
    f = np.float32
    for u in range(facets.size):
        x = np.int32(line[0] + f(np.int32(u)) * line[2] + _slope(facets[u], 0) * f(16))
        z = np.int32(line[1] + _slope(facets[u], 1) * f(16) + _crest(facets[u]) * f(14))
        out[u] = (z & 511) << 9 | (x & 511)
    flat = bed.ravel()
    for u in range(facets.size):
        out[u] = flat[out[u]]


@helper
def _add_depths(
    facets: U32, depths: F32, palette: U32, sunbeams: U32, clarity: float, colours: U32, light: F32
) -> None:
    """Add the light from under a row. Through a face that is turned to the camera, one sees deeper."""
    f = np.float32
    for u in range(facets.size):
        depth = depths[u] + f(0.8) * _slope(facets[u], 1) - f(0.15) * _crest(facets[u])
        colours[u] = np.int32(unit(depth) * f(DEPTHS - 1))
    for u in range(facets.size):
        colours[u] = palette[colours[u]]
    for u in range(facets.size):
        focus = byte(colours[u], 3) * clarity * f(1 / 255) * (byte(sunbeams[u], 0) * f(1 / 64) - f(1))
        sunward = max(f(1) + f(1.6) * _slope(facets[u], 0) - f(1.2) * _slope(facets[u], 1), f(0.3))
        through = (f(1) - light[3, u]) * sunward
        gain, pallor = through * (f(1) + focus) * f(1 / 255 / 255), through * f(0.09) * max(focus, f(0))
        red, green, blue = byte(colours[u], 0), byte(colours[u], 1), byte(colours[u], 2)
        light[0, u] += red * red * gain + pallor  # Focused light is paler than the water around it.
        light[1, u] += green * green * gain + pallor
        light[2, u] += blue * blue * gain + pallor


@helper
def _add_foam(facets: U32, amounts: F32, lace: U32, bubbles: F32, foam: F32, light: F32) -> None:
    f = np.float32
    hollow = light[3]
    for u in range(facets.size):
        froth = f(0.2) * _crest(facets[u]) + f(0.045) * bubbles[u]
        thickness = byte(lace[u], 1) * f(1 / 255) + amounts[u] + froth - f(1)
        film = f(0.1) * unit(amounts[u]) + f(0.9) * unit(thickness * f(2.8))
        foam[u] = film * unit(amounts[u] * f(8))
        facing = f(0.8) * _slope(facets[u], 1) - f(1.1) * _slope(facets[u], 0)
        lumpy = (byte(lace[u], 2) - byte(lace[u], 1)) * f(1 / 330)
        hollow[u] = f(0.8) * unit(f(0.52) + facing + lumpy - f(0.4) * thickness - f(0.04) * bubbles[u])
    for c in range(3):
        for u in range(facets.size):
            light[c, u] += foam[u] * (f(1.1) - _FOAM_SHADE[c] * hollow[u] - light[c, u])


@helper
def _encoded(light: float) -> int:
    """A root, bent to lie within a few steps of sRGB. Unlike a lookup, it runs in vectors."""
    root = np.sqrt(unit(light))
    return to_byte(root * (np.float32(288) - np.float32(33) * root))


@kernel
def shade(
    facets: U32,
    view: View,
    maps: tuple[F32, F32, F32],
    palette: U32,
    sums: I64,
    bed: U32,
    bed_rows: F64,
    grains: F32,
    optics: Optics,
) -> None:
    """Turn facets into colours. `maps` has depth, foam, and the row of `sums` that still water mirrors."""
    f = np.float32
    light, work = np.empty((4, view.columns), np.float32), np.empty((4, view.columns), np.uint32)
    smooth = np.empty(view.columns, np.float32)
    foam = np.empty(view.columns, np.float32)
    mirrored_rows = maps[2][0].copy()
    for v in range(view.rows):
        row, dip = facets[v], f((v - view.horizon_v) / view.fy)  # Nearly the sine of the viewing angle.
        step = view.height_m / view.fx / (0.75 * dip + 0.05) * optics.bed_texels_per_m
        line = (f(65536 - view.u0 * step), f(bed_rows[v]), f(step))
        read_row(maps[2], v, view.rows, smooth)
        _reflect(row, dip, smooth, mirrored_rows, sums, optics, work, light)
        read_row(maps[0], v, view.rows, smooth)
        _read_bed(row, bed, line, work[0])
        _add_depths(row, smooth, palette, work[0], unit((dip - 0.02) * 8), work[1], light)
        read_row(maps[1], v, view.rows, smooth)
        _add_foam(row, smooth, work[0], grains[v & 127], foam, light)
        for u in range(view.columns):
            row[u] = _encoded(light[0, u]) | _encoded(light[1, u]) << 8 | _encoded(light[2, u]) << 16 | OPAQUE
